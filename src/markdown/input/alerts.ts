import type { Token } from "markdown-it";
import type { JsonObject } from "../../document/json.js";

/** The marker that opens an alert, such as `[!NOTE]`. Obsidian lets `+` or `-` follow it. */
export const ALERT = /^\[!(\w+)\](?![([])[+-]? */;

const LOOKS: [names: RegExp, emoji: string, color: string][] = [
  [/^(note|info)$/i, "ℹ️", "blue"],
  [/^(tip|hint)$/i, "💡", "green"],
  [/^important$/i, "❗", "purple"],
  [/^warning$/i, "⚠️", "orange"],
  [/^(caution|danger|error)$/i, "🛑", "red"],
];

/**
 * Takes the marker out of the inline tokens of an alert's first paragraph, and returns the data of its callout. The
 * name of an alert that has no look of its own stays, as its title.
 */
export function takeAlert(inline: Token[]): JsonObject {
  const [first] = inline;
  const [marker = "", name = ""] = ALERT.exec(first?.content ?? "") ?? [];
  const [, emoji, backgroundColor] = LOOKS.find(([names]) => names.test(name)) ?? [];
  const lineEnd = inline.findIndex(({ type }) => type.endsWith("break"));
  const rest = first?.content.slice(marker.length) ?? "";
  const hasTitle = rest !== "" || inline.slice(1, lineEnd < 0 ? undefined : lineEnd).some(isText);
  if (first) first.content = hasTitle || emoji ? rest : name;
  if (lineEnd >= 0 && emoji && !hasTitle) inline.splice(lineEnd, 1);
  else Object.assign(inline[lineEnd] ?? {}, { type: "hardbreak" });
  return emoji ? { emoji, backgroundColor } : {};
}

function isText({ type }: Token): boolean {
  return type !== "block_tag";
}

/** The marker of the alert that gives a callout this emoji and colour, if one does. */
export function alertFor({ emoji, backgroundColor }: JsonObject): string | undefined {
  const [names] = LOOKS.find((look) => look[1] === emoji && look[2] === backgroundColor) ?? [];
  return names && `[!${/[a-z]+/.exec(names.source)?.[0].toUpperCase()}]`;
}
