import { createRequire } from "node:module";

// A format's methods cannot await an import, and these packages are slow to load for a process that opens only JSON.
const load = createRequire(import.meta.url);

export function markdownIt(): typeof import("markdown-it").default {
  return load("markdown-it");
}

export function yaml(): typeof import("yaml") {
  return load("yaml");
}

export function toml(): typeof import("toml-eslint-parser") {
  return load("toml-eslint-parser");
}
