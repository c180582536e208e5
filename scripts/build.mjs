import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

// One bundle starts in half the time of the packages it holds. Native and rarely needed packages stay outside.
await build({
  entryPoints: { cli: "cli.ts", index: "index.ts", toolkit: "src/toolkit/index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["libsql", "markdown-it"],
  minifyWhitespace: true,
  minifySyntax: true,
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
});
