import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Database as SqliteDatabase } from "libsql";
import { openSource } from "../../sources/index.js";
import { missingSource, noSource } from "../../sources/none.js";
import { DIALECT_ADVICE } from "../../src/document/dialect-guess.js";
import { describeStranded } from "../../src/engine/stranded.js";
import { formatOf, markdownExtension } from "../../src/formats/choose-format.js";
import { nameOf } from "../../src/publish/publications.js";
import { runningServer } from "../../src/relay/announcement.js";
import { MIN_SECRET_LENGTH } from "../../src/room/protocol/tickets.js";
import { isRetired } from "../../src/state/identity.js";
import { statePrefix } from "../../src/state/location.js";
import type { RoomStatus } from "../../src/state/rooms.js";
import { leftBehind, peek } from "../../src/state/sqlite/peek.js";
import { MIGRATIONS } from "../../src/state/sqlite/schema.js";
import { SqliteState } from "../../src/state/sqlite/state.js";
import { DOCUMENT_GONE, isAlive, isStranded } from "../../src/store/room-owner.js";
import type { Source } from "../../src/store/source.js";
import type { Check, Finding } from "../../src/toolkit/checks.js";
import { ApiError, messageOf, UsageError } from "../../src/toolkit/errors.js";
import { libsql } from "../../src/toolkit/libsql.js";
import type { Settings } from "../../src/toolkit/settings.js";
import { whyDialectIsNeeded } from "../dialect-advice.js";
import { publicationsOf, publishingOf } from "../publishing.js";
import { roomOptionsOf } from "../rooms.js";
import { hasMarkdown, sourceOf, stateOf } from "../settings.js";
import { stateSchema } from "../store.js";
import { ask } from "./doctor-http.js";
import { oauthChecks } from "./doctor-oauth.js";
import { checkDriverAndUrl, type Database, judge, reach, roomsIn } from "./doctor-postgres.js";

const NAMED = 5;

/** Each check reads only its own settings, so that one mistake does not hide the next. */
export function checks(given: Settings): Check[] {
  const [syncUrl, ticketUrl] = [given.text("sync-url"), given.text("ticket-url")];
  const endpoint = given.text("source")?.startsWith("endpoint:");
  const postgres = /^postgres(ql)?:/.test(given.text("source") ?? "");
  return [
    { name: "source", run: () => checkSource(given) },
    postgres && { name: "source database", network: true, run: () => checkSourceDatabase(given) },
    endpoint && { name: "endpoint", network: true, run: () => withSource(given, askEndpoint) },
    given.text("source") && { name: "dialect", run: () => checkDialect(given) },
    given.list("publication").length > 0 && { name: "publications", run: () => checkPublications(given) },
    { name: "state", run: () => checkState(given) },
    given.text("state") && { name: "state database", network: true, run: () => checkStateDatabase(given) },
    { name: "room edits", network: postgres || !!given.text("state"), run: () => checkRoomEdits(given) },
    { name: "rooms", run: () => checkRoomSettings(given) },
    syncUrl && { name: "room server", network: true, run: () => answers(syncUrl, "--sync-url", given) },
    ticketUrl && { name: "ticket route", network: true, run: () => answers(ticketUrl, "--ticket-url", given) },
    ...oauthChecks(given),
  ].flatMap((check) => check || []);
}

function sourceDatabase(given: Settings): Database | undefined {
  const source = sourceOf(given);
  return source?.kind === "postgres" ? { flag: "--source", url: source.url, schema: "coscribe" } : undefined;
}

