import * as z from "zod";
import { CoscribeError } from "../document/errors.js";
import type { ChangeView, ProposalView } from "../plan/proposal/shown.js";
import { MAX_CHOSEN } from "../plan/proposal/shown.js";
import { countChanges } from "../read/diff-count.js";
import type { Accepted, Rejected, Remainder } from "../review/proposals.js";
import type { Waiting } from "../state/proposals.js";
import { EXIT, UsageError } from "../toolkit/errors.js";
import { defineTool, documentId } from "./context.js";
import { diffText, paint, printable } from "./diff-text.js";

type Result = { waiting: Waiting[] } | { proposals: ProposalView[] } | ProposalView | Accepted | Rejected;

export const proposalsTool = defineTool({
  name: "proposals",
  only: "cli",
  title: "Review what agents propose",
  description:
    "List a document's proposals, show one as a word diff, and accept or reject it, whole or change by change. Accepting asks at a terminal, and otherwise needs --confirm.",
  input: z.object({
    action: z.enum(["list", "show", "accept", "reject"]).describe("list, show, accept or reject"),
    documentId: documentId.optional().describe("Without it, list names the documents where proposals wait"),
    proposalId: z.string().max(200).optional().describe("From the list"),
    changes: z
      .array(z.string().max(64))
      .max(MAX_CHOSEN)
      .optional()
      .describe("With accept or reject: only these changes, by the ids that show gives"),
    confirm: z.boolean().optional().describe("Accept without being asked"),
    note: z.string().max(1000).optional().describe("With reject: tells the agent why"),
  }),
  positional: ["action", "documentId", "proposalId"],
  examples: [{ description: "What waits for you", args: { action: "list" } }],
  risk: "write",
  honoursReadOnly: true,
  openWorld: false,
  exitCode: (result: Result): number => ("delivery" in result && result.delivery.pending ? EXIT.pending : EXIT.ok),
  render: (result: Result, _surface, colour = false) => textOf(result, colour),
  async handler({ action, documentId: id, proposalId, changes, confirm, note }, ctx): Promise<Result> {
    const [handles, caller] = [await ctx.handles(), ctx.caller(ctx)];
    const { proposals } = handles;
    if (action === "list") {
      if (id === undefined) return proposals.waiting(caller);
      const listed = await proposals.list(caller, id);
      // Throw for a missing document, so that a misspelt id is not reported as having no proposals.
      if (listed.proposals.length === 0) await handles.look(caller, { documentId: id }, () => undefined);
      return listed;
    }
    if (id === undefined || proposalId === undefined)
      throw new UsageError(`${action} takes the document id, then the proposal id.`);
    if (action === "reject") return proposals.reject(caller, id, proposalId, note, changes);
    if (action === "show") return proposals.show(caller, id, proposalId);
    const proposal = confirm ? undefined : await proposals.show(caller, id, proposalId);
    if (proposal?.status === "pending") {
      const only = changes ? `\nOnly ${printable(changes.join(", "))}` : "";
      const answer = await ctx.approve({ message: summaryLine(proposal) + only, label: "Accept" });
      if (answer !== "approved") {
        const hint = answer === "unavailable" ? "Run it at a terminal, or pass --confirm." : undefined;
        throw new CoscribeError("APPROVAL_REQUIRED", "The proposal was not accepted.", { hint });
      }
    }
    return proposals.accept(caller, id, proposalId, changes);
  },
});

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

const UNCONFIRMED = "The room has not confirmed it yet.";

function summaryLine(proposal: ProposalView): string {
  const { proposalId, status, proposedBy, time, reason, others = [], separateChanges = [], pendingChanges } = proposal;
  const total = proposal.totalChanges ?? separateChanges.length;
  const size = counted(total > 1 ? total : countChanges(proposal), "change");
  const isBegun = pendingChanges && pendingChanges !== total;
  const head = `${proposalId}  ${status}  ${time.slice(0, 16)}Z  ${proposedBy}, ${isBegun ? `${counted(pendingChanges, "change")} left` : size}`;
  const elsewhere = others.length > 0 ? `, and more in ${counted(others.length, "other document")}` : "";
  return printable(reason ? `${head}${elsewhere}: ${reason}` : head + elsewhere);
}

function changeText({ changeId, kind, status, note, conflict, changes }: ChangeView, colour: boolean): string {
  const state = conflict ? `conflict: ${conflict.message}` : note ? `${status}: ${note}` : status;
  return `${paint(changeId, "strong", colour)}  ${kind}  ${printable(state)}\n${diffText(changes, colour)}`;
}

export function proposalText(proposal: ProposalView, colour: boolean): string {
  const { changes, separateChanges = [], others = [], conflict } = proposal;
  const where = conflict?.documentId ? ` in ${conflict.documentId}` : "";
  return [
    summaryLine(proposal),
    ...(separateChanges.length > 1
      ? separateChanges.map((change) => changeText(change, colour))
      : [diffText(changes, colour)]),
    ...others.map((other) => `In ${printable(other.documentId)}:\n\n${diffText(other.changes ?? [], colour)}`),
    ...(proposal.unconfirmed ? [UNCONFIRMED] : []),
    ...(conflict ? [printable(`It cannot be accepted whole, for a conflict${where}. ${conflict.message}`)] : []),
  ].join("\n\n");
}

/** What was decided, and a sentence on what is left. */
function decided({ proposalId, changeIds, pendingChanges }: Remainder & { proposalId?: string }): [string, string] {
  const what = changeIds ? `${counted(changeIds.length, "change")} of ${proposalId}` : `${proposalId}`;
  return [what, pendingChanges ? ` It has ${counted(pendingChanges, "change")} left.` : ""];
}

function textOf(result: Result, colour: boolean): string {
  if ("waiting" in result) {
    const lines = result.waiting.map(({ documentId: id, pending }) => `${printable(id)}  ${pending} pending`);
    return lines.join("\n") || "No proposal is waiting.";
  }
  if ("proposals" in result) return result.proposals.map(summaryLine).join("\n") || "There are no proposals.";
  if ("changes" in result) return proposalText(result, colour);
  const [what, left] = decided(result);
  if (!("delivery" in result)) return `Rejected ${what}.${left}`;
  if (!result.batchId) return `Accepted ${what}. The document was like that already.${left}`;
  const unconfirmed = result.delivery.pending ? ` ${UNCONFIRMED}` : "";
  return `Accepted ${what} as batch ${result.batchId}, which undo takes back.${unconfirmed}${left}`;
}
