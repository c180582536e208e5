import type { Tool } from "../tool.js";

/** The tool that the first words name, a sub-command before its parent, and the words after them. */
export function match<Context>(
  tools: Tool<Context>[],
  words: string[],
): { tool: Tool<Context>; rest: string[] } | undefined {
  for (const length of [3, 2, 1]) {
    const typed = words.slice(0, length).join(" ");
    const tool = tools.find(({ command, aliases }) => command === typed || aliases?.includes(typed));
    if (tool) return { tool, rest: words.slice(length) };
  }
  return undefined;
}
