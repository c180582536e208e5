// Loaded into each process before the product, to kill it at a chosen step. A step is anything that another process
// can see: a change to a file, a commit to SQLite, or a write to a socket or pipe. A timer could not choose, since a
// save takes a millisecond or two, and a new process spends far longer on loading code.
const fs = require("node:fs");
const { Socket } = require("node:net");
const Database = require("libsql");

let order;

function step(name) {
  if (!order || (order.skipsLocks && name.includes(".lock")) || --order.steps > 0) return;
  const { by } = order;
  order = undefined;
  process.send(name);
  if (by === "itself") process.kill(process.pid, "SIGKILL");
}

function countCalls(owner, method, nameOf) {
  const original = owner[method];
  owner[method] = function (...args) {
    const name = nameOf(...args);
    if (name) step(name);
    return original.apply(this, args);
  };
}

for (const method of ["writeFileSync", "linkSync", "renameSync", "rmSync", "unlinkSync", "fsyncSync"])
  countCalls(fs, method, (path) => `${method} ${String(path).split("/").at(-1)}`);
for (const method of ["_write", "_writev"]) countCalls(Socket.prototype, method, () => "a write to a socket");
countCalls(Database.prototype, "exec", (sql) => sql === "COMMIT" && "a commit");

process.on("message", (message) => {
  order = message;
});
process.on("disconnect", () => process.exit(1));
process.channel.unref();
