import { createHash } from "node:crypto";
import { withArticle } from "../../src/document/article.js";
import { CoscribeError } from "../../src/document/errors.js";
import { canonical } from "../../src/document/json.js";
import { ancestors, type Block, walk } from "../../src/document/model.js";
import { sectionIds } from "../../src/document/sections.js";
import { headingAnchors } from "../../src/engine/links/anchors.js";
import { idsIn } from "../../src/markdown/source/context.js";
import { isFrontMatter } from "../../src/markdown/source/properties.js";
import { spellingOf } from "../../src/markdown/source/spelling.js";
import { sourceOf } from "../../src/markdown/source/view.js";
import type { Draft } from "../../src/plan/draft.js";
import { withIds } from "../../src/plan/duplicate.js";
import type { Parcel } from "../../src/plan/parcel.js";
import { refusal } from "../../src/plan/place.js";
import { heldBy } from "../../src/plan/toggles.js";
import { requireHeading } from "../../src/read/lookup.js";
import { writtenIn } from "../markdown-source/rewrite.js";
import { deleteWhole, neededOutside } from "../section.js";
import { definitionsFor } from "./definitions.js";

interface Choice {
  ids?: string[];
  section?: string;
}

/** Takes the chosen blocks, with all that they hold, for another document. With `moves` it removes them here. */
export function pack(draft: Draft, choice: Choice, moves: boolean): { parcel: Parcel; result: object } {
  const isWhole = !moves && choice.ids === undefined && choice.section === undefined;
  const chosen = (isWhole ? bodyIds(draft) : chosenIds(draft, choice)).map((id) => draft.block(id));
  // A file's definitions often end its last section. Of those that stay, only the lines that it uses go along.
  const staying = new Set(draft.rules.isMarkdown && choice.section !== undefined ? neededOutside(draft, chosen) : []);
  const rootIds = chosen.flatMap((block) => (staying.has(block) ? [] : block.id));
  const written = draft.rules.isMarkdown ? writtenIn(draft, () => rootIds) : undefined;
  const roots = rootIds.flatMap((id) => draft.get(id) ?? []);
  const blocks = roots
    .flatMap((root) => [{ ...root, parent: null }, ...Array.from(walk(draft, root.id), ([block]) => block)])
    .filter(({ type }) => moves || type !== "database-comment");
  const ids = new Set(blocks.map(({ id }) => id));
  const markdown = written && {
    text: sourceOf(
      draft,
      roots.map(({ id }) => id),
    ),
    spellings: written.map(({ spelling: { kind, text } }) => ({ kind, text })),
    definitions: definitionsFor(draft, blocks),
    anchors: [...headingAnchors(draft)].flatMap(([anchor, id]) => (ids.has(id) ? anchor : [])),
  };
  const numbered = withIds(blocks, (_, index) => String(index));
  const content = numbered.map(({ type, parent, data, tunes }) => ({ type, parent, data, tunes }));
  const digest = createHash("sha256")
    .update(canonical([content, markdown]))
    .digest("hex");
  const parcel = { dialect: draft.dialect, blocks, digest, markdown };
  return { parcel, result: moves ? deleteWhole(draft, [...roots, ...staying]) : {} };
}

/** All the top-level blocks but a Markdown file's front matter, which has its meaning only in its own file. */
function bodyIds(draft: Draft): string[] {
  const ids = draft.children(null).filter((id, index) => index > 0 || !isFrontMatter(spellingOf(draft.get(id))));
  if (ids.length === 0) throw new CoscribeError("INVALID_ARGS", "The document has no blocks to copy.");
  return ids;
}

/** The outermost of the chosen blocks, in reading order. */
function chosenIds(draft: Draft, { ids, section }: Choice): string[] {
  if ((ids === undefined) === (section === undefined))
    throw new CoscribeError("INVALID_ARGS", "Give either ids or section.", { path: "/ids" });
  const given = ids ?? sectionIds(draft, requireHeading(draft, section ?? "", "/section"));
  const blocks = given.map((id, index) => draft.block(id, `/ids/${index}`));
  const chosen = new Set(blocks.flatMap((block) => [block.id, ...heldBy(draft, block)]));
  const isOutermost = (id: string): boolean =>
    chosen.has(id) && !ancestors(draft, id).some((one) => chosen.has(one.id));
  const outermost = [...idsIn(draft)].filter(isOutermost);
  for (const id of outermost) checkStandsAlone(draft, draft.block(id));
  return outermost;
}

function checkStandsAlone(draft: Draft, block: Block): void {
  if (!draft.catalog.of(block)?.parents && block.type !== "database-comment") return;
  const message = `${withArticle(block.type, "A")} block goes to another document only with the block that holds it, "${block.parent}".`;
  throw refusal("SELF_PLACED_PARENT", message, "/ids");
}
