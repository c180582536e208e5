import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

// One bundle starts in half the time of the packages it holds. Native and rarely needed packages stay outside.
const options = {
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["libsql", "markdown-it"],
  alias: { "@modelcontextprotocol/server/_shims": "./scripts/sdk-shims.mjs" },
  minifyWhitespace: true,
  minifySyntax: true,
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
};

// The toolkit exports all of zod, locales included. Built apart, the binary loads only what it uses.
await Promise.all([
  build({ ...options, entryPoints: { cli: "cli.ts" }, chunkNames: "cli-[name]-[hash]" }),
  build({ ...options, entryPoints: { index: "index.ts", toolkit: "src/toolkit/index.ts" } }),
]);
