import type { Tool } from "../toolkit/tool.js";
import type { Engine, Surface } from "./context.js";
import { convertTool } from "./convert.js";
import { documentTools } from "./documents.js";
import { executeTools } from "./execute.js";
import { exportTool, importTool } from "./import-export.js";
import { logTool } from "./log.js";
import { searchTool } from "./search.js";

export function tools(surface: Surface): Tool<Engine>[] {
  return [
    ...documentTools(surface),
    searchTool(surface),
    ...executeTools(surface),
    logTool,
    convertTool,
    importTool,
    exportTool,
  ];
}
