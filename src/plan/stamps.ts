import type { JsonObject } from "../document/json.js";
import { ancestors, type Block, type Reader } from "../document/model.js";

/** The agent that writes a batch, and the time it does. */
export interface Author {
  id: string;
  name?: string;
  onBehalfOf?: string;
  now: number;
}

export const STAMP = /^(created|lastEdited)(At|By|With)$/;

/** A block's `meta` once `author` has written it. The person goes in `…By` and the agent in `…With`. */
export function stamps(doc: Reader, block: Block, author: Author, created: boolean): JsonObject {
  const anonymous = [block, ...ancestors(doc, block.id)].some(
    ({ type, data }) => type === "database-row" && data.anonymous === true,
  );
  const stamp = (prefix: string): JsonObject => ({
    [`${prefix}At`]: author.now,
    [`${prefix}By`]: anonymous ? undefined : (author.onBehalfOf ?? author.id),
    [`${prefix}With`]: anonymous || author.onBehalfOf === undefined ? undefined : author.id,
  });
  return { ...block.meta, ...(created && stamp("created")), ...stamp("lastEdited") };
}
