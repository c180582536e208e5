// Compiling is a quarter of the binary's start. V8 can skip it with a cache of the compiled code, but Node 20 takes such
// a cache only for a script. So the chunk that loads at start-up becomes a script, behind a module of the same exports.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { pathToFileURL } from "node:url";
import { init, parse } from "es-module-lexer";
import { transform } from "esbuild";

/**
 * The two files that take the place of the chunk `name`. The module exports the values that the script ends with, so
 * the chunk must export no variable that changes later.
 */
export async function asScript(name, text) {
  await init;
  const [imports, exports] = parse(text);
  const chunks = imports.flatMap(({ n: path, d: dynamicAt }) => (dynamicAt === -1 && path.startsWith(".") ? path : []));
  // A script has no `import()` of its own, so it is given the module's.
  const body = imports
    .filter(({ d: dynamicAt }) => dynamicAt >= 0)
    .reduceRight((all, { ss: start, d: end }) => `${all.slice(0, start)}importModule${all.slice(end)}`, text);
  const { code } = await transform(body, {
    format: "cjs",
    define: { "import.meta": "importMeta" },
    minifyWhitespace: true,
    banner: '(function (module, require, importMeta, importModule) { "use strict";',
    footer: "})",
  });
  const script = name.replace(/\.js$/, ".script.js");
  // V8 checks a cache only against its own version and flags, so the file's name holds what else must match.
  const module = `import { createRequire } from "node:module";
${chunks.map((path, at) => `import * as chunk${at} from "${path}";`).join("\n")}
const chunks = { ${chunks.map((path, at) => `"${path}": chunk${at}`).join(", ")} };
const require = createRequire(import.meta.url);
const { existsSync, readFileSync } = require("node:fs");
const { Script } = require("node:vm");
const filename = require("node:path").join(import.meta.dirname, "${script}");
const cachePath = [filename, process.version, process.platform, process.arch, "cache"].join(".");
const cachedData = existsSync(cachePath) ? readFileSync(cachePath) : undefined;
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
const module = {};
script.runInThisContext()(module, (id) => chunks[id] ?? require(id), import.meta, (id) => import(id));
export const { ${exports.map(({ n }) => n).join(", ")} } = module.exports;
export const codeCache = { script, path: cachePath };
`;
  return { [script]: code, [name]: module };
}

/** Has the chunk at `path` list its tools, since a cache holds only the functions that have run, and returns its cache. */
export async function codeCacheOf(path) {
  const { app, codeCache } = await import(pathToFileURL(path));
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const served = app.run(["mcp", "--source", "files:."], { stdin, stdout, stderr: process.stderr, env: {} });
  const answers = createInterface({ input: stdout });
  const send = (message) => stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "build", version: "1.0.0" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  await once(answers, "line");
  send({ method: "notifications/initialized" });
  send({ id: 2, method: "tools/list" });
  await once(answers, "line");
  stdin.end();
  await served;
  return { path: codeCache.path, bytes: codeCache.script.createCachedData() };
}
