import { CoscribeError, type Warning } from "../../document/errors.js";
import { replay } from "../../history/history.js";
import { checkSignal } from "../../history/planning.js";
import { Draft } from "../../plan/draft.js";
import type { BatchRequest, Executed } from "../../request/open-document.js";
import { survey } from "../../store/listing.js";
import { StoredFile } from "../../store/stored-file.js";
import { replyFrom } from "../changesets/reply.js";
import {
  type ChangesetHost,
  type Job,
  keyThatStays,
  newClaim,
  type Part,
  type Planned,
  rehearse,
  writeOnce,
} from "../changesets/writer.js";
import { afterRename, nameOf, type Rename } from "../links/addresses.js";
import { mendingBatch } from "../links/commands.js";
import { linksLeft } from "../links/headings.js";
import { mayMention } from "../links/incoming.js";
import { rewriteLinks } from "../links/rewrite.js";
import { withRoomEdits } from "./room-edits.js";

/** What a rename does beside itself. It is kept with the changeset, to finish one that is cut off. */
interface Mending {
  rename: Rename;
  /** The documents whose links are mended. The renamed one comes last. */
  documents: string[];
  count: number;
  warnings: Warning[];
}

/** Mends the links to and in a document and then renames it, as one changeset. */
export async function renameWithLinks(
  host: ChangesetHost,
  asked: BatchRequest,
  to: string,
  propose: Job["propose"],
): Promise<Executed> {
  const { documentId: from, batch, owner, dryRun, expectRevision, baseRevision } = asked;
  // This throws if the key was used for another batch.
  await replay(host.store.state, asked);
  const retry = asked.retry && keyThatStays(asked.retry);
  const checked = { owner, expectRevision, baseRevision };
  const mend = (rename: Rename, documentId: string): Part => ({
    documentId,
    batch: mendingBatch(rename, documentId),
    ...(documentId === from ? { request: checked } : { unnamed: true }),
  });
  let mending: Mending | undefined;
  const plan = async (kept?: unknown): Promise<Planned> => {
    const results = new Map<string, Executed>();
    const own = kept ? undefined : await rehearse(host, { documentId: from, batch, request: checked }, dryRun);
    mending =
      (kept as Mending | undefined) ??
      (await planMending(host, from, to, async (rename, id) => {
        results.set(id, (await rehearse(host, mend(rename, id), dryRun)).result);
      }));
    if (own) results.set(from, { ...results.get(from), ...own.result });
    const { rename, documents } = mending;
    const last = { documentId: from, batch, request: documents.includes(from) ? { owner } : checked };
    return { parts: [...documents.map((id) => mend(rename, id)), last], results, kept: mending };
  };
  const job = { claim: retry ?? newClaim(), dryRun, propose, plan };
  return writeOnce(host, job, retry, (written) => {
    const reply = replyFrom(from, written, job);
    const warnings = [...(reply.warnings ?? []), ...(mending?.warnings ?? [])];
    const results = [{ documentId: to, mendedLinks: mending?.count ?? 0 }];
    return { ...reply, results, ...(warnings.length > 0 && { warnings }) };
  });
}

/** Finds the documents with links to mend. `tryOut` throws for one that cannot be written. */
async function planMending(
  host: ChangesetHost,
  from: string,
  to: string,
  tryOut: (rename: Rename, id: string) => Promise<void>,
): Promise<Mending> {
  const { store } = host;
  const all = await survey(store, () => checkSignal(host.signal));
  const others = (all ?? []).flatMap(({ id }) => (id === from || id.endsWith("/") ? [] : [id]));
  const names = [nameOf(from), nameOf(to)];
  const rename = { from, to, namesakes: others.filter((id) => names.includes(nameOf(id))) };
  const inRooms = new Set(
    (await store.state.rooms.active()).flatMap(({ documentId, lags }) => (lags ? documentId : [])),
  );
  const [documents, left]: [string[], string[]] = [[], []];
  let count = 0;
  for (const id of new Set([...others, from])) {
    checkSignal(host.signal);
    if (id !== from && !inRooms.has(id) && !(await mayMention(store, id, from))) continue;
    if (!(await host.mayRead(id))) continue;
    let found = 0;
    try {
      const doc = await withRoomEdits(store, id, await new StoredFile(store, id).refresh(false));
      const unsure = (name: string): unknown => left.push(`${id} ([[${name}]] fits several documents)`);
      found = doc ? rewriteLinks(new Draft(doc, doc.catalog), afterRename(rename, id, unsure)) : 0;
      if (found === 0) continue;
      await tryOut(rename, id);
      documents.push(id);
      count += found;
    } catch (error) {
      if (!(error instanceof CoscribeError) || error.code === "CANCELLED" || (found > 0 && willPass(error)))
        throw error;
      left.push(`${id} (${error.message})`);
    }
  }
  const warnings = left.length > 0 ? [linksLeft("Links were left as they are in", left)] : [];
  if (!all)
    warnings.push({
      code: "LINKS_LEFT",
      message: "The source cannot list its documents, so links in others were not mended.",
    });
  return { rename, documents, count, warnings };
}

/** Whether a document may be writable again in a moment, as when its room server restarts. A disk's refusal lasts. */
function willPass({ code, retryable, cause, details }: CoscribeError): boolean {
  if (code === "SOURCE_UNAVAILABLE") return !(cause as NodeJS.ErrnoException | undefined)?.syscall;
  return retryable || code === "OUTCOME_UNKNOWN" || code === "ROOM_RESET" || details?.reason === "room";
}
