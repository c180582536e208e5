import type { Format } from "../../document/format.js";
import { plainText, type Rich } from "../../document/rich/text.js";
import { contentOf } from "../../markdown/source/block-read.js";
import { propertiesOf } from "../../markdown/source/properties.js";
import { scan } from "../../markdown/source/scan.js";
import { MarkdownFile, textOf } from "./file.js";

export const markdownFormat: Format = {
  empty: Buffer.alloc(0),
  parse(bytes): ReturnType<Format["parse"]> {
    const text = textOf(bytes);
    return {
      signs: () => "markdown",
      open: (catalog, pins, earlier) =>
        new MarkdownFile(bytes, text, catalog, pins, earlier instanceof MarkdownFile ? earlier.blocks : undefined),
    };
  },
  describe: (bytes) => ({ title: titleOf(textOf(bytes).replace(/^\uFEFF/, "")), evidence: "markdown" }),
};

/** The title is nearly always near the top, so a long file is read whole only if its beginning has none. */
const BEGINNING = 4000;

function titleOf(text: string): string | null {
  const cut = text.indexOf("\n\n", BEGINNING);
  const first = scan(cut < 0 || /^(---|\+\+\+)/.test(text) ? text : text.slice(0, cut), false).blocks;
  const title = Object.entries(propertiesOf(first[0]?.spelling) ?? {}).find(
    ([key]) => key.toLowerCase() === "title",
  )?.[1];
  if (title !== undefined && typeof title !== "object" && title !== "") return String(title);
  const isHeading = ({ spelling }: (typeof first)[number]): boolean => spelling.kind === "heading";
  const heading = first.find(isHeading) ?? (cut < 0 ? undefined : scan(text, false).blocks.find(isHeading));
  const words =
    heading && (contentOf(heading.spelling).data.text as Rich).filter(({ embed, marks }) => !embed && !marks?.markup);
  return plainText(words ?? []).trim() || null;
}
