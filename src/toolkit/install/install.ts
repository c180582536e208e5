import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { messageOf, NotConfiguredError, ToolError, UsageError } from "../errors.js";
import { isRecord } from "../results/dotted.js";
import type { Runtime } from "../runtime.js";
import { MASK } from "../safety/secrets.js";
import type { Setting } from "../settings.js";
import { addToClaudeCode } from "./claude-code.js";
import { CLIENTS, type Client, type Scope } from "./clients.js";
import { backUp, type ConfigFile, leftAlone, readConfig, replaceConfig, rewritten } from "./config-file.js";
import { type Entry, entryOf, type Input } from "./entry.js";
import { launchOf } from "./launch.js";

export interface InstallOptions {
  client: keyof typeof CLIENTS;
  scope?: Scope;
  local?: boolean;
  copyEnv?: boolean;
  dryRun?: boolean;
}

export interface Installed {
  client: string;
  scope: Scope;
  file: string;
  change: "added" | "updated" | "unchanged";
  dry_run: boolean;
  /** What install itself sets. The rest of an earlier entry may hold the user's keys, so it is not shown. */
  entry: Entry;
  backup?: string;
  notes: string[];
}

/** Adds the app to a client's own settings, or updates its entry there. */
export async function install<Context>(
  runtime: Runtime<Context>,
  declared: Setting[],
  { client: id, scope: chosen, local = false, copyEnv = false, dryRun = false }: InstallOptions,
): Promise<Installed> {
  const { app, env, secrets } = runtime;
  const client: Client = CLIENTS[id];
  const files = client.files(env);
  const scope = chosen ?? (Object.keys(files)[0] as Scope);
  const path = files[scope];
  if (!path) throw new UsageError(`${client.title} has no ${scope} scope.`);
  if (copyEnv && scope === "project") {
    throw new UsageError("--copy-env needs --scope user, since a project's files get shared.");
  }
  if (copyEnv && id === "claude-code") throw new UsageError("Claude Code passes its variables on. Drop --copy-env.");
  app.checkInstall?.(runtime.settings);
  const advice = (await app.installNotes?.(runtime.settings)) ?? [];

  const file = await readConfig(path);
  const { servers, earlier, asked } = partsOf(file, client, app.name);
  const launch = launchOf(runtime, declared, earlier ?? {}, local);
  const { entry, inputs, notes } = entryOf(client, launch, earlier ?? {}, copyEnv);
  const missing = inputs.filter((input) => !asked.some((other) => other?.id === input.id));
  const wanted = {
    ...file.value,
    [client.servers]: { ...servers, [app.name]: entry },
    ...(missing.length > 0 && { inputs: [...asked, ...missing] }),
  };
  const same = isDeepStrictEqual(earlier, entry);
  const copied = copyEnv && launch.credentials.some(({ value, copyable }) => value !== undefined && copyable);
  const edited = id === "claude-code" ? undefined : rewritten(file, wanted);
  let backup: string | undefined;
  try {
    if (!same && !dryRun && (edited !== undefined || earlier)) backup = await backUp(file);
    if (!dryRun && edited !== undefined && (!same || copied)) await replaceConfig(file, edited, copied);
    if (!dryRun && edited === undefined && !same) await addToClaudeCode(app.name, entry, earlier, scope, env);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    throw new NotConfiguredError(`${path} cannot be written: ${messageOf(error)}`);
  }

  if (id === "codex" && scope === "project") notes.push("Codex reads this file only in a project that you trust.");
  const hidden = launch.credentials.map((one) => ({ ...one, value: one.value && MASK }));
  const shown = entryOf(
    client,
    { ...launch, args: launch.args.map((word) => secrets.text(word)), credentials: hidden },
    {},
    copyEnv,
  ).entry;
  const change = same ? "unchanged" : earlier ? "updated" : "added";
  const said = [...launch.notes, ...notes, ...advice].map((note) => secrets.text(note));
  return { client: id, scope, file: path, change, dry_run: dryRun, entry: shown, backup, notes: said };
}

const entryShape = z.looseObject({
  args: z.array(z.string()).optional(),
  env: z.looseObject({}).optional(),
  env_vars: z.array(z.unknown()).optional(),
});

function partsOf(
  { path, value }: ConfigFile,
  client: Client,
  name: string,
): { servers: object; earlier: Entry | undefined; asked: (Input | null)[] } {
  const servers = value[client.servers] ?? {};
  const asked = (client.credentials === "inputs" && value.inputs) || [];
  if (!isRecord(servers)) throw leftAlone(path, `its ${client.servers} is not an object`);
  if (!Array.isArray(asked)) throw leftAlone(path, "its inputs is not a list");
  const earlier = servers[name] as Entry | undefined;
  const [issue] = entryShape.optional().safeParse(earlier).error?.issues ?? [];
  if (issue) throw leftAlone(path, `${[name, ...issue.path].join(".")} has the wrong type`);
  if (earlier?.url || earlier?.httpUrl) throw leftAlone(path, `its ${name} is a remote server`);
  return { servers, earlier, asked };
}

export function describeInstall({ client, file, change, dry_run, entry, backup, notes }: Installed): string {
  const { title } = CLIENTS[client as InstallOptions["client"]];
  const done = { added: "Added the server to", updated: "Updated the server in", unchanged: "Nothing to change in" };
  const would = { ...done, added: "Would add the server to", updated: "Would update the server in" };
  return [
    `${(dry_run ? would : done)[change]} ${file}`,
    ...(dry_run ? [JSON.stringify(entry, null, 2)] : []),
    ...(backup ? [`The earlier file is kept as ${backup}`] : []),
    ...notes,
    ...(dry_run || change === "unchanged" ? [] : [`Restart ${title} to load it.`]),
  ].join("\n");
}
