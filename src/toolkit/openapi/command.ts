import * as z from "zod";
import type { Cli } from "../cli/builtin.js";
import { typedWords } from "../cli/flags.js";
import { writeSafely } from "../cli/io.js";
import { NotConfiguredError, UsageError } from "../errors.js";
import { serveUntilStopped } from "../mcp/serving.js";
import { Runtime } from "../runtime.js";
import { type Env, type Risk, type Tool, toolkit } from "../tool.js";
import { readOpenAPI, titleOf } from "./document.js";
import { httpExecutor } from "./executor.js";
import type { Skipped } from "./operations.js";
import { type Preview, previewOf, previewText } from "./preview.js";
import { fromOpenAPI, type OpenAPIOptions } from "./tools.js";

const list = (about: string): z.ZodOptional<z.ZodArray<z.ZodString>> => z.array(z.string()).optional().describe(about);

const input = z.object({
  file: z.string().min(1).describe("An OpenAPI 3.0 or 3.1 document in JSON or YAML: a path or a URL"),
  mode: z
    .enum(["all", "dynamic", "explicit"])
    .optional()
    .describe("A tool for each operation (default), three that reach them all, or only those in --tool"),
  tool: list('Keep these whatever the other filters say: names, operationIds or "GET /pets/{id}"'),
  method: list("Keep only these HTTP methods"),
  resource: list("Keep only paths with one of these segments, or that start with one of these /paths"),
  tag: list("Keep only operations with one of these tags"),
  prefix: z.string().optional().describe("A word to put before every name"),
  abbreviate: z.boolean().optional().describe("Shorten names of over 64 characters; --no-abbreviate refuses them"),
  name: typedWords.optional().describe("OPERATION=name renames a tool (repeatable)"),
  risk: typedWords.optional().describe("OPERATION=read, write or destructive sets a tool's risk (repeatable)"),
  typedOutput: z.boolean().optional().describe("Declare the documented responses as output schemas"),
  pin: z.string().optional().describe("Refuse a document with any other SHA-256"),
  serve: z.boolean().optional().describe("Serve the tools over stdio, or with --http"),
  baseUrl: z.string().optional().describe("Where --serve sends every request"),
  header: typedWords.optional().describe('"Name: value" to send with every request (repeatable)'),
  headerEnv: typedWords.optional().describe("Name=VARIABLE sends a variable's value as a header (repeatable)"),
  allowPlainHttp: z.boolean().optional().describe("Send credentials to another machine without TLS"),
});
type Args = z.output<typeof input>;

/** `toolkit openapi`. */
export function openapiCommand<Context>(cli: Cli<Context>): Tool<Context> {
  return toolkit<Context>().defineTool({
    name: "toolkit_openapi",
    command: "toolkit openapi",
    title: "Preview or serve an OpenAPI document",
    description:
      "Print the tools that an OpenAPI document becomes, what is skipped and why, and the hash to pin. With --serve and --base-url, be an MCP server of those tools.",
    input,
    only: "cli",
    risk: "read",
    standalone: true,
    verbatim: true,
    // This command may run as a server, so it has no time-out of its own.
    timeoutMs: Number.POSITIVE_INFINITY,
    positional: ["file"],
    examples: [
      { description: "Preview", args: { file: "shop.yaml" } },
      {
        description: "Serve over stdio",
        args: { file: "shop.yaml", serve: true, baseUrl: "https://shop.example/v1" },
      },
    ],
    preview: ({ header, ...rest }) => ({ ...rest, header: header?.map((line) => line.replace(/:.*/s, ": …")) }),
    // Print nothing after serving, since stdout carries the protocol then.
    render: (result: Preview | undefined) => (result ? previewText(result) : []),
    async handler(args, { signal }): Promise<Preview | undefined> {
      if (args.serve) return void (await serve(cli, args, signal));
      if (args.baseUrl || args.header || args.headerEnv || args.allowPlainHttp) {
        throw new UsageError("--base-url, --allow-plain-http and the headers do nothing without --serve.");
      }
      return previewOf(await readOpenAPI(args.file), optionsOf(args));
    },
  });
}

async function serve<Context>({ runtime, io }: Cli<Context>, args: Args, signal: AbortSignal): Promise<void> {
  const { baseUrl, allowPlainHttp } = args;
  if (!baseUrl) throw new UsageError("--serve needs --base-url. The document's own servers are never called.");
  const execute = httpExecutor({ baseUrl, allowPlainHttp, headers: headersOf(args, io.env) });
  const document = await readOpenAPI(args.file);
  const onSkip = (skipped: Skipped): void => runtime.log("skipped", { ...skipped });
  const tools = fromOpenAPI(document, { ...optionsOf(args), execute, onSkip });
  // Serve under this program's name and prefix, so that its variables for switches and HTTP still apply.
  const { name, version, envPrefix } = runtime.app;
  const app = { name, version, envPrefix, title: titleOf(document), tools };
  signal.addEventListener("abort", () => io.stdin.destroy());
  const served = new Runtime(app, runtime.settings, io.env, (text) => writeSafely(io.stderr, text));
  await serveUntilStopped(served, io.stdin, io.stdout);
}

function optionsOf(args: Args): Omit<OpenAPIOptions, "execute"> {
  const { mode, prefix, abbreviate, typedOutput } = args;
  return {
    ...{ mode, prefix, abbreviate, typedOutput },
    pin: args.pin === undefined ? undefined : { sha256: args.pin },
    filter: { tools: args.tool, methods: args.method, resources: args.resource, tags: args.tag },
    names: pairsOf(args.name, /^(.+)=(.+)$/, "--name takes OPERATION=name."),
    risk: pairsOf(args.risk, /^(.+)=(.+)$/, "--risk takes OPERATION=risk.") as Record<string, Risk>,
  };
}

function headersOf({ header, headerEnv }: Args, env: Env): Record<string, string> {
  const headers = pairsOf(header, /^([^\s:]+):\s*(\S.*)$/, '--header takes "Name: value".');
  const variables = pairsOf(headerEnv, /^([^\s:=]+)=(\w+)$/, "--header-env takes Name=VARIABLE.");
  for (const [name, variable] of Object.entries(variables)) {
    const value = env[variable];
    if (!value) throw new NotConfiguredError(`The header ${name} is to come from ${variable}, which is not set.`);
    headers[name] = value;
  }
  return headers;
}

/** The refusal does not quote the word, which may hold a credential. */
function pairsOf(words: string[] | undefined, shape: RegExp, refusal: string): Record<string, string> {
  const pairs = (words ?? []).map((word) => shape.exec(word)?.slice(1));
  if (pairs.includes(undefined)) throw new UsageError(refusal);
  return Object.fromEntries(pairs as string[][]);
}
