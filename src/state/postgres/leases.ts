import { nanoid } from "nanoid";
import { shortHash } from "../location.js";

// Behind a pooler no session can hold a lock, so a lock is a lease: a row of `settings` with its holder's token and the
// time of its last renewal.

/** The database's clock, since those of the instances need not agree. */
const NOW = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint";

/** One acquisition of a lock. Every field is safe to put into SQL. */
export interface Lease {
  /** The row's name. */
  name: string;
  /** The key of the advisory lock that stands for the same lock on a direct connection. */
  key: string;
  token: string;
}

export function leaseName(lock: string): string {
  return `lease ${shortHash(lock)}`;
}

/** The lock's advisory key as an SQL expression, since a query of several statements takes no parameters. */
export function advisoryKey(lock: string): string {
  return `hashtextextended(convert_from(decode('${Buffer.from(lock).toString("hex")}', 'hex'), 'UTF8'), 0)`;
}

export function newLease(lock: string): Lease {
  return { name: leaseName(lock), key: advisoryKey(lock), token: nanoid(16) };
}

/** Uses `abs`, so that a dead holder's lease still expires after the clock has stepped back. */
function lapsed(ms: number): string {
  return `abs(${NOW} - split_part(settings.value, ' ', 2)::bigint) > ${ms}`;
}

function heldBy({ name, token }: Lease): string {
  return `name = '${name}' AND split_part(value, ' ', 1) = '${token}'`;
}

/** SQL that changes one row if it gets the lease: when that is free or expired, and nobody holds the advisory lock. */
export function take({ name, key, token }: Lease, ms: number): string {
  return `INSERT INTO settings SELECT '${name}', '${token} ' || ${NOW} WHERE CASE
      WHEN EXISTS (SELECT FROM settings WHERE CASE WHEN name = '${name}' THEN NOT ${lapsed(ms)} END) THEN false
      ELSE pg_try_advisory_xact_lock(${key}) END
    ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE ${lapsed(ms)}`;
}

export function renew(lease: Lease): string {
  return `UPDATE settings SET value = '${lease.token} ' || ${NOW} WHERE ${heldBy(lease)}`;
}

export function release(lease: Lease): string {
  return `DELETE FROM settings WHERE ${heldBy(lease)}`;
}

export function dropIfLapsed(name: string, ms: number): string {
  return `DELETE FROM settings WHERE CASE WHEN name = '${name}' THEN ${lapsed(ms)} END`;
}

/**
 * SQL to start a lease holder's transaction. The advisory locks stop anyone from taking the leases until it ends. The
 * second statement runs once they are held, and returns a row for each lease that is still ours.
 */
export function fence(leases: Lease[]): string {
  return `SELECT ${leases.map(({ key }) => `pg_advisory_xact_lock_shared(${key})`).join(", ")};
    SELECT FROM settings WHERE ${leases.map(heldBy).join(" OR ")}`;
}
