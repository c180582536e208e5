import { accessSync, closeSync, constants, existsSync, openSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import type { Check, Finding } from "../checks.js";
import { withDeadline } from "../deadline.js";
import type { AppDefinition } from "../definition.js";
import { asToolError, EXIT, messageOf, NotConfiguredError } from "../errors.js";
import { httpOptionsOf } from "../mcp/serving.js";
import { didYouMean } from "../nearest.js";
import type { Runtime } from "../runtime.js";
import { type Tool, toolkit } from "../tool.js";
import type { Cli } from "./builtin.js";
import { plainLine } from "./output/terminal.js";

const CHECK_MS = 20_000;

interface Result {
  name: string;
  status: "ok" | "warn" | "fail" | "skip";
  detail: string;
  fix?: string;
  exitCode?: number;
}

export function commands<Context>({ runtime }: Cli<Context>): Tool<Context>[] {
  const { app, env, settings } = runtime;
  const doctor = toolkit<Context>().defineTool({
    name: "doctor",
    title: "Check the setup",
    description: "Check the setup, and say how to mend what is wrong. Exits with 10 when nothing is configured.",
    input: z.object({ network: z.boolean().default(false).describe("Also call the services that the settings name") }),
    risk: "read",
    standalone: true,
    async handler({ network }, { signal }) {
      const own = (await app.doctor?.({ env, settings, context: () => runtime.context() })) ?? [];
      const checks: Result[] = [];
      for (const check of [...own, ...toolkitChecks(runtime)]) {
        const result = await resultOf(check, network, signal, app.name);
        // One wrong setting fails every check that reads it.
        if (!checks.some(({ status, detail }) => status === "fail" && detail === result.detail)) checks.push(result);
      }
      return { ok: checks.every(({ status }) => status !== "fail"), checks };
    },
    exitCode({ checks }) {
      const codes = checks.flatMap(({ exitCode }) => exitCode ?? []);
      return codes.includes(EXIT.notConfigured) ? EXIT.notConfigured : (codes[0] ?? EXIT.ok);
    },
    render({ checks }) {
      const width = Math.max(...checks.map(({ name }) => name.length));
      return checks.flatMap(({ name, status, detail, fix }) => [
        `${status.padEnd(4)}  ${name.padEnd(width)}  ${plainLine(detail)}`,
        ...(fix ? [`${" ".repeat(width + 8)}Fix: ${plainLine(fix)}`] : []),
      ]);
    },
  });
  return [doctor];
}

/** An app whose settings are too wrong to make its tools from, cut down to what `doctor` needs to say so. */
export function brokenApp<Context>(app: AppDefinition<Context>, error: unknown): AppDefinition<Context> {
  const failure: Check = { name: "settings", run: () => Promise.reject(error) };
  return {
    ...app,
    ...{ tools: [], instructions: undefined, prompts: [], resources: [], resourceTemplates: [] },
    doctor: async (checking) => [...((await app.doctor?.(checking)) ?? []), failure],
  };
}

async function resultOf(check: Check, network: boolean, signal: AbortSignal, app: string): Promise<Result> {
  const { name } = check;
  if (check.network && !network) return { name, status: "skip", detail: "Runs with --network." };
  try {
    const found = await withDeadline(signal, CHECK_MS, async (limited) => check.run(limited));
    if (typeof found === "string") return { name, status: "ok", detail: found };
    return { name, status: "warn", detail: found.warning, fix: found.fix };
  } catch (thrown) {
    const { message, code, hint, exitCode } = asToolError(thrown);
    const usual = `Correct the setting behind this; \`${app} --help\` lists them.`;
    const fix = code === "TIMEOUT" ? "Check that the service runs and can be reached from here." : (hint ?? usual);
    return { name, status: "fail", detail: message, fix, exitCode };
  }
}

function toolkitChecks<Context>(runtime: Runtime<Context>): Check[] {
  const { app, prefix } = runtime;
  const audit = runtime.settings.text(`${prefix}_AUDIT_LOG`);
  const setup = async (): Promise<Finding> => {
    const http = httpOptionsOf(runtime);
    const context = await runtime.context();
    if (app.configured?.(context) === false) {
      const hint = app.login ?? `Run \`${app.name} login\`.`;
      throw new NotConfiguredError(`${app.title ?? app.name} is not configured.`, { hint });
    }
    return `${app.name} ${app.version} on Node ${process.versions.node} serves MCP over ${http ? "HTTP" : "stdio"}.`;
  };
  return [
    { name: "setup", run: setup },
    ...(runtime.all("cli").length > 0 ? [{ name: "commands", run: () => switches(runtime) }] : []),
    ...(audit ? [{ name: "audit log", run: () => auditLog(audit, prefix) }] : []),
  ];
}

/** Says which settings keep tools off, since a missing tool is the commonest puzzle. */
function switches<Context>(runtime: Runtime<Context>): Finding {
  const { prefix, toolsets } = runtime;
  const tools = runtime.all("cli");
  const known = new Set(
    [...tools, ...runtime.all("mcp")].flatMap(({ tags = [] }) => tags.map((tag) => tag.toLowerCase())),
  );
  const unknown = toolsets?.find((name) => !known.has(name));
  if (unknown !== undefined) {
    const fix = `Set ${prefix}_TOOLSETS to all${known.size > 0 ? `, or to some of: ${[...known].join(", ")}` : ""}.`;
    return { warning: `There is no toolset "${unknown}".${didYouMean(unknown, known)}`, fix };
  }
  const causes = {
    READ_ONLY: `--read-only or ${prefix}_READ_ONLY`,
    DESTRUCTIVE_OFF: `${prefix}_ALLOW_DESTRUCTIVE=0`,
    TOOLSET_OFF: `${prefix}_TOOLSETS`,
  };
  const refusals = tools.flatMap((tool) => runtime.refusalOf(tool, runtime.readOnly)?.code ?? []);
  const off = Object.entries(causes).flatMap(([code, cause]) => {
    const count = refusals.filter((refusal) => refusal === code).length;
    return count > 0 ? ` ${cause} keeps ${count} off.` : [];
  });
  return `${tools.length - refusals.length} of ${tools.length} are on.${off.join("")}`;
}

function auditLog(path: string, prefix: string): Finding {
  try {
    if (existsSync(path)) closeSync(openSync(path, "a"));
    else accessSync(dirname(path), constants.W_OK);
    return `Writes are logged in ${path}.`;
  } catch (error) {
    throw new NotConfiguredError(`The audit log cannot be written, so every write is refused: ${messageOf(error)}`, {
      hint: `Set ${prefix}_AUDIT_LOG to a file in a folder that you may write to.`,
    });
  }
}
