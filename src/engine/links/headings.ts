import type { BlockState } from "../../document/changes.js";
import type { Warning } from "../../document/errors.js";
import { Draft } from "../../plan/draft.js";
import type { Plan } from "../../plan/plan.js";
import type { BatchRequest } from "../../request/open-document.js";
import type { Allowed } from "../../store/listing.js";
import type { Source } from "../../store/source.js";
import { type Store, StoredFile } from "../../store/stored-file.js";
import { anchorOf, leadsTo, wikiFits } from "./addresses.js";
import { headingAnchors } from "./anchors.js";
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

/** By document id, the anchors of the Markdown headings that were renamed, renumbered or removed. */
type LostAnchors = Map<string, Set<string>>;

/** Collects what the batches of one call do to headings, and then warns of the links that no longer lead to them. */
export class HeadingWatch {
  readonly #lost: LostAnchors = new Map();
  /** Documents as planned. What is stored may be older, as after a dry run or in a room. */
  readonly #planned = new Map<string, Draft>();

  /** With `keepsPlan`, the document's own links are judged as planned. That holds it in memory until the call ends. */
  watching(request: BatchRequest, keepsPlan: boolean): BatchRequest {
    const onChecked = (plan: Plan): void => {
      noteLostAnchors(this.#lost, request.documentId, plan);
      if (keepsPlan) this.#planned.set(request.documentId, plan.draft);
    };
    return { ...request, onChecked };
  }

  async warnings(store: Store, allowed: Allowed | undefined): Promise<Warning[]> {
    const lost = this.#lost;
    if (lost.size === 0) return [];
    const places = [
      ...[...this.#planned].flatMap(([id, draft]) => linksTo(new Draft(draft, draft.catalog), id, lost)),
      // The batch is saved, so failing to look through the other documents must not fail the call.
      ...(await linksElsewhere(store, allowed, lost, this.#planned).catch(() => [])),
    ];
    return places.length > 0 ? [linksLeft("These links no longer lead to their heading", places)] : [];
  }
}

export function withWarnings<T extends { warnings?: Warning[] }>(result: T, warnings: Warning[]): T {
  return warnings.length > 0 ? { ...result, warnings: [...(result.warnings ?? []), ...warnings] } : result;
}

/** In the other dialects a link names a heading by its block id, which does not depend on its text. */
function noteLostAnchors(all: LostAnchors, id: string, { draft, changes }: Plan): void {
  const isHeading = (side: BlockState | null): boolean => side?.block.type === "header";
  if (!draft.rules.isMarkdown || !changes.blocks.some(({ before, after }) => isHeading(before) || isHeading(after)))
    return;
  const [before, after] = [headingAnchors(draft.base), headingAnchors(draft)];
  const [old, now] = [new Set(before.values()), new Set(after.values())];
  const lost = new Set<string>();
  for (const [anchor, was] of before) {
    const is = after.get(anchor);
    // A heading that is replaced by a new one with the same anchor still serves its links.
    if (is === undefined || (is !== was && (old.has(is) || now.has(was)))) lost.add(anchor);
  }
  if (lost.size > 0) all.set(id, lost);
  else all.delete(id);
}

/** The links in `draft`, the document `within`, to a lost anchor. */
function linksTo(draft: Draft, within: string, lost: LostAnchors): string[] {
  const found = new Set<string>();
  const note = (link: string, fits: (path: string, id: string) => boolean): string => {
    const [path = "", ...fragments] = link.split("#");
    for (const anchor of fragments.map(anchorOf))
      for (const [id, anchors] of lost) if (anchors.has(anchor) && fits(path, id)) found.add(`${within} (${link})`);
    return link;
  };
  rewriteLinks(draft, {
    address: (href) => note(href, (_, id) => leadsTo(href, within, id)),
    wiki: (target) => note(target, (name, id) => (name ? wikiFits(name, within, id) : within === id)),
    page: (pageId) => pageId,
  });
  return [...found];
}

/** Looks only where a source can tell cheaply which documents have changed. */
async function linksElsewhere(
  store: Store,
  allowed: Allowed | undefined,
  lost: LostAnchors,
  skipped: Map<string, unknown>,
): Promise<string[]> {
  const { source } = store;
  const [known, now] = [named.get(source), new Map<string, { stamp: string; anchors: Set<string> }>()];
  const anchors = new Set([...lost.values()].flatMap((one) => [...one]));
  const places: string[] = [];
  for (const { id, stamp, problem } of (await source.stamps?.()) ?? []) {
    if (problem || skipped.has(id)) continue;
    const cached = known?.get(id);
    const seen = stamp && cached?.stamp === stamp ? cached : { stamp, anchors: await anchorsNamedIn(source, id) };
    now.set(id, seen);
    if (![...seen.anchors].some((anchor) => anchors.has(anchor)) || (allowed && !(await allowed(id)))) continue;
    const loaded = await new StoredFile(store, id).refresh(false).catch(() => undefined);
    if (loaded) places.push(...linksTo(new Draft(loaded.doc, loaded.doc.catalog), id, lost));
  }
  named.set(source, now);
  return places;
}

async function anchorsNamedIn(source: Source, id: string): Promise<Set<string>> {
  const text = (await source.load(id).catch(() => null))?.bytes.toString() ?? "";
  const fragments = text.matchAll(/(?<=[^\s#])#(?=([^\s)>"'#]{1,200}))(?=([^\n\]|#]{1,200}))/g);
  return new Set([...fragments].flatMap(([, ofAddress = "", ofWiki = ""]) => [ofAddress, ofWiki].map(anchorOf)));
}
