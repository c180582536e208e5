import * as z from "zod";
import { CoscribeError } from "../document/errors.js";
import { countChanges } from "../read/diff-count.js";
import type { Executed } from "../request/open-document.js";
import type { ProposalView } from "../review/proposal-view.js";
import type { Waiting } from "../state/proposals.js";
import { EXIT, UsageError } from "../toolkit/errors.js";
import { defineTool, documentId } from "./context.js";
import { diffText, printable } from "./diff-text.js";

type Result =
  | { waiting: Waiting[] }
  | { proposals: ProposalView[] }
  | ProposalView
  | Executed
  | { proposalId: string; status: "rejected" };

export const proposalsTool = defineTool({
  name: "proposals",
  only: "cli",
  title: "Review what agents propose",
  description:
    "List a document's proposals, show one as a word diff, accept it or reject it. Accepting asks at a terminal, and otherwise needs --confirm.",
  input: z.object({
    action: z.enum(["list", "show", "accept", "reject"]).describe("list, show, accept or reject"),
    documentId: documentId.optional().describe("Without it, list names the documents where proposals wait"),
    proposalId: z.string().max(200).optional().describe("From the list"),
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
  async handler({ action, documentId: id, proposalId, confirm, note }, ctx): Promise<Result> {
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
    if (action === "reject") return proposals.reject(caller, id, proposalId, note);
    const proposal = await proposals.show(caller, id, proposalId);
    if (action === "show") return proposal;
    if (!confirm && proposal.status === "pending") {
      const answer = await ctx.approve({ message: summaryLine(proposal), label: "Accept" });
      if (answer !== "approved") {
        const hint = answer === "unavailable" ? "Run it at a terminal, or pass --confirm." : undefined;
        throw new CoscribeError("APPROVAL_REQUIRED", "The proposal was not accepted.", { hint });
      }
    }
    return proposals.accept(caller, id, proposalId);
  },
});

function summaryLine({ proposalId, status, proposedBy, time, reason, others = [], ...diff }: ProposalView): string {
  const count = countChanges(diff);
  const head = `${proposalId}  ${status}  ${time.slice(0, 16)}Z  ${proposedBy}, ${count} change${count === 1 ? "" : "s"}`;
  const elsewhere =
    others.length > 0 ? `, and more in ${others.length} other document${others.length === 1 ? "" : "s"}` : "";
  return printable(reason ? `${head}${elsewhere}: ${reason}` : head + elsewhere);
}

function textOf(result: Result, colour: boolean): string {
  if ("waiting" in result) {
    const lines = result.waiting.map(({ documentId: id, pending }) => `${printable(id)}  ${pending} pending`);
    return lines.join("\n") || "No proposal is waiting.";
  }
  if ("proposals" in result) return result.proposals.map(summaryLine).join("\n") || "There are no proposals.";
  if ("changes" in result) {
    const others = (result.others ?? []).map(
      ({ documentId: id, changes = [] }) => `In ${printable(id)}:\n\n${diffText(changes, colour)}`,
    );
    return [summaryLine(result), diffText(result.changes, colour), ...others].join("\n\n");
  }
  if (!("delivery" in result)) return `Rejected ${result.proposalId}.`;
  if (!result.batchId) return `Accepted ${result.proposalId}. The document was like that already.`;
  const unconfirmed = result.delivery.pending ? " The room has not confirmed it yet." : "";
  return `Accepted ${result.proposalId} as batch ${result.batchId}, which undo takes back.${unconfirmed}`;
}
