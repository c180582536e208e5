import { builtinTools, type Cli } from "./builtin.js";
import { flagsOf } from "./flags.js";
import { MCP_SUMMARY } from "./help.js";
import { match } from "./match.js";
import { SHARED_FLAGS, sharedFlagsOf } from "./options.js";
import { plainLine } from "./output/terminal.js";

/** A word that may be typed. Of a flag that takes a value, `values` has the choices, which may be none. */
interface Offer {
  name: string;
  description?: string;
  values?: unknown[];
}

/** What may complete the last of the typed words: a line each, with a tab before its description. */
export async function candidates<Context>(cli: Cli<Context>, words: string[]): Promise<string[]> {
  const typed = rejoined(words);
  // bash makes a word of the = in --flag=value.
  const current = typed.at(-1) === "=" ? "" : (typed.at(-1) ?? "");
  const offers = await offersAfter(
    cli,
    typed.slice(0, -1).filter((word) => word !== "="),
    current,
  );
  const fitting = new Map(offers.filter(({ name }) => name.startsWith(current)).map((offer) => [offer.name, offer]));
  return [...fitting.values()].map(({ name, description }) =>
    [name, ...(description ? [description.slice(0, 80)] : [])].map(plainLine).join("\t"),
  );
}

/** bash cuts a value such as files:docs or a URL at each : and @. */
function rejoined(words: string[]): string[] {
  const whole: string[] = [];
  for (const [at, word] of words.entries()) {
    const inside = at > 0 && (/^[:@]+$/.test(word) || /^[:@]+$/.test(words[at - 1] ?? ""));
    // A value may start with @, as a file of JSON does.
    whole.push(inside && !/^--[^=]*$/.test(whole.at(-1) ?? "") ? whole.pop() + word : word);
  }
  return whole;
}

async function offersAfter<Context>(cli: Cli<Context>, before: string[], current: string): Promise<Offer[]> {
  const { runtime, builtins } = cli;
  const own = runtime.all("cli").filter((tool) => runtime.offers(tool));
  const firsts: Offer[] = [
    ...own.flatMap(({ command, aliases = [], title }) =>
      [command, ...aliases].map((name) => ({ name: name.split(" ")[0] ?? "", description: title })),
    ),
    ...builtins.map(({ name, summary }) => ({ name, description: summary })),
    { name: "mcp", description: MCP_SUMMARY },
  ];
  const names = new Set(firsts.map(({ name }) => name));
  const at = before.findIndex((word) => names.has(word));
  const words = at < 0 ? [] : before.slice(at);
  const tools = [...own, ...(await builtinTools(cli, words[0]))];
  const found = match(tools, words);
  const inputs = found ? flagsOf(found.tool) : [];
  const shared = found ? sharedFlagsOf(found.tool, inputs) : SHARED_FLAGS.filter(() => words[0] !== "mcp");
  const flags: Offer[] = [
    ...inputs.map(({ name, kind, schema, choices = [] }) => ({
      name,
      description: schema.description,
      values: kind === "boolean" ? undefined : choices,
    })),
    ...(found ? [{ name: "--input", description: "Every argument as one JSON object", values: [] }] : []),
    ...shared.map(({ name, value, description }) => ({ name, description, values: value ? [] : undefined })),
    ...cli.settings.flatMap(({ flag, description, choices = [] }) =>
      flag ? { name: flag.split(" ")[0] ?? "", description, values: flag.includes("<") ? choices : undefined } : [],
    ),
    { name: "--help" },
  ];
  const valuesOf = (word: string | undefined): unknown[] | undefined => flags.find(({ name }) => name === word)?.values;
  const offered = (values: unknown[] = [], prefix = ""): Offer[] => values.map((value) => ({ name: prefix + value }));

  if (valuesOf(before.at(-1))) return offered(valuesOf(before.at(-1)));
  const [, joined] = /^(--[^=]+)=/.exec(current) ?? [];
  if (joined) return offered(valuesOf(joined), `${joined}=`);
  if (current.startsWith("-")) return flags;
  if (words.length === 0) return firsts;
  const family = words.length === 1 ? tools.filter(({ command }) => command.startsWith(`${words[0]} `)) : [];
  if (family.length > 0)
    return family.map(({ command, title }) => ({ name: command.split(" ")[1] ?? "", description: title }));
  if (!found) return [];
  if (words.length === 1 && found.tool.command === "schema" && !own.includes(found.tool)) return firsts;
  const bare = found.rest.filter((word, index) => !word.startsWith("-") && !valuesOf(found.rest[index - 1]));
  return offered(inputs.find(({ key }) => key === found.tool.positional?.[bare.length])?.choices);
}