/** Runs `look` on the opened source. Do not use it for a Postgres source, which opening would migrate. */
async function withSource<T>(given: Settings, look: (source: Source, prefix: string) => T | Promise<T>): Promise<T> {
  const [options, syncUrl] = [sourceOf(given), given.text("sync-url")];
  const source = options ? await openSource(options, hasMarkdown(given)) : syncUrl && noSource(syncUrl);
  if (!source) throw missingSource();
  try {
    return await look(source, statePrefix(given.text("COSCRIBE_DATA_DIR"), source.key));
  } finally {
    await source.close?.();
  }
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function checkSource(given: Settings): Promise<Finding> {
  const database = sourceDatabase(given);
  return database ? checkDriverAndUrl(database) : withSource(given, (source) => checkOpenSource(source, given));
}

async function checkOpenSource(source: Source, given: Settings): Promise<Finding> {
  const kind = sourceOf(given)?.kind;
  if (!kind) return "None: only documents in live rooms can be opened.";
  if (kind === "endpoint") {
    if (source.list) return "An endpoint, with a list route.";
    return {
      warning: "The endpoint has no list route, so documents cannot be listed.",
      fix: "Pass --source-list <url>.",
    };
  }
  const folder = source.key.slice("files:".length);
  const files = (await source.stamps?.()) ?? [];
  const broken = files.find(({ problem }) => problem);
  if (broken)
    return {
      warning: `${broken.id} cannot be loaded: ${broken.problem}`,
      fix: `Mend it, or move it out of ${folder}.`,
    };
  if (!given.on("read-only") && !isWritable(folder))
    return {
      warning: `${folder} is not writable, so edits will fail.`,
      fix: "Allow writing there, or pass --read-only.",
    };
  const markdown = source.markdown ? files.filter(({ id }) => markdownExtension(id)).length : 0;
  const counts = Object.entries({ JSON: files.length - markdown, Markdown: markdown })
    .filter(([, count]) => count > 0)
    .map(([kind, count]) => `${count} ${kind} ${count === 1 ? "file" : "files"}`);
  if (counts.length > 0) return `${counts.join(" and ")} in ${folder}.`;
  if (!source.markdown && (await (await openSource({ kind: "files", dir: folder }, true)).ids?.())?.length)
    return { warning: `${folder} has only Markdown files, and those are off.`, fix: "Pass --markdown." };
  return { warning: `${folder} has no documents.`, fix: "Check the folder, or make one with `coscribe import`." };
}

async function checkDialect(given: Settings): Promise<Finding> {
  const dialect = given.text("dialect");
  if (dialect) return `New and ambiguous documents are ${dialect}.`;
  try {
    const warning = await whyDialectIsNeeded({ source: sourceOf(given), markdown: hasMarkdown(given) });
    if (warning) return { warning, fix: DIALECT_ADVICE };
  } catch {
    return "Not looked at, since the source cannot be used.";
  }
  return sourceDatabase(given)
    ? "New documents follow the table's majority. While it is empty, pass --dialect."
    : "New block documents follow the folder's majority.";
}

async function checkPublications(given: Settings): Promise<Finding> {
  const names = publicationsOf(publishingOf(given))?.all.map(nameOf) ?? [];
  const look = async (): Promise<{ folder: string; ids: string[] } | undefined> =>
    sourceOf(given)?.kind === "files"
      ? withSource(given, async (source) => ({
          folder: source.key.slice("files:".length),
          ids: (await source.ids?.()) ?? [],
        }))
      : undefined;
  const found = await look().catch(() => undefined);
  if (!found) return "Not looked at, since the source is not a folder that can be read.";
  const empty = names.filter((name) => !found.ids.some((id) => id.startsWith(`${name}/`)));
  const missing = empty.filter((name) => !existsSync(join(found.folder, name)));
  const fix = "Correct --publication, or put its documents in that folder.";
  if (missing.length > 0) throw new UsageError(`${found.folder} has no folder ${missing.join(" or ")}.`, { hint: fix });
  return empty.length > 0 ? { warning: `No document is in ${empty.join(" or ")}.`, fix } : "Each has documents.";
}

async function askEndpoint(source: Source, prefix: string): Promise<Finding> {
  const state = new SqliteState(prefix);
  try {
    const listed = await source.list?.({ limit: 1 }, state);
    await source.load(listed?.documents[0]?.id ?? "coscribe-doctor");
    return `It answers ${listed ? "a list and " : ""}a load. Saving was not tried.`;
  } catch (error) {
    throw new ApiError(messageOf(error), {
      hint: "Check the URLs and COSCRIBE_DOC_ENDPOINT_AUTH. A document that was never saved is answered with 200 and null.",
    });
  } finally {
    await state.close();
  }
}

async function checkSourceDatabase(given: Settings): Promise<Finding> {
  const database = sourceDatabase(given);
  if (!database) throw missingSource();
  const found = await reach(database);
  const holdsState = given.text("state") === undefined;
  return judge(database, found, holdsState ? (key): boolean => key === `postgres:${found.settings.id}` : undefined);
}

function checkState(given: Settings): Finding | Promise<Finding> {
  const state = stateOf(given);
  if (state) return checkDriverAndUrl({ flag: "--state", url: state.url });
  if (sourceDatabase(given)) return "Kept in the source's database.";
  return withSource(given, (_, prefix) => checkStateFile(`${prefix}.sqlite`));
}

async function sourceKey(given: Settings): Promise<string> {
  const database = sourceDatabase(given);
  return database ? `postgres:${(await reach(database)).settings.id ?? ""}` : withSource(given, ({ key }) => key);
}

async function checkStateDatabase(given: Settings): Promise<Finding> {
  // Ignore a broken source here. Its own check reports it, and this database should still be checked.
  const key = await sourceKey(given).catch(() => undefined);
  const database: Database = { flag: "--state", url: stateOf(given)?.url ?? "", schema: stateSchema(key ?? "") };
  const found = await reach(database);
  if (key !== undefined) return judge(database, found, (owner) => owner === key);
  return {
    warning: `Postgres ${found.major} answers, but which schema to look at depends on the source.`,
    fix: "Mend the source, and run doctor again.",
  };
}

/** Checks the SQLite state file without creating or migrating it. */
function checkStateFile(path: string): Finding {
  const Sqlite = libsql();
  const unusable = (why: string, hint = "Set COSCRIBE_DATA_DIR to a folder that you may write to."): ApiError =>
    new ApiError(`The state file ${path} ${why}.`, { hint });
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);
  if (!statSync(folder).isDirectory() || !isWritable(folder))
    throw unusable(`cannot be kept: ${folder} is no writable folder`);
  if (!existsSync(path)) return `${path} will be made on first use.`;
  if (!isWritable(path)) throw unusable("is not writable");
  let [version, soundness]: unknown[] = [];
  let db: SqliteDatabase | undefined;
  try {
    const open = new Sqlite(path);
    db = open;
    open.exec("PRAGMA busy_timeout = 5000");
    [version, soundness] = ["user_version", "quick_check"].map(
      (name) => Object(open.prepare(`PRAGMA ${name}`).get())[name],
    );
  } catch (error) {
    soundness = messageOf(error);
  } finally {
    db?.close();
  }
  if (soundness !== "ok") {
    throw unusable(
      `cannot be read: ${soundness}`,
      "Stop every Coscribe on this source and move the file away. Saved documents stay; history, proposals and room edits not yet written back go with it.",
    );
  }
  if (Number(version) <= MIGRATIONS.length) return `${path} is sound.`;
  throw unusable("was written by a newer release", "Upgrade Coscribe, or set COSCRIBE_DATA_DIR to another folder.");
}

