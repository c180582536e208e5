import type { Source } from "../src/handles/source.js";
import { UsageError } from "../src/toolkit/errors.js";
import type { CustomSource } from "./custom.js";

export type SourceOptions =
  | { kind: "files"; dir: string }
  /** `name` keeps the histories of several custom sources apart when they share a data folder. */
  | { kind: "custom"; source: CustomSource; name?: string };

/** Reads `--source`. */
export function parseSource(spec: string): SourceOptions {
  const [, kind, rest] = /^([a-z]+):(.+)$/s.exec(spec) ?? [];
  if (kind === "files" && rest) return { kind, dir: rest };
  throw new UsageError("--source must be files:<folder>.", { hint: "For example: --source files:./docs" });
}

export async function openSource(options: SourceOptions): Promise<Source> {
  switch (options.kind) {
    case "files":
      return new (await import("./files/index.js")).FilesSource(options.dir);
    case "custom":
      return (await import("./custom.js")).customSource(options.source, `custom:${options.name ?? process.cwd()}`);
    default:
      throw new UsageError(`There is no source of the kind ${JSON.stringify((options as SourceOptions).kind)}.`);
  }
}
