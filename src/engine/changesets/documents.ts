import { CoscribeError } from "../../document/errors.js";
import { MAX_COMMANDS, MAX_DOCUMENTS } from "../../document/limits.js";
import { formatOfNew } from "../../formats/choose-format.js";
import { FORMATS } from "../../formats/index.js";
import { type Batch, hasEffect, located, type Step } from "../../plan/batch.js";
import type { Parcel } from "../../plan/parcel.js";
import type { BatchRequest, ChangesetResult, Executed, Outcome } from "../../request/open-document.js";
import type { Retry } from "../../state/state.js";
import { firstAllowed, survey } from "../../store/listing.js";
import { storedIdIn } from "../../store/source.js";
import { matchesGlob } from "./glob.js";
import { briefly, outcomeOf, replyFrom, summaryOf } from "./reply.js";
import { inWritingOrder, readdressed, receiving, sending } from "./transfers.js";
import {
  type ChangesetHost,
  type Job,
  newClaim,
  type Part,
  type Planned,
  type Rehearsed,
  rehearse,
  type Written,
  writeOnce,
} from "./writer.js";

/** A batch for one document, by its stored id, or for all that a glob matches. */
export interface Entry {
  documentId?: string;
  match?: string;
  batch: Batch;
  /** Overrides the defaults of the document's request, such as `create`. */
  request?: Partial<BatchRequest>;
  /** Where the entry is among the call's arguments, as a JSON pointer. */
  path: string;
}

export interface Options extends Pick<Job, "dryRun" | "propose"> {
  retry?: Omit<Retry, "result">;
}

/** All that a changeset does to one document, from one entry or several. */
interface Share {
  documentId: string;
  /** Each with the command of the call that it stands for. `receives` is set where that command is another document's. */
  steps: { step: Step; entry: Entry; index: number; receives?: true }[];
  /** The documents that it moves blocks to, which must be written first. */
  after: Set<string>;
  named: boolean;
  request: Partial<BatchRequest>;
}

/** What cannot be worked out again once a part is written. */
interface Kept {
  /** For each entry, the documents that it matched. */
  matched: string[][];
  /** What each command sends to another document, by the indexes of its entry and itself. */
  parcels: Record<string, Parcel>;
}

const MAX_SKIPPED = 10;
/** A matched document that is refused for one of these, before any command runs, is listed and left alone. */
const UNUSABLE = ["FORBIDDEN", "INVALID_ARGS", "DOCUMENT_NOT_FOUND", "STORED_WRITE_FORBIDDEN"];

/** Runs `doc_execute {documents}`. */
export function executeDocuments(host: ChangesetHost, entries: Entry[], options: Options): Promise<ChangesetResult> {
  const changeset = new Changeset(host, entries, options);
  return writeOnce(host, changeset, options.retry, (written) => changeset.reply(written));
}

/** Runs a batch on one document that copies or moves blocks to others. */
export function executeTransfers(host: ChangesetHost, asked: BatchRequest, propose: Job["propose"]): Promise<Executed> {
  const { documentId, batch, dryRun, retry, owner, create, createAs, expectRevision, baseRevision } = asked;
  const request = { owner, create, createAs, expectRevision, baseRevision };
  const changeset = new Changeset(host, [{ documentId, batch, request, path: "" }], { dryRun, propose, retry });
  return writeOnce(host, changeset, retry, (written) =>
    replyFrom(documentId, changeset.withArrivals(written), changeset),
  );
}

/** Turns the entries of a call into parts, and the parts' results into its reply. */
class Changeset implements Job {
  readonly claim: Job["claim"];
  readonly dryRun: Job["dryRun"];
  readonly propose: Job["propose"];
  readonly #host: ChangesetHost;
  readonly #entries: Entry[];
  readonly #shares = new Map<string, Share>();
  readonly #skipped: { documentId: string; reason: string }[] = [];

