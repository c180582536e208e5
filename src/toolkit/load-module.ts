import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, UsageError } from "./errors.js";

/** Imports the module that a flag names by its path. */
export async function loadModule(flag: string, path: string): Promise<Record<string, unknown>> {
  try {
    return await import(path.startsWith("file:") ? path : pathToFileURL(resolve(path)).href);
  } catch (cause) {
    throw new UsageError(`${flag} could not load ${path}: ${messageOf(cause)}`, { cause });
  }
}