/** Fails if a room has stranded edits. An unusable source or state is left for its own check to report. */
async function checkRoomEdits(given: Settings): Promise<Finding> {
  const stranded = (await strandedIn(given).catch(() => undefined))?.map(describeStranded);
  if (!stranded) return "Not looked at, since the source or its state cannot be used.";
  if (stranded.length === 0) return "None is waiting to be saved.";
  const named = stranded.slice(0, NAMED).map(({ documentId, reason }) => `${JSON.stringify(documentId)}: ${reason}`);
  const more = stranded.length > NAMED ? ` And ${stranded.length - NAMED} more.` : "";
  throw new ApiError(`A room has edits that its document lacks. ${named.join(" ")}${more}`, {
    hint: "Run `coscribe recover`, which saves what it can and lists the rest.",
  });
}

async function strandedIn(given: Settings): Promise<RoomStatus[]> {
  const url = stateOf(given)?.url ?? sourceDatabase(given)?.url;
  const inDatabase = url === undefined ? undefined : await roomsIn(url, stateSchema(await sourceKey(given)));
  const current = (rooms: RoomStatus[], source?: Source): Promise<RoomStatus[]> =>
    Promise.all(rooms.filter(isStranded).map(async (room) => ({ ...room, paused: await causeNow(room, source) })));
  if (inDatabase && sourceDatabase(given)) return current(inDatabase);
  return withSource(given, async (source, prefix) => [
    ...(await current(inDatabase ?? peek(prefix).rooms, source)),
    ...(inDatabase ? [] : leftBehind(prefix)).flatMap(({ folder, rooms }) =>
      rooms.map((room) => ({ ...room, paused: `Its folder ${folder} is no longer there.` })).filter(isStranded),
    ),
  ]);
}

/** An open room keeps its `paused` up to date. A closed room's dates from its last write-back, so look at the file. */
async function causeNow(room: RoomStatus, source?: Source): Promise<string | undefined> {
  const { documentId, owner, scheduled, paused } = room;
  if (paused === undefined || scheduled || isAlive(owner) || isRetired(documentId)) return paused;
  const past = `The last try to save them failed: ${paused}`;
  // Only a source with stamps can be read without the network.
  if (!source?.stamp) return past;
  try {
    const stored = await source.load(documentId);
    if (!stored) return DOCUMENT_GONE;
    formatOf(documentId, stored).parse(stored.bytes);
    return `The document can be read now. ${past}`;
  } catch (error) {
    return messageOf(error);
  }
}

function checkRoomSettings(given: Settings): Finding | Promise<Finding> {
  const { sync, tickets } = roomOptionsOf(given);
  const credentials = { url: "tickets from the host's route", secret: "tickets signed here", token: "the app's token" };
  if (sync) return `A room server, with ${tickets ? credentials[tickets.kind] : "no token"}.`;
  if (tickets?.kind === "url") return { warning: "--ticket-url does nothing alone.", fix: "Pass --sync-url too." };
  if (tickets?.kind === "secret" && tickets.secret.length < MIN_SECRET_LENGTH) {
    const fix = `Unset it, or give it at least ${MIN_SECRET_LENGTH} characters.`;
    return { warning: "COSCRIBE_SECRET is too short for `coscribe serve` and `coscribe ticket`.", fix };
  }
  // Finding a running server needs the source's key, which is in the database, and this check is offline.
  if (sourceDatabase(given)) return "No room server is set. `coscribe serve` makes documents live.";
  return withSource(given, (_, prefix) => {
    const server = runningServer(prefix);
    return server
      ? `\`coscribe serve\` runs on this source at ${server.url}.`
      : "None: documents are edited as stored. `coscribe serve` makes them live.";
  });
}

/** Checks only that the server answers without a 5xx, since joining a room would show an agent to the people in it. */
async function answers(url: string, flag: string, given: Settings): Promise<Finding> {
  roomOptionsOf(given);
  const { status } = await ask(url, flag);
  if (status < 500) return "Its server answers. No ticket was tried.";
  return { warning: `Its server answers HTTP ${status}.`, fix: "Check that server's log, and any proxy before it." };
}
