import type { Changes } from "../../document/changes.js";
import { fileText, type Kind, ownText, spellingOf } from "./spelling.js";

const TYPES: Partial<Record<Kind, string>> = {
  heading: "header",
  item: "list",
  fence: "code",
  indented: "code",
  rule: "divider",
};

/** A block's source before and after a change to how it is written. */
export interface Respelt {
  id: string;
  type: string;
  before: string;
  after: string;
}

/**
 * The blocks that say the same as before in other Markdown, such as `_a_` for `*a*`. What only follows from another
 * block's change, as a new number or gap does, is left out.
 */
export function respeltIn({ blocks, spellings = [] }: Changes): Respelt[] {
  if (spellings.length === 0) return [];
  const rearranged = blocks.some(
    ({ before, after, moved }) =>
      moved || before?.block.type !== after?.block.type || before?.block.data.style !== after?.block.data.style,
  );
  return spellings.flatMap(({ id, ...change }) => {
    const [from, to] = [change.before, change.after].map((spelling) => spellingOf({ spelling }));
    if (!from || !to || (rearranged && from.text === to.text)) return [];
    const [before, after] = [from, to].map(ownText(from) === ownText(to) ? fileText : ownText) as [string, string];
    return before === after ? [] : [{ id, type: TYPES[to.kind] ?? to.kind, before, after }];
  });
}
