import type { Tool } from "../toolkit/tool.js";
import { changeTools } from "./changes.js";
import type { Engine, Surface } from "./context.js";
import { convertTool } from "./convert.js";
import { documentTools } from "./documents.js";
import { executeTools } from "./execute.js";
import { exportTool, importTool } from "./import-export.js";
import { logTool } from "./log.js";
import { proposalsTool } from "./proposals.js";
import { searchTool } from "./search.js";

export function tools(surface: Surface): Tool<Engine>[] {
  return [
    ...documentTools(surface),
    searchTool(surface),
    ...executeTools(surface),
    logTool,
    ...changeTools(surface),
    proposalsTool,
    convertTool,
    importTool,
    exportTool,
  ];
}
