import { diffWordsWithSpace } from "diff";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ChangeSummary } from "../src/interpreter/summary.js";
import type { Changed } from "./use-activity.js";

const FOLDED = 4;
const VERBS = { added: "Added", removed: "Removed", changed: "Changed", moved: "Moved" };
const NOUNS = new Map([
  ["header", "heading"],
  ["list", "list item"],
]);

type Reveal = (blockId: string) => void;

export function Changes({ changes, moreChanges = 0, reveal }: Omit<Changed, "time"> & { reveal: Reveal }): JSX.Element {
  const [all, setAll] = useState(false);
  const shown = all ? changes : changes.slice(0, FOLDED);
  const hidden = changes.length - shown.length;
  return (
    <ul class="changes">
      {shown.map((change) => (
        <Change key={change.blockId ?? change.type} change={change} reveal={reveal} />
      ))}
      {hidden > 0 ? (
        <li>
          <button type="button" class="link" onClick={(): void => setAll(true)}>
            Show {hidden + moreChanges} more
          </button>
        </li>
      ) : (
        moreChanges > 0 && <li class="what">And {moreChanges} more, too many to show here.</li>
      )}
    </ul>
  );
}

function Change({ change: summary, reveal }: { change: ChangeSummary; reveal: Reveal }): JSX.Element {
  const { blockId, type, change, before = "", after = "", also = [] } = summary;
  const what = [`${VERBS[change]} ${NOUNS.get(type) ?? type.replace(/[_-]/g, " ")}`, ...also].join(" · ");
  const words = useMemo(() => wordDiff(change === "moved" ? after : before, after), [change, before, after]);
  return (
    <li>
      {blockId && change !== "removed" ? (
        <button type="button" class="link what" onClick={(): void => reveal(blockId)}>
          {what}
        </button>
      ) : (
        <span class="what">{what}</span>
      )}
      {(before || after) && (
        <p class="words" dir="auto">
          {words}
        </p>
      )}
    </li>
  );
}

/** Changed words with only a space between them read as one phrase. */
function wordDiff(before: string, after: string): (JSX.Element | string)[] {
  const parts = diffWordsWithSpace(before, after);
  const shown: (JSX.Element | string)[] = [];
  let [removed, added] = ["", ""];
  const flush = (): void => {
    const end = removed.endsWith(" ") && added.endsWith(" ") ? -1 : undefined;
    if (removed.slice(0, end)) shown.push(<del>{removed.slice(0, end)}</del>);
    if (added.slice(0, end)) shown.push(<ins>{added.slice(0, end)}</ins>);
    if (end) shown.push(" ");
    [removed, added] = ["", ""];
  };
  for (const [index, part] of parts.entries()) {
    const joins = part.value === " " && index > 0 && index < parts.length - 1 && !part.added && !part.removed;
    if (part.removed || joins) removed += part.value;
    if (part.added || joins) added += part.value;
    if (part.added || part.removed || joins) continue;
    flush();
    shown.push(part.value);
  }
  flush();
  return shown;
}
