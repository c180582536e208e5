import type { BlockChange } from "../document/changes.js";
import type { Warning } from "../document/errors.js";
import { ancestors, sameContent } from "../document/model.js";
import { respeltIn } from "../markdown/source/respelt.js";
import { type DiffPage, diffPage } from "../read/diff-page.js";
import { type Row, rowOf } from "../read/rows.js";
import type { Batch } from "./batch.js";
import { sizeOf } from "./budget.js";
import type { TextRange } from "./draft.js";
import type { Plan } from "./plan.js";

const LISTED = 50;
/** With `echo: "ids"`: how many ids of each list are shown, and how much of a dry run's diff. */
const BRIEF = { ids: 10, diff: { rows: 20, characters: 2000, length: 80 } };
/** The most bytes of block data and tunes that one report includes. */
const ECHO_BYTES = 24_000;

/** Cuts each list to `most` ids and counts the rest: `removedIds` gets a `moreRemovedIds`. */
export function capped(lists: Record<string, string[]>, most = LISTED): Record<string, string[] | number> {
  return Object.fromEntries(
    Object.entries(lists).flatMap(([name, ids]): [string, string[] | number][] => {
      const more = `more${name.charAt(0).toUpperCase()}${name.slice(1)}`;
      return ids.length > most
        ? [
            [name, ids.slice(0, most)],
            [more, ids.length - most],
          ]
        : [[name, ids]];
    }),
  );
}

/** What a planned batch tells its caller. */
export interface Report {
  warnings?: Warning[];
  results: object[];
  refs?: Record<string, string>;
  changed?: Record<string, string[] | number>;
  blocks?: Row[];
  moreBlocks?: number;
  lastRange?: TextRange;
  /** In a dry run with `echo: "ids"`: the first of the changes, in words. */
  diff?: Omit<DiffPage, "next">;
}

export function report(plan: Plan, { batch, dryRun }: { batch: Batch; dryRun?: boolean }): Report {
  const { draft, changes, results, refs } = plan;
  const brief = batch.echo === "ids";
  const ids = (test: (change: BlockChange) => unknown): string[] => changes.blocks.filter(test).map(({ id }) => id);
  const lists = Object.entries({
    created: ids(({ before }) => !before),
    updated: [
      ...ids(({ before, after }) => before && after && !sameContent(before.block, after.block)),
      ...respeltIn(changes).map(({ id }) => id),
    ],
    moved: ids(({ moved }) => moved),
    removed: ids(({ after }) => !after),
    page: changes.page.map(({ key }) => key),
  }).filter(([, list]) => list.length > 0);
  return {
    ...(draft.warnings.length > 0 && { warnings: draft.warnings }),
    results,
    ...(Object.keys(refs).length > 0 && { refs }),
    ...(lists.length > 0 && { changed: capped(Object.fromEntries(lists), brief ? BRIEF.ids : LISTED) }),
    ...(!brief && echoedRows(plan)),
    ...(brief && dryRun && lists.length > 0 && { diff: briefDiff(plan) }),
    ...(draft.lastRange && lists.length > 0 && { lastRange: draft.lastRange }),
  };
}

function briefDiff({ draft, changes }: Plan): Report["diff"] {
  const { next: _, ...page } = diffPage(changes, draft.catalog, BRIEF.diff);
  return page;
}

function echoedRows({ draft, changes }: Plan): Pick<Report, "blocks" | "moreBlocks"> {
  const present = changes.blocks.flatMap(({ after }) =>
    after && after.block.type !== "database-comment" ? [after.block] : [],
  );
  let room = ECHO_BYTES;
  const blocks = present.slice(0, LISTED).map((block): Row => {
    const { data, tunes, ...row } = rowOf(draft, draft.catalog, block, ancestors(draft, block.id).length, true);
    // Its strings alone rule out a long list, which would take long to serialise.
    const least = sizeOf([data, tunes], 0, room);
    const size = least > room ? least : Buffer.byteLength(JSON.stringify([data, tunes]));
    if (size > room) return { ...row, dataOmitted: true };
    room -= size;
    return { ...row, data, ...(tunes && { tunes }) };
  });
  return {
    ...(blocks.length > 0 && { blocks }),
    ...(present.length > LISTED && { moreBlocks: present.length - LISTED }),
  };
}
