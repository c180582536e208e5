import { canonical, equal, isObject, type Json, type JsonObject } from "../../document/json.js";
import { alignLists } from "../../document/merge/align.js";
import { shorten } from "../../document/rich/text.js";
import { givenValues, valueDetails } from "./values.js";

/** An item of an Editor.js list, or a row of its table: one line of the block's plain text. */
export interface Line {
  name: string;
  text: Json;
  /** Whether the plain text is ambiguous about this line: it is empty, or contains a line or cell separator. */
  unclear: boolean;
  values: JsonObject;
}

const USUAL = { level: 1, checked: false };
const NAME_LENGTH = 60;

/** The items of a list whose texts are plain strings, nested ones included. */
export function itemLines(items: Json[]): Line[] {
  const flat = (list: Json[], level: number): Pick<Line, "text" | "values">[] =>
    list.flatMap((item) => {
      if (!isObject(item)) return [{ text: item, values: { level } }];
      const { [item.content === undefined ? "text" : "content"]: text = "", items: inner, meta, ...rest } = item;
      const values = { ...(isObject(meta) ? meta : { meta }), ...rest, level };
      return [{ text, values }, ...flat(Array.isArray(inner) ? inner : [], level + 1)];
    });
  const lines = flat(items, 1).map((line) => ({ ...line, label: canonical(shorten(String(line.text), NAME_LENGTH)) }));
  const counts = new Map<string, number>();
  for (const { label } of lines) counts.set(label, (counts.get(label) ?? 0) + 1);
  const unclear = (text: Json): boolean => typeof text !== "string" || text === "" || text.includes("\n");
  const numbered = lines.some(({ text }) => unclear(text));
  return lines.map(({ text, values, label }, index) => {
    const name =
      numbered || counts.get(label) !== 1 ? `item ${index + 1}${text === "" ? "" : ` (${label})`}` : `item ${label}`;
    return { name, text, unclear: unclear(text), values };
  });
}

/** The rows of a table whose cells are plain strings. */
export function rowLines(rows: Json[]): Line[] {
  const unclear = (cell: Json): boolean => typeof cell !== "string" || /[|\n]/.test(cell);
  return rows.map((text, index) => ({
    name: `row ${index + 1}`,
    text,
    unclear: !Array.isArray(text) || text.some(unclear) || text.join() === "",
    values: {},
  }));
}

/** Describes changes to items' checked state and nesting, and spells out the lines that are `unclear` in plain text. */
export function lineDetails(before: Line[], after: Line[]): string[] {
  const [a = [], b = []] = [before, after].map((lines) => lines.map(({ text }) => [text]));
  const map = alignLists(a, b);
  const origins = new Map(before.map((line, index) => [map[index], line]));
  // One unclear line makes the whole text diff ambiguous, so spell out every changed line.
  const vague = before.length > 0 && after.length > 0 && [...before, ...after].some(({ unclear }) => unclear);
  const alone = ({ name, text, unclear, values }: Line, verb: string): string[] => [
    ...(unclear || vague ? [`${name} ${verb}: ${canonical(text)}`] : []),
    ...givenValues(values, USUAL, `${verb} ${name}: `),
  ];
  return [
    ...before.flatMap((line, index) => (map[index] === -1 ? alone(line, "removed") : [])),
    ...after.flatMap((line, index) => {
      const old = origins.get(index);
      if (!old) return alone(line, "added");
      return [
        ...(vague && !equal(old.text, line.text)
          ? [`${line.name}: ${canonical(old.text)} → ${canonical(line.text)}`]
          : []),
        ...valueDetails(old.values, line.values, `${line.name}: `),
      ];
    }),
  ];
}
