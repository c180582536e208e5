import { extended, type JsonObject } from "../document/json.js";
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
  const person = anonymous ? undefined : (author.onBehalfOf ?? author.id);
  const agent = anonymous || author.onBehalfOf === undefined ? undefined : author.id;
  const edited = { lastEditedAt: author.now, lastEditedBy: person, lastEditedWith: agent };
  const all = created ? { createdAt: author.now, createdBy: person, createdWith: agent, ...edited } : edited;
  return extended(block.meta, all);
}
