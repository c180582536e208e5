import type { Changes } from "../document/changes.js";
import type { Evidence } from "../document/merge/texts.js";
import type { Block } from "../document/model.js";
import type { Moment } from "../plan/command.js";
import type { State } from "../state/state.js";

/** Rebuilds each changed block as it was before `steps`, which come oldest first. A null step makes that unknown. */
export function evidenceOf(steps: () => (Changes | null)[]): Evidence {
  return {
    earlier(): Map<string, Block | null> | undefined {
      const earlier = new Map<string, Block | null>();
      for (const changes of steps()) {
        if (!changes) return undefined;
        for (const { id, before } of changes.blocks) if (!earlier.has(id)) earlier.set(id, before?.block ?? null);
      }
      return earlier;
    },
  };
}

/**
 * The saved changes since a moment; `[null]` if some have expired. A moment in a room has no `counter`, so its changes
 * start with the first write-back after its `time`.
 */
export async function savedSince(
  state: State,
  documentId: string,
  { counter, time }: Moment,
): Promise<(Changes | null)[]> {
  const counted = typeof counter === "number";
  const entries = await state.entriesFrom(documentId, counted ? counter + 1 : 0);
  const first = counted ? 0 : entries.findIndex((entry) => entry.time >= time);
  const expired = counted && entries[0] !== undefined && entries[0].counter !== counter + 1;
  return expired ? [null] : entries.slice(first < 0 ? entries.length : first).map(({ changes }) => changes);
}
