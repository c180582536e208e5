import * as z from "zod";
import { type BlockChange, isEmpty } from "../src/document/changes.js";
import { compare } from "../src/document/compare.js";
import { CoscribeError } from "../src/document/errors.js";
import { sameContent } from "../src/document/model.js";
import { type Command, defineCommand, type PrepareContext } from "../src/plan/command.js";
import { restore } from "../src/plan/merge/restore.js";
import type { Version, VersionHistory } from "../src/plan/version-history.js";
import { diffPage } from "../src/read/diff-page.js";
import { readArgs } from "../src/read/read-args.js";
import { readView } from "../src/read/view.js";

const MINUTE_MS = 60_000;
const SUMMARIES = { rows: 20, characters: 8000, length: 200 };
const EXAMPLE = "3fa9c1.4.9b20de";

const version = z.string().min(1).max(200);
const limit = z.number().int().min(1).max(1000).optional();
const prepare = (_args: unknown, context: PrepareContext): Promise<VersionHistory> => context.versions();

/** The last version of each span of the clock, with everyone who wrote in that span. */
function grouped(versions: Version[], minutes: number): Version[] {
  const spanOf = ({ time }: Version): number => Math.floor(time / (minutes * MINUTE_MS));
  const groups: Version[] = [];
  for (const one of versions) {
    const group = groups.at(-1);
    if (!group || spanOf(group) !== spanOf(one)) groups.push({ ...one, actors: [...one.actors] });
    else group.actors.push(...one.actors.filter(({ id }) => !group.actors.some((known) => known.id === id)));
  }
  return groups;
}

const versions = defineCommand({
  name: "history.versions",
  summary: "List the saved versions, newest first, with who wrote each.",
  guidance: "group keeps the last version of each 1, 15 or 60 minutes. A room is saved within seconds of an edit.",
  args: z.object({
    group: z.literal([1, 15, 60]).optional(),
    limit: limit.describe("Default 50"),
    cursor: version.optional().describe("The last result's next"),
  }),
  result: "{versions: [{version, savedAt, actors}], next?, older?}",
  example: { group: 15 },
  readOnly: true,
  alone: true,
  needsVersions: true,
  prepare,
  run(_draft, { group, limit: most = 50, cursor }, history) {
    const { versions: all, older } = history.list();
    const start = cursor === undefined ? 0 : all.findIndex((one) => one.version === cursor);
    if (start < 0)
      throw new CoscribeError("VERSION_NOT_FOUND", "The cursor is no listed version.", { path: "/cursor" });
    const listed = group ? grouped(all.slice(start), group) : all.slice(start);
    const next = listed[most]?.version;
    return {
      versions: listed
        .slice(0, most)
        .map((one) => ({ version: one.version, savedAt: new Date(one.time).toISOString(), actors: one.actors })),
      ...(next ? { next } : older && { older }),
    };
  },
});

const read = defineCommand({
  name: "history.read",
  summary: "Read the document as it was at a version. Takes the arguments of doc.read.",
  args: z.object({ version, ...readArgs.shape }),
  result: "{revision, page?, blocks | markdown | headings, next?, budget}",
  example: { version: EXAMPLE, format: "markdown" },
  readOnly: true,
  alone: true,
  needsVersions: true,
  prepare,
  run: ({ catalog, author }, { version: revision, ...args }, history) =>
    readView({ doc: history.read(revision, "/version"), catalog, revision, authorId: author?.id }, args),
});

/** A cursor names the revision that its diff ends at, since a later edit would shift the rows and hide some. */
function placeIn(cursor: string, end: string): string {
  const [, revision, place] = /^(.+)\+(.+)$/.exec(cursor) ?? [];
  if (!place) throw new CoscribeError("INVALID_ARGS", "The cursor is not a result's next.", { path: "/cursor" });
  if (revision === end) return place;
  throw new CoscribeError("STALE", `The cursor is for the changes up to ${revision}, and these end at ${end}.`, {
    path: "/cursor",
    hint: "Start again without it. With `to`, later edits do not matter.",
  });
}

const changes = defineCommand({
  name: "history.changes",
  summary: "Name the blocks that differ between two versions, or between one and the document now.",
  args: z.object({
    from: version,
    to: version.optional(),
    limit: limit.describe("Ids in each list, default 50"),
    cursor: version.optional().describe("The last result's next, for more summaries"),
  }),
  result: "{added, removed, changed, moved, moreAdded?, …, page?, summaries, moreSummaries?, next?}",
  example: { from: EXAMPLE },
  readOnly: true,
  alone: true,
  needsVersions: true,
  prepare,
  run(draft, { from, to, limit: most = 50, cursor }, history) {
    const end = to ?? draft.revision;
    const place = cursor && placeIn(cursor, end);
    const old = history.read(from, "/from");
    const changes =
      to === undefined ? compare(history.comparable(old), draft.base) : compare(old, history.read(to, "/to"));
    const { blocks, page } = changes;
    const list = (name: string, more: string, test: (change: BlockChange) => unknown): object => {
      const ids = blocks.filter(test).map(({ id }) => id);
      return { [name]: ids.slice(0, most), ...(ids.length > most && { [more]: ids.length - most }) };
    };
    const { changes: summaries, moreChanges, next } = diffPage(changes, draft.catalog, SUMMARIES, place);
    return {
      ...list("added", "moreAdded", ({ before }) => !before),
      ...list("removed", "moreRemoved", ({ after }) => !after),
      ...list(
        "changed",
        "moreChanged",
        ({ before, after }) => before && after && !sameContent(before.block, after.block),
      ),
      ...list("moved", "moreMoved", ({ moved }) => moved),
      ...(page.length > 0 && { page: page.map(({ key }) => key) }),
      summaries,
      ...(next && { moreSummaries: moreChanges, next: `${end}+${next}` }),
    };
  },
});

const restoreVersion = defineCommand({
  name: "history.restore",
  summary: "Make the document what it was at a version, as one batch that history.undo takes back.",
  guidance: "This removes everyone's later edits; history.undo takes back only yours. Comments stay.",
  args: z.object({ version }),
  result: "{version, previous?}",
  example: { version: EXAMPLE },
  alone: true,
  unbudgeted: true,
  needsVersions: true,
  prepare,
  run(draft, args, history) {
    const wanted = history.read(args.version, "/version");
    restore(draft, history.comparable(wanted), wanted);
    // A room may hold edits that no version has yet.
    const saved =
      draft.revision === history.latest ||
      isEmpty(compare(history.comparable(history.read(history.latest, "")), draft.base));
    return { version: args.version, ...(saved && { previous: history.latest }) };
  },
});

export const versionCommands: Command[] = [versions, read, changes, restoreVersion];
