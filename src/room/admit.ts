import * as Y from "yjs";

type Struct = Y.Item | Y.GC;

/**
 * Whether an update is well formed and would be integrated whole. Yjs itself applies what it can before it throws,
 * and silently parks whatever lacks a predecessor.
 */
export function canIntegrate(ydoc: Y.Doc, update: Uint8Array): boolean {
  let decoded: ReturnType<typeof Y.decodeUpdate>;
  try {
    decoded = Y.decodeUpdate(update);
  } catch {
    return false;
  }
  const queues = byClient(decoded.structs);
  if (!queues) return false;
  const clocks = new Map<number, number>();
  const clockOf = (client: number): number => clocks.get(client) ?? Y.getState(ydoc.store, client);
  const missing = (id: unknown): id is Y.ID => id instanceof Y.ID && id.clock >= clockOf(id.client);

  // Simulate the integration by advancing `clocks`, taking each struct after those that it refers to.
  for (const queue of queues.values()) {
    const stack: Struct[] = [];
    const waiting = new Set<number>();
    for (let struct = queue.pop(); struct; struct = stack.pop() ?? queue.pop()) {
      const { client, clock } = struct.id;
      if (clock > clockOf(client)) return false;
      const needed = struct instanceof Y.Item && [struct.origin, struct.rightOrigin, struct.parent].find(missing);
      if (needed) {
        const first = waiting.add(client).has(needed.client) ? undefined : queues.get(needed.client)?.pop();
        if (!first) return false;
        stack.push(struct, first);
      } else {
        waiting.delete(client);
        clocks.set(client, Math.max(clockOf(client), clock + struct.length));
      }
    }
  }
  return [...decoded.ds.clients].every(([client, ranges]) =>
    ranges.every(({ clock, len }) => len > 0 && clock + len <= clockOf(client)),
  );
}

/** Each client's structs, last first. Undefined when one is empty, or a client's do not form one run. */
function byClient(structs: (Struct | Y.Skip)[]): Map<number, Struct[]> | undefined {
  const queues = new Map<number, Struct[]>();
  let previous: Y.AbstractStruct | undefined;
  for (const struct of structs) {
    const { client, clock } = struct.id;
    const follows = previous?.id.client === client && previous.id.clock + previous.length === clock;
    if (struct.length === 0 || (!follows && queues.has(client))) return undefined;
    if (!follows) queues.set(client, []);
    if (!(struct instanceof Y.Skip)) queues.get(client)?.push(struct);
    previous = struct;
  }
  for (const queue of queues.values()) queue.reverse();
  return queues;
}
