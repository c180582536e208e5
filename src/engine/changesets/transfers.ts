import type { Catalog } from "../../document/catalog.js";
import { CoscribeError } from "../../document/errors.js";
import type { JsonObject } from "../../document/json.js";
import { scan } from "../../markdown/source/scan.js";
import { fileText } from "../../markdown/source/spelling.js";
import type { Step } from "../../plan/batch.js";
import type { Command } from "../../plan/command.js";
import type { Arrival, MarkdownParcel, Parcel } from "../../plan/parcel.js";
import { afterCopy, afterCopyOfPart, anchorOf } from "../links/addresses.js";
import { inData, inSpelling } from "../links/rewrite.js";

/**
 * The step as it runs in the document that has the blocks. Its first run leaves its parcel in `parcels`. A move that
 * later finds other content is refused, since it would remove what was never copied.
 */
export function sending(step: Step, parcels: Record<string, Parcel>, key: string): Step {
  const { sends } = step.command;
  if (!sends) return step;
  const run: Command["run"] = (draft, args, prepared) => {
    const { parcel, result } = sends.pack(draft, args, prepared);
    parcels[key] ??= parcel;
    if (!sends.moves || parcels[key].digest === parcel.digest) return result;
    throw new CoscribeError("STALE", "The blocks changed while they were being moved, so they stay where they were.", {
      hint: "Send it again.",
    });
  };
  return { ...step, command: { ...step.command, readOnly: !sends.moves, run } };
}

/** The parcel with its relative addresses rewritten, so that from the document `to` they lead where they did. */
export function readdressed(parcel: Parcel, catalog: Catalog, from: string, to: string): Parcel {
  const { markdown, blocks } = parcel;
  const links = markdown ? afterCopyOfPart(from, to, anchorTest(markdown)) : afterCopy(from, to);
  if (!links) return parcel;
  if (!markdown) {
    const rewritten = blocks.map((block) => ({
      ...block,
      data: inData(block.data, "", links, !catalog.of(block)) as JsonObject,
    }));
    return { ...parcel, blocks: rewritten };
  }
  const text = scan(markdown.text, /\.mdx$/i.test(from))
    .blocks.map(({ spelling }) => fileText({ ...spelling, text: inSpelling(spelling, links) }))
    .join("");
  const spellings = markdown.spellings.map((one) => ({ ...one, text: inSpelling(one, links) }));
  const definitions = markdown.definitions.map((one) => ({
    ...one,
    text: inSpelling({ kind: "raw", text: one.text }, links),
  }));
  return { ...parcel, markdown: { ...markdown, text, spellings, definitions } };
}

/** Tells whether a fragment names a heading, an HTML anchor or an Obsidian block id among some Markdown blocks. */
function anchorTest({ text, anchors }: MarkdownParcel): (fragment: string) => boolean {
  const marked = text.matchAll(/(?:\b(?:id|name)=["']?|\{:?\s*#|\s\^)([^\s"'>}]+)/g);
  const all = new Set([...anchors, ...Array.from(marked, ([, name = ""]) => anchorOf(name))]);
  return (fragment) => all.has(anchorOf(fragment));
}

/** The step that runs in the document that gets the blocks. */
export function receiving({ command, args: { position } }: Step, arrival: Arrival): Step {
  return { command: command.sends?.receiver ?? command, args: { position, arrival }, ref: undefined };
}

/** Keeps the order, except that each document comes after those that it moves blocks to. */
export function inWritingOrder<T extends { documentId: string; after: Set<string> }>(shares: T[]): T[] {
  const byId = new Map(shares.map((share) => [share.documentId, share]));
  const [begun, ordered] = [new Set<T>(), new Set<T>()];
  const visit = (share: T | undefined): void => {
    if (!share || ordered.has(share)) return;
    if (begun.has(share)) {
      const message = `Blocks would move both out of ${JSON.stringify(share.documentId)} and back into it, so a crash could lose some.`;
      throw new CoscribeError("INVALID_ARGS", message, { hint: "Move each way in a call of its own." });
    }
    begun.add(share);
    for (const id of share.after) visit(byId.get(id));
    ordered.add(share);
  };
  for (const share of shares) visit(share);
  return [...ordered];
}
