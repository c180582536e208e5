import fc from "fast-check";

const bits = [..."ab1 \n\t*_`~[]()<>\\&#!$|\"'-:.語。😀\u00a0", "{#", ":::", "<u>", "&amp;", "http://a.b", "](", "  "];

/** Short texts, thick with what Markdown gives a meaning to. */
export const awkwardText = (...more: string[]) =>
  fc.array(fc.constantFrom(...bits, ...more), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(""));
