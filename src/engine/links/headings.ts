import type { Warning } from "../../document/errors.js";
import { type Block, walk } from "../../document/model.js";
import { isRich, plainText } from "../../document/rich/text.js";
import { Draft } from "../../plan/draft.js";
import type { Plan } from "../../plan/plan.js";
import type { BatchRequest, Executed } from "../../request/open-document.js";
import type { Allowed } from "../../store/listing.js";
import type { Source } from "../../store/source.js";
import { type Store, StoredFile } from "../../store/stored-file.js";
import { anchorOf, leadsTo, wikiFits } from "./addresses.js";
import { rewriteLinks } from "./rewrite.js";

const LISTED = 10;

/** The anchors that each document's text seems to name, so that only a changed document is read again. */
const named = new WeakMap<Source, Map<string, { stamp: string; anchors: Set<string> }>>();

export function linksLeft(opening: string, places: string[]): Warning {
  const more = places.length > LISTED ? `, and ${places.length - LISTED} more` : "";
  return {
    code: "LINKS_LEFT",
    message: `${opening}: ${places.slice(0, LISTED).join(", ")}${more}.`,
    count: places.length,
  };
}

/** Runs a batch, and warns of the links to any Markdown heading that it renames or removes. */
export async function warningOfLostAnchors(
  store: Store,
  allowed: Allowed | undefined,
  request: BatchRequest,
  run: (request: BatchRequest) => Promise<Executed>,
): Promise<Executed> {
  const { documentId } = request;
  let [lost, own]: [Set<string>, string[]] = [new Set(), []];
  const onChecked = (plan: Plan): void => {
    lost = lostAnchors(plan);
    own = lost.size > 0 ? linksTo(new Draft(plan.draft, plan.draft.catalog), documentId, documentId, lost) : [];
  };
  const result = await run({ ...request, onChecked });
  if (lost.size === 0 || request.rehearsal) return result;
  // The batch is saved, so failing to look through the other documents must not fail the call.
  const places = [...own, ...(await linksElsewhere(store, allowed, documentId, lost).catch(() => []))];
  if (places.length === 0) return result;
  const warning = linksLeft("These links lead to a heading that is now renamed or gone", places);
  return { ...result, warnings: [...(result.warnings ?? []), warning] };
}

function anchorsOf(block: Block | undefined): string[] {
  const { text, anchor } = block?.type === "header" ? block.data : {};
  return [...(isRich(text) ? [plainText(text)] : []), ...(typeof anchor === "string" ? [anchor] : [])].map(anchorOf);
}

/** In the other dialects a link names a heading by its block id, which does not depend on its text. */
function lostAnchors({ draft, changes }: Plan): Set<string> {
  if (!draft.rules.isMarkdown) return new Set();
  const lost = new Set(
    changes.blocks.flatMap(({ before, after }) =>
      anchorsOf(before?.block).filter((anchor) => !anchorsOf(after?.block).includes(anchor)),
    ),
  );
  if (lost.size > 0) for (const [block] of walk(draft)) for (const anchor of anchorsOf(block)) lost.delete(anchor);
  return lost;
}

/** The links in `draft`, the document `within`, to one of `anchors` in the document `id`. */
function linksTo(draft: Draft, within: string, id: string, anchors: Set<string>): string[] {
  const found = new Set<string>();
  const note = (link: string, fits: (path: string) => boolean): string => {
    const [path = "", ...fragments] = link.split("#");
    if (fragments.some((fragment) => anchors.has(anchorOf(fragment))) && fits(path)) found.add(`${within} (${link})`);
    return link;
  };
  rewriteLinks(draft, {
    address: (href) => note(href, () => leadsTo(href, within, id)),
    wiki: (target) => note(target, (name) => (name ? wikiFits(name, within, id) : within === id)),
    page: (pageId) => pageId,
  });
  return [...found];
}

/** Looks only where a source can tell cheaply which documents have changed. */
async function linksElsewhere(
  store: Store,
  allowed: Allowed | undefined,
  id: string,
  anchors: Set<string>,
): Promise<string[]> {
  const { source } = store;
  const [known, now] = [named.get(source), new Map<string, { stamp: string; anchors: Set<string> }>()];
  const places: string[] = [];
  for (const { id: other, stamp, problem } of (await source.stamps?.()) ?? []) {
    if (problem || other === id) continue;
    const cached = known?.get(other);
    const seen = stamp && cached?.stamp === stamp ? cached : { stamp, anchors: await anchorsNamedIn(source, other) };
    now.set(other, seen);
    if (![...anchors].some((anchor) => seen.anchors.has(anchor)) || (allowed && !(await allowed(other)))) continue;
    const loaded = await new StoredFile(store, other).refresh(false).catch(() => undefined);
    if (loaded) places.push(...linksTo(new Draft(loaded.doc, loaded.doc.catalog), other, id, anchors));
  }
  named.set(source, now);
  return places;
}

async function anchorsNamedIn(source: Source, id: string): Promise<Set<string>> {
  const text = (await source.load(id).catch(() => null))?.bytes.toString() ?? "";
  const fragments = text.matchAll(/(?<=[^\s#])#(?=([^\s)>"'#]{1,200}))(?=([^\n\]|#]{1,200}))/g);
  return new Set([...fragments].flatMap(([, ofAddress = "", ofWiki = ""]) => [ofAddress, ofWiki].map(anchorOf)));
}