  constructor(host: ChangesetHost, entries: Entry[], { dryRun, propose, retry }: Options) {
    for (const entry of entries) checkCommands(entry);
    [this.#host, this.#entries, this.dryRun, this.propose] = [host, entries, dryRun, propose];
    this.claim = retry ?? newClaim();
  }

  async plan(earlier?: unknown): Promise<Planned> {
    const kept = (earlier as Kept | undefined) ?? { matched: await this.#match(), parcels: {} };
    for (const [at, entry] of this.#entries.entries())
      for (const documentId of kept.matched[at] ?? []) await this.#add(documentId, entry, at, kept.parcels);
    if (this.#shares.size > MAX_DOCUMENTS) throw tooMany();
    const results = new Map<string, Executed>();
    if (earlier) {
      const parts = [...this.#shares.values()].map(partOf);
      for (const part of parts)
        if (!part.batch.writes) results.set(part.documentId, (await rehearse(this.#host, part)).result);
      return { parts, results };
    }

    const changing: (Rehearsed & { share: Share })[] = [];
    const origins = new Map<string, string>();
    for (const share of this.#shares.values()) {
      const rehearsed = await this.#rehearse(share);
      if (!rehearsed) continue;
      const writes = partOf(share).batch.writes && !rehearsed.result.unchanged;
      if (writes && (await this.#isSecondName(share, origins))) continue;
      results.set(share.documentId, rehearsed.result);
      if (writes) changing.push({ ...rehearsed, share });
    }
    const ordered = changing.sort((a, b) => a.removes - b.removes).map(({ share }) => share);
    return { parts: inWritingOrder(ordered).map(partOf), results, kept };
  }

  /** Gives each command that sent blocks the result and the warnings of their arrival, in place of the other document. */
  withArrivals({ id, results: given }: Written): Written {
    const results = new Map<string, Executed>();
    for (const [documentId, result] of given) {
      const steps = this.#shares.get(documentId)?.steps ?? [];
      const isOwn = (at = -1): boolean => !steps[at]?.receives;
      const warnings = result.warnings?.filter(({ commandIndex }) => isOwn(commandIndex)) ?? [];
      const merged = result.results.map((own, at) => {
        const { entry, index, receives } = steps[at] ?? {};
        if (receives || !steps[at]?.step.command.sends) return own;
        for (const target of this.#shares.values()) {
          const there = target.steps.findIndex((one) => one.receives && one.entry === entry && one.index === index);
          const arrived = there < 0 ? undefined : given.get(target.documentId);
          if (!arrived) continue;
          const told = arrived.warnings?.filter(({ commandIndex }) => commandIndex === there) ?? [];
          warnings.push(...told.map((warning) => ({ ...warning, commandIndex: index })));
          return { ...arrived.results[there], ...own };
        }
        return own;
      });
      results.set(documentId, { ...result, warnings, results: merged.filter((_, at) => isOwn(at)) });
    }
    return { id, results };
  }

  reply(written: Written): ChangesetResult {
    const { results } = this.withArrivals(written);
    const shares = [...this.#shares.values()];
    const outcomes = (named: boolean): Outcome[] =>
      shares
        .filter((share) => share.named === named)
        .flatMap(({ documentId }): Outcome[] => {
          const result = results.get(documentId);
          return result ? [outcomeOf(documentId, result)] : named ? [{ documentId, unchanged: true }] : [];
        });
    const wantsAll = this.#entries.some(({ batch }) => batch.echo === "rows");
    const matched = wantsAll ? { documents: outcomes(false) } : briefly(outcomes(false), this.dryRun);
    const matches = this.#entries.flatMap((entry) => (entry.match === undefined ? [] : this.#tally(entry, written)));
    const skipped = this.#skipped;
    return {
      ...summaryOf(written, this),
      ...(matches.length > 0 && { matches }),
      ...matched,
      documents: [...outcomes(true), ...matched.documents],
      ...(skipped.length > 0 && { skipped: skipped.slice(0, MAX_SKIPPED) }),
      ...(skipped.length > MAX_SKIPPED && { moreSkipped: skipped.length - MAX_SKIPPED }),
    };
  }

  /** How many documents a glob reached and changed, and the sums of the numbers in each command's results. */
  #tally(entry: Entry, { results }: Written): NonNullable<ChangesetResult["matches"]>[number] {
    const totals = entry.batch.steps.map((): Record<string, number> => ({}));
    let [matched, changed] = [0, 0];
    for (const { documentId, steps } of this.#shares.values()) {
      if (!steps.some((one) => one.entry === entry)) continue;
      const result = results.get(documentId);
      matched++;
      if (result && entry.batch.writes && !result.unchanged) changed++;
      for (const [at, one] of steps.entries()) {
        const total = one.entry === entry && !one.receives ? totals[one.index] : undefined;
        for (const [key, value] of Object.entries(result?.results[at] ?? {}))
          if (total && typeof value === "number") total[key] = (total[key] ?? 0) + value;
      }
    }
    return { match: entry.match ?? "", matched, changed, totals };
  }

  async #match(): Promise<string[][]> {
    const { store, mayRead } = this.#host;
    const all = this.#entries.some(({ match }) => match !== undefined) ? await survey(store) : [];
    const matched: string[][] = [];
    for (const { documentId, match = "", path } of this.#entries) {
      if (documentId !== undefined) {
        matched.push([documentId]);
        continue;
      }
      const where = { path: `${path}/match` };
      if (!all) throw new CoscribeError("COMMAND_UNAVAILABLE", "This source cannot list its documents.", where);
      const fitting = all.filter(({ id }) => matchesGlob(match, id));
      const ids = (await firstAllowed(fitting, MAX_DOCUMENTS + 1, mayRead)).flatMap((at) => fitting[at]?.id ?? []);
      if (ids.length > MAX_DOCUMENTS) throw tooMany();
      if (ids.length === 0) {
        const hint = '* stays within a folder, and ** crosses folders: "**" is every document, "guides/**/*.md" some.';
        throw new CoscribeError("DOCUMENT_NOT_FOUND", `No document matches ${JSON.stringify(match)}.`, {
          ...where,
          hint,
        });
      }
      matched.push(ids.sort());
    }
    return matched;
  }

  async #add(documentId: string, entry: Entry, at: number, parcels: Kept["parcels"]): Promise<void> {
    const share = this.#shareOf(documentId);
    share.named ||= entry.match === undefined;
    Object.assign(share.request, entry.request);
    const steps = entry.batch.steps.map((step, index) => ({
      step: sending(step, parcels, `${at}.${index}`),
      entry,
      index,
    }));
    share.steps.push(...steps);
    if (share.steps.length > MAX_COMMANDS)
      throw new CoscribeError("INVALID_ARGS", "One document takes at most 1,000 commands.", { path: entry.path });
    const senders = steps.filter(({ step }) => step.command.sends);
    if (senders.some(({ index }) => !parcels[`${at}.${index}`])) await rehearse(this.#host, partOf(share));
    const { source, catalogs } = this.#host.store;
    for (const { step, index } of senders) {
      const [parcel, to] = [
        parcels[`${at}.${index}`] as Parcel,
        await storedIdIn(source, String(step.args.documentId)),
      ];
      if (to === documentId || ((await this.#host.mayRead(to)) && source.isSame?.(to, documentId))) {
        throw new CoscribeError(
          "INVALID_ARGS",
          "documentId must be another document than the one that has the blocks.",
          {
            path: `${entry.path}/commands/${index}/args/documentId`,
            hint: "Within a document use block.move, block.duplicate, section.move or section.duplicate.",
          },
        );
      }
      const target = this.#shareOf(to);
      target.named = true;
      if (step.args.create) target.request.create = true;
      // A new document takes the blocks' own dialect where its id allows that, so that nothing is lost.
      if (
        step.args.create &&
        formatOfNew(to, source.markdown) === FORMATS[parcel.dialect] &&
        (await this.#host.isMissing(to))
      )
        target.request.createAs ??= parcel.dialect;
      if (step.command.sends?.moves) share.after.add(to);
      const catalog = catalogs[parcel.dialect];
      const arrival = { parcel: readdressed(parcel, catalog, documentId, to), catalog };
      target.steps.push({ step: receiving(step, arrival), entry, index, receives: true });
    }
  }

  #shareOf(documentId: string): Share {
    const share = this.#shares.get(documentId) ?? {
      documentId,
      steps: [],
      after: new Set<string>(),
      named: false,
      request: {},
    };
    this.#shares.set(documentId, share);
    return share;
  }

  /** Undefined for a matched document that is left alone. */
  async #rehearse(share: Share): Promise<Rehearsed | undefined> {
    try {
      return await rehearse(this.#host, partOf(share), this.dryRun);
    } catch (error) {
      if (share.named || !(error instanceof CoscribeError)) throw error;
      // An edit of a text is meant for the documents that have it.
      if (error.code === "RANGE_NOT_FOUND" && share.steps.length === 1) return undefined;
      if (error.commandIndex !== undefined || !UNUSABLE.includes(error.code)) throw error;
      if (error.details?.documentId) this.#skipped.push({ documentId: share.documentId, reason: error.message });
      return undefined;
    }
  }

  /** Whether an earlier part is the same file, as through a link. The commands would run on it twice. */
  async #isSecondName({ documentId, named }: Share, origins: Map<string, string>): Promise<boolean> {
    const { source, state } = this.#host.store;
    const origin = source.isSame && (await state.document(documentId)).head?.origin;
    const first = origin ? origins.get(origin) : undefined;
    if (origin && first === undefined) origins.set(origin, documentId);
    if (first === undefined || !source.isSame?.(first, documentId)) return false;
    const reason = `It is the same file as ${JSON.stringify(first)}.`;
    if (named) throw new CoscribeError("INVALID_ARGS", `Give ${JSON.stringify(documentId)} under one id. ${reason}`);
    return this.#skipped.push({ documentId, reason }) > 0;
  }
}

function partOf({ documentId, steps, named, request }: Share): Part {
  const entries = [...new Set(steps.map(({ entry }) => entry))];
  const batch = {
    steps: steps.map(({ step }) => step),
    writes: steps.some(({ step }) => !step.command.readOnly),
    warnings: entries.flatMap((entry) => entry.batch.warnings),
    echo: entries[0]?.batch.echo,
  };
  const locate = (error: CoscribeError): void => {
    const origin = steps[error.commandIndex ?? 0];
    if (!origin) return;
    const command = `/commands/${origin.index}`;
    const aboutTarget = origin.receives && error.commandIndex === undefined;
    const path = aboutTarget ? `${command}/args/documentId` : (error.path?.replace(/^\/commands\/\d+/, command) ?? "");
    error.path = origin.entry.path + path || undefined;
    if (error.commandIndex !== undefined) error.commandIndex = origin.index;
  };
  return { documentId, batch, request, unnamed: !named, locate };
}

function checkCommands({ batch, match, path }: Entry): void {
  for (const [index, step] of batch.steps.entries()) {
    const { name, alone, comment, sends } = step.command;
    if (sends && match !== undefined)
      throw new CoscribeError("INVALID_ARGS", `${name} needs documentId in place of match.`, { path: `${path}/match` });
    if (!alone && !comment && !hasEffect(step)) continue;
    const message = `${name} cannot be part of a call that changes several documents.`;
    const hint = name === "history.undo" ? "An undo in one document of a changeset takes back all of it." : undefined;
    const error = located(
      new CoscribeError("COMMAND_UNAVAILABLE", message, { hint, details: { reason: "changeset" } }),
      index,
    );
    throw Object.assign(error, { path: path + error.path });
  }
}

function tooMany(): CoscribeError {
  return new CoscribeError("INVALID_ARGS", "A changeset holds at most 1,000 documents.", { path: "/documents" });
}
