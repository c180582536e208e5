import { EXIT } from "../errors.js";
import { type Setting, variablesOf } from "../settings.js";
import type { Risk, Tool } from "../tool.js";
import type { Cli } from "./builtin.js";
import { SHARED_FLAGS, type SharedFlag } from "./options.js";
import { INTERRUPTED, plainLine } from "./output/terminal.js";

export const EXIT_CODES: Record<number, string> = {
  [EXIT.ok]: "Done",
  [EXIT.unexpected]: "Unexpected failure",
  [EXIT.usage]: "Invalid or refused",
  [EXIT.notFound]: "Not found",
  [EXIT.auth]: "Not authorized",
  [EXIT.unavailable]: "Service unavailable, or timed out",
  [EXIT.conflict]: "Stale or in conflict",
  [EXIT.rateLimited]: "Rate limited",
  [EXIT.pending]: "Applied, delivery pending",
  [EXIT.notConfigured]: "Nothing configured",
  [INTERRUPTED]: "Ended by Ctrl-C",
};

export const MCP_SUMMARY = "Serve MCP, over stdio unless a setting says otherwise";

type Row = [string, string];

export function section(heading: string, rows: Row[]): string {
  if (rows.length === 0) return "";
  const width = Math.min(32, Math.max(...rows.map(([left]) => left.length)));
  return `\n${heading}:\n${rows.map(([left, right]) => `  ${left.padEnd(width)}  ${plainLine(right)}\n`).join("")}`;
}

export function toolRow({
  command,
  aliases = [],
  title,
  risk = "read",
}: Pick<Tool, "command" | "aliases" | "title"> & { risk?: Risk }): Row {
  return [[command, ...aliases].join("|"), risk === "read" ? title : `${title} [${risk}]`];
}

/** Every command that is on, by toolset. It reads no schema, so it is quick for any catalog. */
export function commandList<Context>({ runtime, settings, builtins }: Cli<Context>): string {
  const { name, title, description = title } = runtime.app;
  const groups = new Map<string, Row[]>([["Commands", []]]);
  const all = runtime.all("cli");
  const offered = all.filter((tool) => runtime.offers(tool));
  for (const tool of offered) {
    const toolset = tool.tags?.find((tag) => runtime.toolsets?.includes(tag.toLowerCase()) ?? true);
    const heading = toolset === undefined ? "Commands" : `Toolset ${toolset}`;
    if (!groups.has(heading)) groups.set(heading, []);
    groups.get(heading)?.push(toolRow(tool));
  }
  const off = all.length - offered.length;
  return [
    `Usage: ${name} <command> [flags]\n`,
    description ? `\n${description}\n` : "",
    ...[...groups].map(([heading, rows]) => section(heading, rows)),
    off > 0 ? `\nSettings keep ${off} more off; \`${name} doctor\` says which settings.\n` : "",
    section("Built in", [
      ["mcp", MCP_SUMMARY],
      ...builtins.map(({ name, summary }): Row => [name, summary]),
      ["help <command>", "Show a command's flags, examples and risk"],
    ]),
    sharedHelp(SHARED_FLAGS, settings),
  ].join("");
}

export function sharedHelp(flags: SharedFlag[], settings: Setting[]): string {
  const flagRows = flags.map(({ name, value, description }): Row => [value ? `${name} ${value}` : name, description]);
  const settingRows = settings.map((setting): Row => {
    const [variable] = variablesOf(setting);
    return [
      setting.flag ?? variable ?? "",
      `${setting.description}${setting.flag && variable ? ` [${variable}]` : ""}`,
    ];
  });
  return (
    section("Output and running", flagRows) +
    section("Settings", settingRows) +
    section("Exit codes", Object.entries(EXIT_CODES))
  );
}
