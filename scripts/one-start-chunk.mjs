import { relative, resolve } from "node:path";

/**
 * esbuild cuts a chunk for each set of dynamic imports that share code, so every lazy module would split what loads at
 * start-up into more files, and Node pays for each. With this plugin our dynamic imports all depend on the whole of
 * `entry`, which has loaded by then, so its code stays together. It passes on named exports only.
 */
export function oneStartChunk(entry) {
  return {
    name: "one-start-chunk",
    setup(build) {
      build.onResolve({ filter: /^\.\.?\// }, ({ kind, path, resolveDir }) =>
        kind === "dynamic-import" && !resolveDir.includes("node_modules")
          ? { namespace: "lazy", path: relative(".", resolve(resolveDir, path)) }
          : undefined,
      );
      build.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
        contents: `import ${JSON.stringify(resolve(entry))}; export * from ${JSON.stringify(resolve(path))};`,
        resolveDir: ".",
      }));
    },
  };
}
