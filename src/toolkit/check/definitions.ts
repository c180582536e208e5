import { validate } from "../any-schema.js";
import type { JsonSchema } from "../schema.js";
import { addedInput, needsConfirm, ownInput } from "../signature.js";
import type { Fault } from "./finding.js";
import type { Subject } from "./subject.js";

const DESCRIPTION_WORDS = 4;
/** Codex relies mainly on this many characters at the start of a server's instructions. */
const LEAD_CHARS = 512;

export function* nameFaults<Context>({ tools, builtins }: Subject<Context>): Iterable<Fault> {
  const reserved = ["mcp", "help", ...builtins.map(({ name }) => name)];
  const [names, commands] = [new Set<string>(), new Map<string, string>()];
  for (const { name, command, aliases = [], only } of tools) {
    if (names.has(name)) yield [name, "Two tools have this name."];
    names.add(name);
    for (const word of only === "mcp" ? [] : [command, ...aliases]) {
      const other = commands.get(word) ?? name;
      if (reserved.includes(word)) yield [name, `"${word}" is a built-in command. Give the tool another \`command\`.`];
      if (other !== name) yield [name, `The command "${word}" is also that of ${other}.`];
      commands.set(word, other);
    }
  }
}

export function* descriptionFaults<Context>({ tools }: Subject<Context>): Iterable<Fault> {
  // Spaces do not divide the words of every language.
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  for (const tool of tools) {
    const words = [...segmenter.segment(tool.description?.slice(0, 200) ?? "")].filter((part) => part.isWordLike);
    if (words.length < DESCRIPTION_WORDS)
      yield [tool.name, "Its description is too thin to choose it by. Say what it does, and when to use it."];
    const schema = ownInput(tool);
    const bare = Object.entries(schema.properties ?? {}).filter(([, property]) => !isDescribed(property, schema));
    if (bare.length > 0) yield [tool.name, `No description for ${bare.map(([key]) => key).join(", ")}.`];
  }
}

function isDescribed(property: JsonSchema, root: JsonSchema): boolean {
  const target = String(property.$ref).replace("#/$defs/", "");
  const referred = (root.$defs as Record<string, JsonSchema> | undefined)?.[target];
  // Zod leaves the description of a nullable value inside the union.
  return [property, referred, ...(property.anyOf ?? [])].some((schema) => schema?.description?.trim());
}

export async function exampleFaults<Context>({ tools }: Subject<Context>): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const tool of tools) {
    for (const { description, args } of tool.examples ?? []) {
      const own = Object.entries(args).filter(([key]) => !Object.hasOwn(addedInput(tool), key));
      const checked = await validate(tool.input, Object.fromEntries(own));
      if ("problems" in checked)
        faults.push([tool.name, `The example "${description}" is refused: ${checked.problems[0]?.message}`]);
    }
  }
  return faults;
}

export function safetyFaults<Context>({ tools }: Subject<Context>): Fault[] {
  return tools
    .filter((tool) => needsConfirm(tool) && !tool.summary)
    .map(({ name }) => [name, "It needs confirming, but has no `summary` to say what a call would do."]);
}

export function instructionFaults<Context>({ runtime: { app, instructions } }: Subject<Context>): Fault[] {
  if (!instructions?.trim())
    return [[app.name, "It has no `instructions`, which tell a model what the server is for."]];
  const plain = (text: string): string => text.toLowerCase().replace(/[\s_-]+/g, " ");
  const lead = plain(instructions.slice(0, LEAD_CHARS));
  if ([app.name, app.title || app.name].some((name) => lead.includes(plain(name)))) return [];
  return [[app.name, `The first ${LEAD_CHARS} characters of its instructions never name it. Start with what it is.`]];
}

export function installFaults<Context>({ app: { definition } }: Subject<Context>): Fault[] {
  if (definition.package) return [];
  return [[definition.name, "It has no `package`, so `install` can point clients only at a copy on disk."]];
}
