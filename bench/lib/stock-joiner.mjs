// Joins one room to warm up, then another, and prints the milliseconds and heap that the second took.
import { once } from "node:events";
import { joinAsPerson } from "./rooms.mjs";

const [syncUrl, warmUp, room] = process.argv.slice(2);
const heap = () => {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
};
await joinAsPerson(syncUrl, warmUp);
const before = heap();
const start = performance.now();
const { ydoc } = await joinAsPerson(syncUrl, room);
const time = performance.now() - start;
console.log(JSON.stringify({ time, heap: heap() - before, blocks: ydoc.getMap("blocks").size }));
await once(process.stdin.resume(), "end");
