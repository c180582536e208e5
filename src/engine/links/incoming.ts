import type { Warning } from "../../document/errors.js";
import { Draft } from "../../plan/draft.js";
import { survey } from "../../store/listing.js";
import { type Store, StoredFile } from "../../store/stored-file.js";
import type { ChangesetHost } from "../changesets/writer.js";
import { afterRename, nameOf } from "./addresses.js";
import { linksLeft } from "./headings.js";
import { rewriteLinks } from "./rewrite.js";

/** A warning that names the saved documents which link to the deleted document `id`, if there are any. */
export async function linksToDeleted({ store, mayRead }: ChangesetHost, id: string): Promise<Warning[]> {
  // The document is deleted, so failing to look through the others must not fail the call.
  const all = (await survey(store).catch(() => undefined)) ?? [];
  const others = all.map((one) => one.id).filter((other) => other !== id && !other.endsWith("/"));
  // The links to a document are those that a rename of it would change.
  const rename = { from: id, to: "\0", namesakes: others.filter((other) => nameOf(other) === nameOf(id)) };
  const places: string[] = [];
  for (const other of others) {
    if (!(await mayMention(store, other, id)) || !(await mayRead(other))) continue;
    const { doc } = (await new StoredFile(store, other).refresh(false).catch(() => undefined)) ?? {};
    if (doc && rewriteLinks(new Draft(doc, doc.catalog), afterRename(rename, other)) > 0) places.push(other);
  }
  return places.length > 0 ? [linksLeft("These documents link to the deleted one", places)] : [];
}

/** A test that spares parsing most documents. Plain letters and digits are the same however a link is escaped. */
export async function mayMention({ source }: Store, id: string, target: string): Promise<boolean> {
  const [word = ""] = (nameOf(target).match(/[a-z\d]+/g) ?? []).sort((a, b) => b.length - a.length);
  try {
    return (await source.load(id))?.bytes.toString("latin1").toLowerCase().includes(word) ?? false;
  } catch {
    // Reading it again reports why it cannot be read.
    return true;
  }
}
