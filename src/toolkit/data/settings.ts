import type { Setting } from "../settings.js";
import type { Tool } from "../tool.js";

export function dataSettings(prefix: string): Setting[] {
  return [
    { env: `${prefix}_CACHE`, description: "0 never answers from the local cache (default 1)" },
    {
      env: `${prefix}_DATA_DIR`,
      path: true,
      description: "Where local data is kept (default: the system's data folder)",
    },
  ];
}

export function keepsData({ cache, sync }: Pick<Tool, "cache" | "sync">): boolean {
  return cache !== undefined || sync !== undefined;
}
