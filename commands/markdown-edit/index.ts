import { CoscribeError } from "../../src/document/errors.js";
import { unixLines } from "../../src/document/rich/accept.js";
import { nearestText, type Span } from "../../src/document/rich/find.js";
import { taggedIds } from "../../src/markdown/block-tags.js";
import { pieces } from "../../src/markdown/view.js";
import { refuseOmissions } from "../../src/markdown/write-back/omissions.js";
import {
  chooseStretches,
  findStretches,
  firstWhere,
  type Stretch,
  tagsOf,
} from "../../src/markdown/write-back/stretch.js";
import { STEPS } from "../../src/plan/budget.js";
import type { Draft } from "../../src/plan/draft.js";
import { scopeIds } from "../../src/read/scope.js";
import { blaming, writeBack } from "../markdown-replace/index.js";
import { Losses } from "../markdown-replace/losses.js";
import { type Input, matchScope, readTagged } from "../markdown-replace/match.js";
import { beyondMarkdown, flatten } from "../markdown-replace/parts.js";
import { editSource } from "../markdown-source/index.js";
import { withoutTags } from "../markdown-source/rewrite.js";
import { splice } from "./splice.js";
import { widened, windowsToSearch } from "./windows.js";

export interface EditArgs {
  find: string;
  with: string;
  section?: string;
  all?: boolean;
}

/** The Markdown of the windows that were searched, one after the other. */
interface Searched {
  view: string;
  /** Where each piece starts in `view`, and the index of its first block in the scope. */
  starts: { offset: number; index: number }[];
  found: Stretch[];
}

/** Replaces a stretch of the Markdown view, and writes back the blocks around it. */
export function editMarkdown(draft: Draft, { section, all = false, ...args }: EditArgs): object {
  const [find, replacement] = [unixLines(args.find), unixLines(args.with)];
  if (draft.rules.isMarkdown) return { count: editFile(draft, { find, with: replacement, section, all }) };
  const ids = [...scopeIds(draft, { section })];
  const { view, starts, found } = search(draft, ids, find);
  const stretches = chooseStretches(found, find, all, () =>
    nearestLine(Array.from(pieces(draft, draft.catalog, ids), ({ text }) => text).join(""), find),
  );
  draft.budget?.checkRoom(stretches.length * (replacement.length - find.length));

  const pieceAt = (offset: number): number =>
    starts[firstWhere(starts, (piece) => piece.offset > offset) - 1]?.index ?? 0;
  const offsetOf = (index: number): number =>
    starts[firstWhere(starts, (piece) => piece.index >= index)]?.offset ?? view.length;
  const touched = stretches.map(({ start, end }) => ({ start: pieceAt(start), end: pieceAt(end - 1) + 1 }));
  const losses = new Losses(draft);
  for (const window of widened(draft, ids, touched, 1)) {
    const [from, to] = [offsetOf(window.start), offsetOf(window.end)];
    const [first, last] = [from, to].map((offset) => firstWhere(stretches, ({ start }) => start >= offset));
    const own = stretches.slice(first, last).map(({ start, end }) => ({ start: start - from, end: end - from }));
    const scope = ids.slice(window.start, window.end);
    blaming("/with", () => {
      const input = editedInput(draft, view.slice(from, to), own, find, replacement);
      refuseKept(draft, writeBack(draft, matchScope(draft, scope, input), null, losses));
    });
  }
  losses.report();
  return { count: stretches.length };
}

/** The same for a document that is Markdown itself. Returns the number of stretches. */
function editFile(draft: Draft, { section, all = false, ...args }: EditArgs): number {
  const find = withoutTags(draft, args.find).text;
  let count = 0;
  const replaced = editSource(draft, { section }, (source) => {
    const found = findStretches(source, find, () => false);
    const stretches = chooseStretches(found, find, all, () => nearestLine(source, find));
    refuseOmissions(find, args.with);
    count = stretches.length;
    draft.budget?.checkRoom(count * (args.with.length - find.length));
    return stretches.map(({ start, end }) => ({ start, end, text: args.with }));
  });
  const losses = new Losses(draft);
  losses.count(...replaced);
  losses.report();
  return count;
}

