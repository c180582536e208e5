import { type Block, type Reader, walk } from "../../document/model.js";
import { isRich, plainText } from "../../document/rich/text.js";
import { anchorOf } from "./addresses.js";

/** The id of the heading that each anchor of a Markdown document leads to. Repeats are numbered as on GitHub. */
export function headingAnchors(doc: Reader): Map<string, string> {
  const anchors = new Map<string, string>();
  const repeats = new Map<string, number>();
  for (const [block] of walk(doc))
    for (const name of namesOf(block)) {
      let anchor = name;
      while (anchors.has(anchor)) {
        repeats.set(name, (repeats.get(name) ?? 0) + 1);
        anchor = `${name}-${repeats.get(name)}`;
      }
      anchors.set(anchor, block.id);
    }
  return anchors;
}

function namesOf({ type, data: { text, anchor } }: Block): Set<string> {
  if (type !== "header") return new Set();
  return new Set([isRich(text) ? plainText(text) : [], typeof anchor === "string" ? anchor : []].flat().map(anchorOf));
}
