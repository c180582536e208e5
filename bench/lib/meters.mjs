// What processes and connections have used so far. Processes are read from /proc, so this needs Linux.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";

/** The fields of /proc/PID/stat from the third on. */
const statOf = (pid) => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");

export const parentOf = (pid) => Number(statOf(pid)[1]);

/** Milliseconds of processor time, with that of its children, living or dead. */
export function cpuOf(pid) {
  try {
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    const ticks = statOf(pid).slice(11, 15).map(Number);
    return [...ticks.map((tick) => tick * 10), ...children.map(cpuOf)].reduce((sum, ms) => sum + ms);
  } catch {
    // It has just ended.
    return 0;
  }
}

export const residentOf = (pid) => 1024 * /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];

/** For a child that has preloaded heap-probe.mjs. */
export async function heapOf(child) {
  child.kill("SIGUSR2");
  for (;;) {
    const [, bytes] = /heap (\d+)/.exec(await once(child.stderr, "data")) ?? [];
    if (bytes) return Number(bytes);
  }
}

export async function redisInfo(port) {
  const info = await text(connect(port, "127.0.0.1").end("INFO\r\nQUIT\r\n"));
  return (name) => Number(new RegExp(`^${name}:(.+)$`, "m").exec(info)[1]);
}

/** A loopback proxy that counts bytes both ways, and requests as the times that a client speaks after an answer. */
export async function countingProxy(scratch, port) {
  const counts = { bytes: 0, requests: 0 };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    let last;
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on("error", () => {}).on("close", () => to.destroy());
      from.pipe(to);
      from.on("data", ({ length }) => {
        counts.bytes += length;
        if (from === client && last !== client) counts.requests++;
        last = from;
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  scratch.defer(() => server.close());
  return { port: server.address().port, counts };
}

/** A process's peak resident memory in MiB, as Linux reports it. */
export function peakMemory(pid) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}
