import type { Client } from "./clients.js";
import type { Launch } from "./launch.js";

export interface Entry {
  args?: string[];
  env?: Record<string, unknown>;
  env_vars?: unknown[];
  [key: string]: unknown;
}

export interface Input {
  id: string;
  [key: string]: unknown;
}

// Codex waits 10 seconds, which a first download can outlast.
const DOWNLOAD_SECONDS = 60;

/** The entry in the client's shape, with all that was added to the earlier one, and the VS Code inputs that it names. */
export function entryOf(
  client: Client,
  launch: Launch,
  earlier: Entry,
  copies: boolean,
): { entry: Entry; inputs: Input[]; notes: string[] } {
  const { title, credentials: how } = client;
  const entry: Entry = { ...earlier, ...(client.typed && { type: "stdio" }), command: launch.command };
  entry.args = launch.args;
  const env = { ...earlier.env, ...launch.env };
  const [inputs, notes]: [Input[], string[]] = [[], []];
  for (const { variable, description, value, copyable } of launch.credentials) {
    if (copies && value !== undefined && copyable) {
      env[variable] = value;
      notes.push(`${variable} is copied into the file, which only you can read.`);
    } else if (variable in env) {
      const differs = value !== undefined && env[variable] !== value && !client.expands?.test(String(env[variable]));
      if (differs) notes.push(`The entry's env has another ${variable}, which stays and is what the server gets.`);
    } else if (how === "none") {
      const or = copyable ? ", or set it and use --copy-env" : "";
      notes.push(`${title} sees no shell variables. Add ${variable} to the entry's env${or}.`);
    } else if (how === "inputs") {
      const id = variable.toLowerCase().replaceAll("_", "-");
      env[variable] = `\${input:${id}}`;
      inputs.push({ type: "promptString", id, description: `${variable}: ${description}`, password: true });
      notes.push(`${title} will ask for ${variable} once.`);
    } else {
      if (how === "env_vars") entry.env_vars = [...new Set([...(entry.env_vars ?? []), variable])];
      if (typeof how === "function") env[variable] = how(variable);
      notes.push(`${variable} must be set where ${title} starts.`);
    }
  }
  if (Object.keys(env).length > 0) entry.env = env;
  if (how === "env_vars" && launch.downloads && !("startup_timeout_ms" in entry)) {
    entry.startup_timeout_sec ??= DOWNLOAD_SECONDS;
  }
  const dollar = [...launch.args, ...Object.values(launch.env)].find((text) => client.expands?.test(text));
  if (dollar) notes.push(`${title} will read the $ in ${dollar} as a variable.`);
  return { entry, inputs, notes };
}
