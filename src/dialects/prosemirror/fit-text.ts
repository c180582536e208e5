import { withArticle } from "../../document/article.js";
import type { Warn } from "../../document/errors.js";
import { canonical } from "../../document/json.js";
import { defaultLink } from "../../document/rich/accept.js";
import { FOREIGN } from "../../document/rich/foreign-marks.js";
import { type Marks, type Rich, type Segment, tidy } from "../../document/rich/text.js";
import { buildMarks, LITERAL } from "../../prosemirror/inline.js";
import type { EditorSchema } from "../../prosemirror/schema.js";
import { shownBy } from "../convert/html-embeds.js";
import { hasMark, schemaAdvice } from "./catalog.js";

/**
 * A text without the marks that the editor would refuse in a node of the type `holder`, and with pictures as nodes. Runs
 * that are marked as some run of `old` is stay as they are.
 */
export function fitText(schema: EditorSchema, holder: string, text: Rich, old: Rich, warn: Warn): Rich {
  const known = new Map(old.map(({ marks }) => [canonical(marks), marks]));
  return tidy(
    text
      .flatMap((segment) => withoutHtml(schema, segment, warn))
      .map((segment) => {
        const look = canonical(segment.marks);
        if (!known.has(look)) known.set(look, fitMarks(schema, holder, segment.marks ?? {}, warn));
        return { ...segment, marks: known.get(look) };
      }),
  );
}

/** Validation lets through no HTML but a picture. */
function withoutHtml(schema: EditorSchema, segment: Segment, warn: Warn): Rich {
  const { embed, marks } = segment;
  if (embed?.html === undefined) return [segment];
  return shownBy(embed.html).map((part): Segment => {
    if (typeof part === "string") return { text: part, marks };
    if (schema.vocabulary.nodes.get("image")?.inline) {
      const attrs = { src: part.url, ...(part.alt && { alt: part.alt }), ...(part.title && { title: part.title }) };
      return { embed: { node: { type: "image", attrs } }, marks };
    }
    warn("CORRECTED", "This document's editor has no pictures inside text, so one became a link.");
    return { text: part.alt || part.url, marks: { link: defaultLink(part.url), ...marks } };
  });
}

function fitMarks(schema: EditorSchema, holder: string, given: Marks, warn: Warn): Marks {
  const { nodes, marks: rules } = schema.vocabulary;
  const nameOf = (key: string): string | undefined => buildMarks(schema, { [key]: given[key] })[0]?.type;
  // Where two marks exclude each other, the one that holds more than a look stays.
  const rank = (key: string): number => (key.startsWith(FOREIGN) ? 0 : key === "link" ? 1 : key === "code" ? 2 : 3);
  const kept: Marks = {};
  for (const key of Object.keys(given).sort((a, b) => rank(a) - rank(b))) {
    const name = key === LITERAL ? undefined : nameOf(key);
    const excludes = (a = "", b = ""): boolean => a !== b && !!rules.get(a)?.excludes(b);
    const rival = Object.keys(kept).find((other) => excludes(name, nameOf(other)) || excludes(nameOf(other), name));
    if (name === undefined) kept[key] = given[key];
    else if (!hasMark(schema, key) || nodes.get(holder)?.allowsMark(name) === false) {
      const where = hasMark(schema, key) ? `in ${withArticle(holder)}` : "in this document";
      warn(
        "UNKNOWN_MARK_DROPPED",
        `The mark ${JSON.stringify(key)} is not allowed ${where}, and was dropped. ${schemaAdvice(schema)}`,
      );
    } else if (rival)
      warn("SANITIZED", `The editor allows no ${key} together with ${rival}, so ${key} was dropped there.`);
    else kept[key] = given[key];
  }
  return kept;
}
