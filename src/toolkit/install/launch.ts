import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../errors.js";
import { httpSettings } from "../http/options.js";
import type { Runtime } from "../runtime.js";
import { flagOf, nameOf, readSettings, type Setting, secretValues, variablesOf } from "../settings.js";

export interface Credential {
  variable: string;
  description: string;
  value: string | undefined;
  /**
   * Whether --copy-env may write the value into the file. True for a declared secret, false for a password in a URL.
   */
  copyable: boolean;
}

// Matches more than a URL parser would, since a parser misreads a password that has an unescaped / or #.
const URL_CREDENTIAL = /:\/\/[^/]*:.+@|:\/\/.*[?&][\w-]*(password|secret|token|api[_-]?key)=/is;

/** How a client starts the app with the settings that it has now. */
export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  credentials: Credential[];
  /** The first start downloads the package. */
  downloads: boolean;
  notes: string[];
}

/** The flags of the entry being updated stay, unless this run sets them. */
export function launchOf<Context>(
  { app, settings, env, prefix, secrets }: Runtime<Context>,
  declared: Setting[],
  { command: program, args: earlier = [] }: { command?: unknown; args?: string[] },
  local: boolean,
): Launch {
  const http = httpSettings(prefix).map(nameOf);
  const misplaced = http.find((name) => settings.typed(name));
  if (misplaced) throw new UsageError(`A client starts the server over stdio, so install takes no --${misplaced}.`);
  const before = readSettings(declared, earlier, {}).settings;
  secrets.add(...secretValues(declared, before));
  const [flags, kept, notes]: [string[][], string[], string[]] = [[], [], []];
  const variables: Launch["env"] = {};
  const credentials: Credential[] = [];
  for (const setting of declared.filter((candidate) => !http.includes(nameOf(candidate)))) {
    const { optional, description } = setting;
    const [name, flag, names] = [nameOf(setting), flagOf(setting), variablesOf(setting)];
    const variable = names.find((candidate) => env[candidate]) ?? names[0];
    const values = (setting.repeat ? settings.list(name) : settings.list(name).slice(-1)).map((value) =>
      absolute(setting, value),
    );
    const given = values.length > 0;
    const inUrl = !setting.secret && values.some((value) => URL_CREDENTIAL.test(value));
    const secret = setting.secret || inUrl;
    secrets.add(...[...values, ...before.list(name)].filter((value) => URL_CREDENTIAL.test(value)));
    if (secret && given && !variable) {
      throw new UsageError(`${flag} holds a credential, and has no variable through which a client could pass it.`, {
        hint: "Install without it, and add it to the entry yourself.",
      });
    }
    if (secret && variable && (given || !optional)) {
      credentials.push({ variable, description, value: given ? values.join(",") : undefined, copyable: !inUrl });
    }
    if (inUrl && flag) notes.push(`${flag} holds a password, so the server reads its whole value from ${variable}.`);
    if (!secret && !flag && variable && given) variables[variable] = values.join(",");
    if (!flag) continue;
    // Drop the old entry's flag if this run gives the setting, since the flag would override a new variable.
    const keeps = !given && before.typed(name);
    if (keeps) kept.push(flag);
    for (const value of keeps ? before.list(name) : secret ? [] : values) flags.push(wordsOf(setting, flag, value));
  }
  for (const variable of app.forwards?.(settings).filter((name) => env[name]) ?? []) {
    credentials.push({ variable, description: "A credential", value: env[variable], copyable: false });
  }
  if (kept.length > 0) notes.push(`Kept from the earlier entry: ${kept.join(", ")}. Edit the entry to remove one.`);
  const known = declared.filter((setting) => !http.includes(nameOf(setting))).map(flagOf);
  const dropped = earlier
    .slice(earlier.includes("mcp") ? earlier.indexOf("mcp") : earlier.length)
    .flatMap((word) => /^--[\w-]+/.exec(word) ?? [])
    .filter((flag) => !known.includes(flag));
  if (dropped.length > 0) notes.push(`Dropped, since a stdio server takes no such flag: ${dropped.join(", ")}.`);
  // Flags stay where they stood, beside any comments on them.
  const place = ([word]: string[]): number => {
    const index = earlier.findIndex((other) => other.split("=")[0] === word?.split("=")[0]);
    return index < 0 ? earlier.length : index;
  };
  const downloads = app.package !== undefined && !local;
  const npx = [...(process.platform === "win32" ? ["cmd", "/c"] : []), "npx", "--yes"];
  const onDisk = (): string[] => {
    const script = realpathSync(process.argv[1] ?? "");
    // What stands before the script are Node's own options.
    const options = /\bnode(\.exe)?$/i.test(String(program))
      ? earlier.slice(0, Math.max(0, earlier.indexOf(script)))
      : [];
    return [process.execPath, ...options, script];
  };
  const [command = "", ...start] = downloads ? [...npx, `--package=${app.package}@${app.version}`, app.name] : onDisk();
  const args = [...start, "mcp", ...flags.sort((a, b) => place(a) - place(b)).flat()];
  return { command, args, env: variables, credentials, downloads, notes };
}

/** A client starts the server in a folder of its own choosing. */
function absolute({ path }: Setting, value: string): string {
  if (!path || value === "") return value;
  return path === true ? resolve(value) : path(value);
}

function wordsOf(setting: Setting, flag: string, value: string): string[] {
  if (setting.flag?.includes("<")) return value.startsWith("--") ? [`${flag}=${value}`] : [flag, value];
  return [value === "" ? flag : `${flag}=${value}`];
}
