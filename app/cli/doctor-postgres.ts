import { CoscribeError } from "../../src/document/errors.js";
import { loadDriver, Postgres } from "../../src/state/postgres/connection.js";
import { type Inspection, inspect } from "../../src/state/postgres/inspect.js";
import { PostgresRooms } from "../../src/state/postgres/rooms.js";
import { MIGRATIONS } from "../../src/state/postgres/schema.js";
import type { RoomStatus } from "../../src/state/rooms.js";
import type { Finding } from "../../src/toolkit/checks.js";
import { ApiError, NotConfiguredError, UsageError } from "../../src/toolkit/errors.js";

/** A schema, and the flag whose URL leads to it. No message repeats the URL, which may hold a password. */
export interface Database {
  flag: "--source" | "--state";
  url: string;
  schema: string;
}

/** Checks that the `pg` package is installed and that the URL is well formed, without connecting. */
export async function checkDriverAndUrl({ flag, url }: Pick<Database, "flag" | "url">): Promise<Finding> {
  const pg = await loadDriver();
  const malformed = (): UsageError =>
    new UsageError(`The Postgres URL of ${flag} is malformed.`, {
      hint: "Write postgres://user:password@host:port/database, with a password's / ? # and % as %2F %3F %23 and %25.",
    });
  // A bare / ? or # in a password can leave a valid URL, whose host is a piece of that password.
  if (/^[^/]*\/\/[^/?#]*[/?#][^=]*@|#.*@/s.test(url)) throw malformed();
  try {
    new pg.Client(url);
  } catch (error) {
    if (error instanceof TypeError || error instanceof URIError) throw malformed();
    // The driver reads the files that sslcert, sslkey and sslrootcert name.
    throw new UsageError(`The Postgres URL of ${flag} cannot be used: ${(error as Error).message}`, {
      hint: "Correct its ssl parameters.",
    });
  }
  return "Postgres. The package pg is installed and the URL is well formed.";
}

/** Connects and inspects the database. Errors name the flag, and suggest a fix. */
export async function reach({ flag, url, schema }: Database): Promise<Inspection> {
  await checkDriverAndUrl({ flag, url });
  return inspect(url, schema).catch((error: unknown) => {
    if (!(error instanceof CoscribeError)) {
      const { message, hint } = error as NotConfiguredError;
      throw new NotConfiguredError(`${flag}: ${message}`, { hint });
    }
    throw new ApiError(`${flag}: ${error.message}`, {
      hint: `Start the server, or correct the host, port and sslmode in ${flag}.`,
    });
  });
}

/** The active rooms of a schema. Empty unless it is up to date, since opening it would otherwise migrate it. */
export async function roomsIn(url: string, schema: string): Promise<RoomStatus[]> {
  if ((await inspect(url, schema)).version !== MIGRATIONS.length) return [];
  const db = await Postgres.open(url, schema);
  try {
    return await new PostgresRooms(db).active();
  } finally {
    await db.close();
  }
}

/** Turns an inspection into a finding. `owns` tells whether the source key recorded in the schema is this source's. */
export function judge({ flag, schema }: Database, found: Inspection, owns?: (key: string) => boolean): Finding {
  const { major, pooled, encoding, version, settings } = found;
  const unusable = (why: string, hint: string): NotConfiguredError =>
    new NotConfiguredError(`${flag}: ${why}.`, { hint });
  if (found.readOnly) {
    throw unusable(
      "Postgres takes no writes, and even reading a document makes some",
      "Name the primary server, and a user and database without default_transaction_read_only.",
    );
  }
  if (found.denied) {
    throw unusable(
      `The user may not read and write all of the schema ${schema}`,
      "Connect as its owner, or grant the user all rights to the schema, its tables and its sequences.",
    );
  }
  if (version > MIGRATIONS.length)
    throw unusable(`The schema ${schema} was written by a newer release`, "Upgrade Coscribe.");
  if (version < MIGRATIONS.length && !found.mayCreate) {
    throw unusable(
      `The user may not ${version > 0 ? "migrate" : "make"} the schema ${schema}`,
      `Grant the user CREATE on the database, or make it the owner of a schema named ${schema}.`,
    );
  }
  if (owns && settings.source !== undefined && !owns(settings.source))
    throw unusable("That database holds the state of another Postgres source", `Give ${flag} a database of its own.`);
  if (encoding !== "UTF8") {
    return {
      warning: `The database's encoding is ${encoding}, so some text may be refused.`,
      fix: "Use a database that was made with ENCODING 'UTF8'.",
    };
  }
  const change = version > 0 ? "migrated" : "made";
  const way = pooled ? " behind a pooler, so locks are leases and changes are polled for" : "";
  return `Postgres ${major}${way}. The schema ${schema} ${version === MIGRATIONS.length ? "is up to date" : `will be ${change} on first use`}.`;
}
