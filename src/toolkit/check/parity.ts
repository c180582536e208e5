import { isDeepStrictEqual } from "node:util";
import type { Tool as McpTool } from "@modelcontextprotocol/client";
import { flagsOf } from "../cli/flags.js";
import type { JsonSchema } from "../schema.js";
import { flagOf } from "../settings.js";
import { needsConfirm } from "../signature.js";
import { cli } from "../testing/cli.js";
import type { Tool } from "../tool.js";
import type { Fault } from "./finding.js";
import type { Subject } from "./subject.js";

/** Compares the tools that a client received with the commands. A tool that has `only` means to differ. */
export async function parityFaults<Context>(subject: Subject<Context>, listed: McpTool[]): Promise<Fault[]> {
  const received = new Map(listed.map((tool) => [tool.name, tool]));
  const known = new Set(subject.runtime.all("mcp").map(({ name }) => name));
  const faults = listed.filter(({ name }) => !known.has(name)).map(({ name }): Fault => [name, "It has no command."]);
  for (const tool of subject.tools) {
    const remote = received.get(tool.name);
    const problems = tool.only === "mcp" ? [] : [...unreachable(subject, tool)];
    if (!remote && tool.only !== "cli") problems.push("MCP clients do not receive it.");
    if (remote && !tool.only) problems.push(...differences(tool, remote), ...(await inHelp(subject, tool, remote)));
    faults.push(...problems.map((problem): Fault => [tool.name, problem]));
  }
  return faults;
}

/** The tool's flags that never reach it, because another argument or a setting has the same flag. */
function* unreachable<Context>({ settings }: Subject<Context>, tool: Tool<Context>): Iterable<string> {
  const flags = flagsOf(tool);
  for (const { name, key } of flags) {
    const first = flags.find((flag) => flag.name === name)?.key;
    if (first !== key) yield `${first} and ${key} are both ${name} on the command line.`;
    if (settings.some((setting) => !setting.serving && flagOf(setting) === name))
      yield `${name} is a setting, so the flag never reaches the argument ${key}.`;
  }
}

function* differences<Context>(tool: Tool<Context>, remote: McpTool): Iterable<string> {
  const { properties = {}, required = [] } = remote.inputSchema as JsonSchema;
  const flags = flagsOf(tool);
  for (const key of Object.keys(properties)) {
    if (!flags.some((flag) => flag.key === key)) yield `MCP has the argument ${key}, and the command has not.`;
  }
  for (const { key, name, schema, required: needed } of flags) {
    const theirs = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (theirs === undefined) {
      const what = key === "confirm" && needsConfirm(tool) ? "way to confirm it" : "such argument";
      yield `The command has ${name}, and MCP has no ${what}.`;
      continue;
    }
    if (required.includes(key) !== needed) yield `${key} is required only ${needed ? "by the command" : "over MCP"}.`;
    // `advertise` may leave out a keyword of an argument, but may not change one.
    for (const keyword of ["type", "enum", "default"] as const) {
      const [here, there] = [schema[keyword], theirs[keyword]].map((value) => JSON.stringify(value));
      if (here && there && here !== there) yield `The ${keyword} of ${key} is ${there} over MCP and ${here} as a flag.`;
    }
  }
}

/** Asks the app's own command line what it makes of the tool. */
async function inHelp<Context>(
  { app, env }: Subject<Context>,
  tool: Tool<Context>,
  remote: McpTool,
): Promise<string[]> {
  const { code, stdout, stderr } = await cli(app, [...tool.command.split(" "), "--help"], { env });
  if (code !== 0) return [`\`${tool.command} --help\` fails: ${stderr.trim()}`];
  const { readOnlyHint, destructiveHint } = remote.annotations ?? {};
  const risk = readOnlyHint ? "read" : destructiveHint ? "destructive" : "write";
  return stdout.includes(`Risk: ${risk}`) ? [] : [`MCP marks it ${risk}, and the command's help does not.`];
}

/** Tools that clients of the two eras do not receive alike. */
export function eraFaults([first = [], second = first]: McpTool[][]): Fault[] {
  const [one, other] = [first, second].map((tools) => new Map(tools.map((tool) => [tool.name, tool])));
  return [...new Set([...first, ...second].map(({ name }) => name))]
    .filter((name) => !isDeepStrictEqual(one?.get(name), other?.get(name)))
    .map((name) => [name, "It differs between the protocol eras."]);
}
