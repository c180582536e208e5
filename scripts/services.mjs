// Scratch Postgres, PgBouncer and Redis servers on free loopback ports, for tests and benchmarks.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";

function find(program) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = [
    ...(process.env.PATH ?? "").split(delimiter),
    ...versions.map((version) => join(DEBIAN, version, "bin")),
    "/usr/sbin",
  ];
  return folders.map((folder) => join(folder, program)).find(existsSync);
}

export const hasPostgres = Boolean(find("initdb") && find("postgres"));
export const hasPgBouncer = Boolean(find("pgbouncer"));
export const hasRedis = Boolean(find("redis-server"));

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A server that can be stopped and started again on the same port and folder. */
async function service(folder, ready, launch, stopSignal) {
  let [child, exited] = [];
  const start = async () => {
    child = launch();
    exited = once(child, "close");
    let said = "";
    await new Promise((resolve, reject) => {
      const hear = (chunk) => {
        said = (said + chunk).slice(-2000);
        if (ready.test(said)) resolve();
      };
      for (const stream of [child.stdout, child.stderr]) stream.on("data", hear);
      exited.then(() => reject(new Error(`It did not start: ${said}`)), reject);
    });
  };
  const stop = async () => {
    child.kill(stopSignal);
    await exited;
  };
  await start();
  return { start, stop, remove: () => stop().then(() => rmSync(folder, { recursive: true, force: true })) };
}

/** The options with which to start a program in `folder`. Postgres and PgBouncer refuse to run as root. */
function ownerOf(folder) {
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const user = { cwd: folder, ...(process.getuid?.() === 0 && { uid: idOf("-u"), gid: idOf("-g") }) };
  if (user.uid) chownSync(folder, user.uid, user.gid);
  return user;
}

/** `stop` is Postgres's immediate shutdown, after which `start` recovers as from a crash. */
export async function startPostgres() {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "coscribe-postgres-")), await freePort()];
  const user = ownerOf(folder);
  execFileSync(
    find("initdb"),
    ["-D", folder, "-U", "coscribe", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
    user,
  );
  const args = ["-D", folder, "-h", "127.0.0.1", "-p", String(port), "-k", "", "-N", "200"];
  const server = await service(
    folder,
    /ready to accept connections/,
    () => spawn(find("postgres"), args, user),
    "SIGQUIT",
  );
  return { ...server, ...postgresAt(port) };
}

/** A server that `startPostgres` started, perhaps in another process. */
export function postgresAt(port) {
  const urlOf = (name) => `postgres://coscribe@127.0.0.1:${port}/${name}`;
  const made = [];
  /** Makes an empty database and returns its URL. */
  const database = async () => {
    const name = `db${randomBytes(6).toString("hex")}`;
    await query(urlOf("postgres"), `CREATE DATABASE ${name}`);
    made.push(name);
    return urlOf(name);
  };
  const dropDatabases = async () => {
    for (const name of made.splice(0)) await query(urlOf("postgres"), `DROP DATABASE ${name} WITH (FORCE)`);
  };
  return { port, database, dropDatabases };
}

/** A pooler with `size` sessions for each database of a scratch Postgres. `through` turns a database's URL into its own. */
export async function startPgBouncer(postgres, { mode = "transaction", size = 2 } = {}) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "coscribe-pgbouncer-")), await freePort()];
  const lines = [
    "[databases]",
    `* = host=127.0.0.1 port=${postgres.port} user=coscribe`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = any",
    `pool_mode = ${mode}`,
    `default_pool_size = ${size}`,
    "max_client_conn = 200",
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), `${lines.join("\n")}\n`);
  const user = ownerOf(folder);
  const pooler = await service(
    folder,
    /process up/,
    () => spawn(find("pgbouncer"), ["pgbouncer.ini"], user),
    "SIGKILL",
  );
  return { ...pooler, port, through: (url) => url.replace(`:${postgres.port}/`, `:${port}/`) };
}

export async function startRedis() {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "coscribe-redis-")), await freePort()];
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--dir", folder, "--save", ""];
  return {
    ...(await service(folder, /Ready to accept connections/, () => spawn(find("redis-server"), args), "SIGKILL")),
    port,
  };
}

/** One statement on a connection of its own, as another program would run it. Returns the rows. */
export async function query(url, sql, values) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}
