import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { stretches } from "../src/document/rich/diff.js";
import type { ChangeSummary } from "../src/read/summary.js";
import type { Diff } from "./use-diff.js";

const VERBS = { added: "Added", removed: "Removed", changed: "Changed", moved: "Moved" };
const NOUNS = new Map([
  ["header", "heading"],
  ["list", "list item"],
]);

type Reveal = (blockId: string) => void;

export function Changes({ diff, reveal }: { diff: Diff; reveal: Reveal }): JSX.Element {
  const { rows, left, loading, error, showMore } = diff;
  return (
    <>
      <ul class="changes">
        {rows.map((row) => (
          <Change key={`${row.blockId} ${row.type} ${row.part}`} change={row} reveal={reveal} />
        ))}
        {left > 0 && (
          <li>
            <button type="button" class="link" aria-busy={loading} onClick={showMore}>
              Show more ({left.toLocaleString("en")} left)
            </button>
          </li>
        )}
      </ul>
      {error !== undefined && (
        <p class="problem" role="alert">
          The rest cannot be shown. {error}
        </p>
      )}
    </>
  );
}

function Change({ change: summary, reveal }: { change: ChangeSummary; reveal: Reveal }): JSX.Element {
  const { blockId, type, change, before = "", after = "", also = [], details, part, parts } = summary;
  const name = `${VERBS[change]} ${NOUNS.get(type) ?? type.replace(/[_-]/g, " ")}`;
  const what = [part ? `${name}, part ${part} of ${parts}` : name, ...also].join(" · ");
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
      {details && (
        <ul class="details">
          {details.map((detail, index) => (
            <li key={index}>{detail}</li>
          ))}
        </ul>
      )}
    </li>
  );
}

function wordDiff(from: string, to: string): (JSX.Element | string)[] {
  return stretches(from, to).flatMap(({ before, after }): (JSX.Element | string)[] =>
    before === after ? [before] : [before && <del>{before}</del>, after && <ins>{after}</ins>],
  );
}
