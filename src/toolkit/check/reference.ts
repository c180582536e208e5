import type { App } from "../app.js";
import { commandLine, type Flag, flagsOf } from "../cli/flags.js";
import { variablesOf } from "../settings.js";
import { needsConfirm } from "../signature.js";
import type { Env, Tool } from "../tool.js";
import { subjectOf } from "./subject.js";

/** An app's commands, their arguments and its settings, as Markdown. */
export function referenceOf<Context>(app: App<Context>, env?: Env): string {
  const { name, title = name, description } = app.definition;
  const { tools, settings } = subjectOf(app, env);
  const commands = tools.map((tool) => [
    tool.only === "mcp" ? "" : code(tool.command),
    tool.only === "cli" ? "" : code(tool.name),
    needsConfirm(tool) ? `${tool.risk}, confirmed` : tool.risk,
    prose(tool.title),
  ]);
  const rows = settings.map((setting) => [
    code(setting.flag),
    variablesOf(setting).map(code).join(", "),
    prose(setting.description) + (setting.choices ? `: ${setting.choices.map(code).join(", ")}` : ""),
  ]);
  const parts = [
    `# ${prose(title)}`,
    prose(description),
    "## Commands",
    table(["Command", "MCP tool", "Risk", "Does"], commands),
    ...tools.flatMap((tool) => section(name, tool)),
    "## Settings",
    table(["Flag", "Variable", "Meaning"], rows),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function section<Context>(program: string, tool: Tool<Context>): string[] {
  const typed = tool.only !== "mcp";
  const rows = flagsOf(tool).map((flag) => [
    code(flag.key),
    typed ? code(flag.name) : "",
    typeOf(flag),
    flag.required ? "required" : code(JSON.stringify(flag.schema.default)),
    prose(flag.schema.description),
  ]);
  const examples = (typed ? (tool.examples ?? []) : []).map(
    ({ description, args }) => `# ${description.replace(/\s+/g, " ")}\n${program} ${commandLine(tool, args)}`,
  );
  const fence = ticksAround(examples.join(), 3);
  return [
    `### ${code(typed ? tool.command : tool.name)}`,
    prose(tool.description),
    rows.length > 0 ? table(["Argument", "Flag", "Type", "Default", "Meaning"], rows) : "",
    examples.length > 0 ? `${fence}sh\n${examples.join("\n")}\n${fence}` : "",
  ];
}

function typeOf({ schema, kind }: Flag): string {
  return schema.enum?.map((choice) => code(String(choice))).join(", ") ?? [schema.type ?? kind].flat().join(", ");
}

/** More backticks than the text has in a row. */
function ticksAround(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function code(text = ""): string {
  const ticks = ticksAround(text, 1);
  return text && (ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``);
}

/** Descriptions may use Markdown's code spans, outside which a tag must stay text. */
function prose(text = ""): string {
  return text.replace(/`[^`]*`|</g, (found) => (found === "<" ? "&lt;" : found));
}

function table(head: string[], rows: string[][]): string {
  const cell = (text: string): string => text.replaceAll("|", "\\|").replace(/\s*\n\s*/g, " ");
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.map(cell).join(" | ")} |`).join("\n");
}
