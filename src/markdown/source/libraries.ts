/**
 * A format's methods cannot await an import, and these packages are slow to load for a process that opens only JSON.
 * The page's bundle includes this file and never calls it, so it imports nothing from Node.
 */
function load<Module>(name: string): Module {
  return process.getBuiltinModule("node:module").createRequire(import.meta.url)(name);
}

export function markdownIt(): typeof import("markdown-it").default {
  return load("markdown-it");
}

export function yaml(): typeof import("yaml") {
  return load("yaml");
}

export function toml(): typeof import("toml-eslint-parser") {
  return load("toml-eslint-parser");
}
