import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { asScript, codeCacheOf } from "./code-cache.mjs";
import { licences } from "./licences.mjs";
import { oneStartChunk } from "./one-start-chunk.mjs";

const ENTRIES = ["cli.js", "index.js", "toolkit.js", "testing.js", "hocuspocus.js", "vercel.js"];
const KEEP_MS = 24 * 60 * 60 * 1000;

// One bundle starts in half the time of the packages it holds. Native and rarely needed packages stay outside.
const options = {
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: [
    "@modelcontextprotocol/client",
    "ajv",
    "@cfworker/json-schema",
    "libsql",
    "pg",
    "markdown-it",
    "gpt-tokenizer",
  ],
  alias: { "@modelcontextprotocol/server/_shims": "./scripts/sdk-shims.mjs" },
  minifyWhitespace: true,
  minifySyntax: true,
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
  metafile: true,
  write: false,
};

// The toolkit exports all of zod, locales included. Built apart, the binary loads only what it uses.
const builds = await Promise.all([
  build({
    ...options,
    entryPoints: { cli: "cli.ts" },
    chunkNames: "cli-[name]-[hash]",
    plugins: [oneStartChunk("cli.ts")],
  }),
  build({
    ...options,
    entryPoints: { index: "index.ts", toolkit: "src/toolkit/index.ts", vercel: "app/vercel/function.ts" },
  }),
  build({ ...options, entryPoints: { testing: "src/toolkit/testing/index.ts" }, chunkNames: "testing-[name]-[hash]" }),
  // Hocuspocus hands the extension its Y.Docs, which work only with the copy of Yjs that made them.
  build({
    ...options,
    entryPoints: { hocuspocus: "hocuspocus.ts" },
    chunkNames: "hocuspocus-[name]-[hash]",
    external: [...options.external, "yjs"],
  }),
]);

// The page's files keep their own folder, which is all that the server hands out.
const page = await build({
  entryPoints: { main: "web/main.tsx", index: "web/index.html", icon: "web/icon.svg" },
  outdir: "dist/page",
  tsconfig: "web/tsconfig.json",
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2022",
  minify: true,
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file", ".woff": "empty", ".ttf": "empty" },
  logLevel: "warning",
  metafile: true,
  write: false,
});

// An MCP App is one HTML file, since its frame may load nothing else.
const app = await build({
  entryPoints: ["web/mcp-app/main.tsx"],
  outdir: "dist",
  tsconfig: "web/tsconfig.json",
  bundle: true,
  format: "esm",
  target: "es2022",
  minify: true,
  logLevel: "warning",
  metafile: true,
  write: false,
});
const [script, style] = [".js", ".css"].map((end) => app.outputFiles.find(({ path }) => path.endsWith(end)).text);
const appHtml = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Proposal</title><style>${style}</style><main id="app"></main><script type="module">${script}</script></html>`;

function replace(name, contents) {
  const temp = `dist/.${process.pid}.tmp`;
  writeFileSync(temp, contents);
  renameSync(temp, `dist/${name}`);
}

// A running server loads chunks on demand. So each file appears whole, chunks come before the entries that name
// them, and the chunks of earlier builds stay for a day, though out of the package.
const outputFiles = builds.flatMap((result) => result.outputFiles);
const built = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
const start = basename(Object.entries(builds[0].metafile.outputs).find(([, { inputs }]) => "cli.ts" in inputs)[0]);
const scripted = await asScript(start, Buffer.from(built.get(start)).toString());
// Setting the chunk again puts it after the script that it reads.
built.delete(start);
for (const [name, contents] of Object.entries(scripted)) built.set(name, contents);
const isEntry = (name) => Number(ENTRIES.includes(name));
mkdirSync("dist/page", { recursive: true });
const pageFiles = new Map(page.outputFiles.map(({ path, contents }) => [basename(path), contents]));
for (const [name, contents] of pageFiles) replace(`page/${name}`, contents);
for (const name of readdirSync("dist/page")) if (!pageFiles.has(name)) rmSync(`dist/page/${name}`, { force: true });
for (const [name, contents] of [...built].sort(([a], [b]) => isEntry(a) - isEntry(b))) replace(name, contents);
const cache = await codeCacheOf(`dist/${start}`);
replace(basename(cache.path), cache.bytes);
built.set(basename(cache.path), cache.bytes);
replace("proposal-app.html", appHtml);
replace(
  "THIRD-PARTY-LICENSES.txt",
  licences([...builds, page, app].flatMap(({ metafile }) => Object.keys(metafile.inputs))),
);

// What `coscribe vercel build` copies into a function.
const served = builds[1].outputFiles.map(({ path }) => basename(path));
replace("vercel-files.json", JSON.stringify([...served, "proposal-app.html", "THIRD-PARTY-LICENSES.txt"]));

const earlier = readdirSync("dist").filter((name) => /\.(js|cache)$/.test(name) && !built.has(name));
replace(".npmignore", earlier.join("\n"));
for (const name of earlier) {
  const writtenAt = statSync(`dist/${name}`, { throwIfNoEntry: false })?.mtimeMs;
  if (writtenAt < Date.now() - KEEP_MS) rmSync(`dist/${name}`, { force: true });
}
