import { setTimeout as sleep } from "node:timers/promises";
import { heldTooLong, isLockTimeout } from "./errors.js";
import { advisoryKey, dropIfLapsed, type Lease, leaseName, release, renew, take } from "./leases.js";

export const LOCK_TIMING = {
  waitMs: 15_000,
  /** A session that is idle for this long loses its lock to a process that has waited for it. */
  silenceMs: 30_000,
  /** How long a lease lasts without renewal. Shorter than `waitMs`, so that a waiter outlasts a killed holder. */
  leaseMs: 10_000,
};

export type LockTiming = typeof LOCK_TIMING;

/** Runs statements, and returns how many rows the last one gave or changed. */
type Run = (sql: string) => Promise<number>;
type Unlock = () => Promise<void>;

/** Takes an advisory lock on the session that `run` uses. It also waits for anyone who holds the lock as a lease. */
export async function lockSession(run: Run, lock: string, timing: LockTiming): Promise<Unlock> {
  const [key, name] = [advisoryKey(lock), leaseName(lock)];
  // One message, so that looking for a lease costs no round trip.
  const lockAndLook = (): Promise<number> =>
    run(`SELECT pg_advisory_lock(${key}); SELECT FROM settings WHERE name = '${name}'`);
  const unlock = (): Promise<number> => run(`SELECT pg_advisory_unlock(${key})`);
  await keepTrying(timing.waitMs, async () => {
    const leased = await lockAndLook().catch(async (error: unknown) => {
      if (isLockTimeout(error) && (await run(endSilentHolder(key, timing.silenceMs))) > 0) return lockAndLook();
      throw error;
    });
    if (leased === 0 || (await run(dropIfLapsed(name, timing.leaseMs))) > 0) return true;
    await unlock();
    return false;
  });
  // If this fails, the connection has gone, and the lock with it.
  return async (): Promise<void> => void (await unlock().catch(() => {}));
}

/** Takes a lock as a lease. It needs no connection while it is held or awaited, so it cannot exhaust a pool. */
export async function lockByLease(run: Run, lease: Lease, { waitMs, leaseMs }: LockTiming): Promise<Unlock> {
  await keepTrying(waitMs, async () => (await run(take(lease, leaseMs))) > 0);
  const renewal = setInterval(() => run(renew(lease)).catch(() => {}), leaseMs / 4).unref();
  return async (): Promise<void> => {
    clearInterval(renewal);
    // If this fails, the lease lapses.
    await run(release(lease)).catch(() => {});
  };
}

async function keepTrying(ms: number, attempt: () => Promise<boolean>): Promise<void> {
  const deadline = performance.now() + ms;
  for (let tries = 0; !(await attempt()); tries++) {
    if (performance.now() >= deadline) throw heldTooLong();
    await sleep(2 + Math.random() * Math.min(4 * 2 ** tries, 100));
  }
}

/** SQL that terminates the lock's holder if it has been idle for `silenceMs`. Only our own user's sessions qualify. */
function endSilentHolder(key: string, silenceMs: number): string {
  return `SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = ${key}
      AND database = datid AND datname = current_database() AND usename = session_user
      AND state = 'idle' AND state_change < clock_timestamp() - interval '${silenceMs} ms'`;
}
