import * as z from "zod";
import { type App, appWith, IMPORTING } from "../app.js";
import type { Cli } from "../cli/builtin.js";
import { BUILTINS } from "../cli/builtins.js";
import { messageOf, UsageError } from "../errors.js";
import { loadModule } from "../load-module.js";
import { connect } from "../testing/connect.js";
import { type Tool, toolkit } from "../tool.js";
import { type CheckReport, checkApp } from "./check.js";
import { referenceOf } from "./reference.js";
import { overStdio } from "./subject.js";

const app = z.string().optional().describe("A built module that exports the app (default: this program)");

/** `toolkit check`, `docs` and `inspect`. With no app named, they look at the program that has them. */
export function checkCommands<Context>({ runtime, builtins }: Cli<Context>, ownBin: string): Tool<Context>[] {
  const { defineTool } = toolkit<Context>();
  const shared = {
    only: "cli",
    risk: "read",
    standalone: true,
    verbatim: true,
    positional: ["app"] as "app"[],
  } as const;
  const appAt = async (path: string | undefined): Promise<App<Context>> =>
    path === undefined
      ? appWith(
          runtime.app,
          builtins.filter((builtin) => !BUILTINS.includes(builtin)),
        )
      : loadApp(path);
  const check = defineTool({
    name: "toolkit_check",
    command: "toolkit check",
    title: "Check an app before a release",
    description:
      "Check an app's names, descriptions, schemas, examples and docs, and that MCP in both protocol eras matches its commands. No tool is called.",
    input: z.object({
      app,
      bin: z.string().optional().describe("The built entry point, to start with nothing configured"),
      docs: z.array(z.string()).optional().describe("Markdown files or folders whose command lines must exist"),
      strict: z.boolean().optional().describe("Fail on warnings too"),
      maxSchemaChars: z.number().int().min(1).optional().describe("The budget of one input schema (default 16000)"),
      startupMs: z.number().int().min(1).max(600_000).optional().describe("How long a start may take (default 10000)"),
    }),
    examples: [{ description: "Everything", args: { app: "dist/app.js", bin: "dist/index.js", docs: ["README.md"] } }],
    ...shared,
    render: reportText,
    exitCode: ({ ok }: CheckReport) => (ok ? 0 : 1),
    async handler({ app: path, bin = path === undefined ? ownBin : undefined, ...options }, { env }) {
      return checkApp(await appAt(path), { ...options, bin, env });
    },
  });
  const docs = defineTool({
    name: "toolkit_docs",
    command: "toolkit docs",
    title: "Print an app's reference",
    description: "Print an app's commands, their arguments and its settings as Markdown.",
    input: z.object({ app }),
    ...shared,
    handler: async (args, { env }) => referenceOf(await appAt(args.app), env),
  });
  const inspect = defineTool({
    name: "toolkit_inspect",
    command: "toolkit inspect",
    title: "Show what an MCP client receives",
    description: "Connect to an app under the current variables, and print its instructions and tools as they arrive.",
    input: z.object({
      app,
      era: z.enum(["legacy", "modern"]).default("legacy").describe("The protocol of 2025, or that of 2026-07-28"),
    }),
    ...shared,
    async handler({ app: path, era }, { env }) {
      const chosen = await appAt(path);
      const { client, listTools, close } = await connect(chosen, { era, env: overStdio(chosen, env) });
      const about = { server: client.getServerVersion(), instructions: client.getInstructions() };
      return { ...about, tools: await listTools().finally(close) };
    },
  });
  return [check, docs, inspect];
}

async function loadApp<Context>(path: string): Promise<App<Context>> {
  const hint = "Export the result of createApp from one module, and call main() in another.";
  Reflect.set(globalThis, IMPORTING, true);
  const exported = await loadModule("toolkit", path)
    .catch((error: unknown) => {
      throw new UsageError(messageOf(error), { hint });
    })
    .finally(() => Reflect.deleteProperty(globalThis, IMPORTING));
  // Recognise the app by its shape, since the module may use another copy of the toolkit.
  const found = [exported.app, exported.default, ...Object.values(exported)].find(
    (value) => typeof Object(value).run === "function" && Object(value).definition,
  );
  if (found) return found as App<Context>;
  throw new UsageError(`${path} exports no app.`, { hint });
}

function reportText({ ok, tools, eras, checks, findings }: CheckReport): string {
  const lines = Object.entries(checks).flatMap(([name, result]) => [
    `${result.padEnd(8)}${name}${result === "skipped" ? ` (needs --${name === "docs" ? "docs" : "bin"})` : ""}`,
    ...findings.filter(({ check }) => check === name).map(({ subject, message }) => `          ${subject}: ${message}`),
  ]);
  return [...lines, "", `${ok ? "Passed" : "Failed"}. Tools: ${tools}. Eras: ${eras.join(", ")}.`].join("\n");
}
