import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import envPaths from "env-paths";
import type { Caller } from "../caller.js";
import type { AppDefinition } from "../definition.js";
import { messageOf } from "../errors.js";
import type { Outcome } from "../results/outcome.js";
import { nameOf, type Settings, secretValues } from "../settings.js";
import type { Env, Identity, Tool } from "../tool.js";
import { cachedResult, clearResults, keepResult, writesTo } from "./cache.js";
import type { DataFile } from "./file.js";
import { Records } from "./records.js";

interface Host<Context> {
  app: AppDefinition<Context>;
  settings: Settings;
  env: Env;
  prefix: string;
  readOnly: boolean;
  context(): Promise<Context>;
  log(message: string, fields?: Record<string, unknown>): void;
}

/** What an app keeps on this machine. SQLite loads, and the file is made, when something is first to be kept. */
export class LocalData<Context> {
  readonly path: string;
  readonly caches: boolean;
  readonly #host: Host<Context>;
  #file: DataFile | undefined;
  /** A write could not clear the cache, which must not answer until one has. */
  #stale = false;

  constructor(host: Host<Context>) {
    const { app, settings, env, prefix } = host;
    const dir = settings.text(`${prefix}_DATA_DIR`) ?? env[`${prefix}_DATA_DIR`];
    this.#host = host;
    this.path = resolve(dir || envPaths(app.name, { suffix: "" }).data, `${app.name}-local.sqlite`);
    this.caches = settings.on(`${prefix}_CACHE`, !/^(0|false|no|off)$/i.test(env[`${prefix}_CACHE`] ?? ""));
  }

  /** A hash that stands for the app's `dataScope`, or else for its credentials. */
  async account(): Promise<string> {
    const { app, settings } = this.#host;
    const context = await this.#host.context();
    const scope = await app.dataScope?.(context);
    const credentials = [...secretValues(app.settings ?? [], settings), ...(app.secrets?.(context) ?? [])];
    return hash(scope || credentials.filter(Boolean)).slice(0, 24);
  }

  async file(): Promise<DataFile> {
    const { DataFile } = await import("./file.js");
    this.#file ??= new DataFile(this.path);
    return this.#file;
  }

  async records(identity: Identity | undefined): Promise<Records> {
    const owner = hash([await this.account(), identity?.principal]).slice(0, 24);
    return new Records(await this.file(), owner);
  }

  /** Answers a read from the cache, or runs it and keeps its outcome. A cache that fails never fails the read. */
  async read(tool: Tool<Context>, args: unknown, caller: Caller, run: () => Promise<Outcome>): Promise<Outcome> {
    if (!tool.cache || !this.caches || this.#stale) return run();
    const ttlMs = tool.cache.ttlSeconds * 1000;
    const found = await this.#trying(async () => {
      const [account, file] = [await this.account(), await this.file()];
      const key = hash([account, tool.name, inOrder(args), this.#circumstances(tool, caller)]);
      const hit = caller.refresh ? undefined : cachedResult(file, key, ttlMs);
      return { file, hit, entry: { key, account, ttlMs, writes: writesTo(file, account) } };
    });
    if (found?.hit) {
      const age = { age_seconds: Math.floor(found.hit.ageMs / 1000), ttl_seconds: tool.cache.ttlSeconds };
      return { ...found.hit.outcome, meta: { "coscribe/cache": age } };
    }
    const outcome = await run();
    if (found && this.#file && outcome.exitCode === 0) {
      await this.#trying(async () => keepResult(found.file, found.entry, outcome));
    }
    return outcome;
  }

  /** Clears the cache when a write ends, however it ends, and when it starts, in case the process does not see the end. */
  async write<T>(run: () => T | Promise<T>): Promise<T> {
    await this.#clear();
    try {
      return await run();
    } finally {
      await this.#clear();
    }
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  /** Clears the cache even when caching is off here, since another process may have it on. */
  async #clear(): Promise<void> {
    if (!this.#file && !existsSync(this.path)) return;
    const cleared = await this.#trying(async () => clearResults(await this.file(), await this.account()));
    this.#stale = cleared === undefined;
  }

  /** Everything besides the arguments that can change an outcome, for the cache key. */
  #circumstances({ render }: Tool<Context>, { identity, mayWrite, surface, colour }: Caller): unknown {
    const { app, settings, env, prefix, readOnly } = this.#host;
    const own = (app.settings ?? []).filter(({ secret }) => !secret).map((setting) => settings.list(nameOf(setting)));
    const look = render && [surface, colour === true];
    // A handler may read a key from a variable that the app never declared.
    const undeclared = inOrder(
      Object.fromEntries(
        Object.entries(env).filter(([name, value]) => value && name.startsWith(`${prefix}_`) && !settings.text(name)),
      ),
    );
    return [app.version, own, undeclared, identity?.principal, identity?.scopes, readOnly || mayWrite === false, look];
  }

  #trying<T>(work: () => Promise<T>): Promise<T | undefined> {
    return work().catch((error: unknown) => {
      this.#host.log("The cache was not used.", { error: messageOf(error) });
      return undefined;
    });
  }
}

/** The same arguments in another order are the same call. */
function inOrder(args: unknown): unknown {
  return Object.entries(Object(args)).sort(([a], [b]) => (a < b ? -1 : 1));
}

function hash(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}