function search(draft: Draft, ids: string[], find: string): Searched {
  const searched: Searched = { view: "", starts: [], found: [] };
  const indexes = new Map<string, number>();
  for (const { start, end } of windowsToSearch(draft, ids, find)) {
    const offset = searched.view.length;
    let text = "";
    for (let index = start; index < end; index++) indexes.set(ids[index] ?? "", index);
    for (const piece of pieces(draft, draft.catalog, ids.slice(start, end))) {
      searched.starts.push({ offset: offset + text.length, index: indexes.get(piece.id) ?? 0 });
      text += piece.text;
    }
    draft.budget?.scan(text, STEPS.compared);
    for (const stretch of findStretches(text, find, (id) => draft.get(id) !== undefined))
      searched.found.push({ ...stretch, start: stretch.start + offset, end: stretch.end + offset });
    searched.view += text;
  }
  return searched;
}

/** The text that is most like the first line of `find`, among the lines that share a word with it. */
function nearestLine(view: string, find: string): string | undefined {
  const [line = ""] = find.trim().split("\n");
  const words = line.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  const rated = view
    .split("\n")
    .map((text) => ({ text, shared: words.slice(0, 20).filter((word) => text.toLowerCase().includes(word)).length }));
  const likely = rated.filter(({ shared }) => shared > 0).sort((a, b) => b.shared - a.shared);
  const [best] = likely;
  if (best && best.text.length <= 300) return best.text;
  return nearestText(
    line,
    likely.map(({ text }) => text),
  );
}

/** Parses a window's Markdown with its stretches replaced. */
function editedInput(draft: Draft, view: string, stretches: Span[], find: string, replacement: string): Input {
  const tags = tagsOf(view, (id) => draft.get(id) !== undefined);
  const parsedIds = ({ edited }: Input): Set<string> => new Set(flatten(edited).flatMap((node) => node.tags ?? []));
  const attempt = (dropped: string[]): [Input, string[]] => {
    const markdown = splice(view, tags, stretches, { find, with: replacement, dropped: new Set(dropped) });
    refuseOmissions(view, markdown);
    // Tags that were only carried over do not keep apart the lines that the edit joins.
    const input = readTagged(draft, markdown, taggedIds(replacement).length === 0);
    const [parsed, written] = [parsedIds(input), new Set(taggedIds(markdown))];
    return [input, tags.map(({ id }) => id).filter((id) => written.has(id) && !parsed.has(id))];
  };
  const [input, asText] = attempt([]);
  if (asText.length === 0) return input;
  // A tag that was carried into a code block or a table would be stored as text, so try again without it.
  const [second, swallowed] = attempt(asText);
  const before = parsedIds(readTagged(draft, view));
  // A code block may have had the same characters as its own text.
  const isOnlyTag = (id: string): boolean =>
    before.has(id) && taggedIds(view).filter((each) => each === id).length === 1;
  const blockId = swallowed.find(isOnlyTag);
  if (blockId === undefined) return second;
  throw new CoscribeError("INVALID_ARGS", `The new text would swallow block "${blockId}", so nothing was applied.`, {
    hint: "Close each code fence, and leave a blank line after a table.",
  });
}

/** Refuses an edit that deletes a block which Markdown cannot express. One that shows no text was not meant. */
function refuseKept(draft: Draft, keptIds: string[]): void {
  for (const id of keptIds) {
    const [piece] = pieces(draft, draft.catalog, [id]);
    if (/^\s*\{#[^{}]*\}\s*$/.test(piece?.text ?? "")) continue;
    const block = draft.block(id);
    const use = draft.catalog.of(block) ? "block.delete or block.convert" : "block.delete";
    throw beyondMarkdown(id, `whether there is a block of type ${block.type}`, use);
  }
}
