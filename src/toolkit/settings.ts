import { UsageError } from "./errors.js";
import type { Env } from "./tool.js";

/** Something that whoever runs the app chooses, by flag, by variable or both. The flag wins. */
export interface Setting {
  /** As help shows it: `--source <spec>`, `--http [address]` or `--read-only`. */
  flag?: string;
  /** With several names, the first that is set wins. */
  env?: string | string[];
  description: string;
  choices?: string[];
  /** Collects every use of the flag; read them with `list`. */
  repeat?: boolean;
  secret?: boolean;
  /** The app can work without this secret, so `install` passes it on only while it is set. */
  optional?: boolean;
  /** The value is a path, which `install` makes absolute. A function does so for a value that holds one. */
  path?: boolean | ((value: string) => string);
  /**
   * The flag is read only when serving MCP, so a command may have a flag of the same name. Look the value up by its
   * variable.
   */
  serving?: boolean;
}

/** The values given, looked up by flag name without dashes (`source`), or by first variable for a setting with no flag. */
export class Settings {
  readonly #values: Map<string, string[]>;
  readonly #typed: string[];

  constructor(values: Map<string, string[]> = new Map(), typed: string[] = []) {
    [this.#values, this.#typed] = [values, typed];
  }

  /** Whether it was given by flag. */
  typed(name: string): boolean {
    return this.#typed.includes(name);
  }

  /** An optional value that was left out reads as "". */
  text(name: string): string | undefined {
    return this.#values.get(name)?.at(-1);
  }

  list(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  on(name: string, usually = false): boolean {
    const value = this.text(name)?.toLowerCase() ?? String(usually);
    if (["", "1", "true", "yes", "on"].includes(value)) return true;
    if (["0", "false", "no", "off"].includes(value)) return false;
    throw new UsageError(`${name} is a switch, and ${JSON.stringify(value)} is neither on nor off.`, {
      hint: "Use 1 or 0.",
    });
  }

  integer(name: string, least = 1): number | undefined {
    const value = this.text(name);
    if (value === undefined) return undefined;
    if (/^\d+$/.test(value) && Number(value) >= least) return Number(value);
    throw new UsageError(`${name} needs a whole number of at least ${least}, not ${JSON.stringify(value)}.`);
  }
}

export function variablesOf(setting: Setting): string[] {
  return [setting.env ?? []].flat();
}

export function secretValues(declared: Setting[], given: Settings): string[] {
  return declared.filter(({ secret }) => secret).flatMap((setting) => given.list(nameOf(setting)));
}

export function flagOf({ flag }: Setting): string | undefined {
  return flag?.split(" ")[0];
}

export function nameOf(setting: Setting): string {
  return (setting.serving ? undefined : flagOf(setting)?.slice(2)) ?? variablesOf(setting)[0] ?? "";
}

/**
 * Takes the settings out of a command line, wherever they stand. This runs before the commands are
 * parsed, because settings decide which commands there are.
 */
export function readSettings(
  declared: Setting[],
  argv: string[],
  env: Env,
  isCommand: (word: string) => boolean = (): boolean => false,
): { settings: Settings; rest: string[] } {
  const values = new Map<string, string[]>();
  const rest: string[] = [];
  const words = [...argv];
  const serves = (): boolean => [undefined, "mcp", "--help", "-h"].includes(rest[0]);
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === "--") rest.push(word, ...words.splice(0));
    else {
      const [, flag = "", inline] = /^(--[^=]+)(?:=(.*))?$/s.exec(word) ?? [];
      const setting = declared.find((candidate) => flagOf(candidate) === flag && (!candidate.serving || serves()));
      const name = setting && nameOf(setting);
      if (!setting?.flag || !name) rest.push(word);
      else values.set(name, [...(values.get(name) ?? []), inline ?? takeValue(setting.flag, words, isCommand)]);
    }
  }
  const typed = [...values.keys()];
  for (const setting of declared) {
    const name = nameOf(setting);
    if (setting.serving && typed.includes(name) && !serves()) {
      throw new UsageError(`${flagOf(setting)} before a command is the MCP server's. Put a command's flags after it.`);
    }
    const variable = variablesOf(setting).find((candidate) => env[candidate]);
    const fromEnv = variable && env[variable];
    if (fromEnv && !values.has(name)) values.set(name, setting.repeat ? fromEnv.split(/\s*,\s*/) : [fromEnv]);
    const value = values.get(name)?.at(-1);
    if (value !== undefined && setting.choices && !setting.choices.includes(value)) {
      throw new UsageError(`${name} is one of ${setting.choices.join(", ")}, not ${JSON.stringify(value)}.`);
    }
  }
  return { settings: new Settings(values, typed), rest };
}

function takeValue(flag: string, words: string[], isCommand: (word: string) => boolean): string {
  const next = words[0];
  const given = next !== undefined && !next.startsWith("--");
  if (flag.includes("<") && !given) throw new UsageError(`${flag} needs a value.`);
  const takes = flag.includes("<") || (flag.includes("[") && given && !isCommand(next));
  return takes ? (words.shift() ?? "") : "";
}
