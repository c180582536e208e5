import { getAt, isObject, type Json, type JsonObject } from "../document/json.js";
import type { Block } from "../document/model.js";
import { shorten } from "../document/rich/text.js";

const MAX_OPTIONS = 30;

function inOrder(list: Json | undefined): JsonObject[] {
  const items = Array.isArray(list) ? list.filter(isObject) : [];
  return items.toSorted(({ position: a = "" }, { position: b = "" }) =>
    String(a) < String(b) ? -1 : Number(String(a) > String(b)),
  );
}

/** The labels that a database's properties can take, by property name. Undefined if none has any. */
export function optionLabels({ type, data }: Block, most = MAX_OPTIONS): Record<string, string[]> | undefined {
  const properties = type === "database" ? inOrder(data.schema) : [];
  const lists = properties.flatMap((property): [string, string[]][] => {
    const labels = inOrder(getAt(property, ["config", "options"])).map(({ label }) => shorten(String(label), 200));
    const more = labels.length > most ? [`… and ${labels.length - most} more`] : [];
    const isShared = properties.some((other) => other !== property && other.name === property.name);
    const key = String(isShared ? property.id : property.name);
    return labels.length > 0 ? [[key, [...labels.slice(0, most), ...more]]] : [];
  });
  return lists.length > 0 ? Object.fromEntries(lists) : undefined;
}
