import { readFile } from "node:fs/promises";
import * as z from "zod";
import { CoscribeError } from "../document/errors.js";
import { APP_REVIEW, type AppReview, MAX_CHOSEN, type ProposalView } from "../plan/proposal/shown.js";
import { APP_MIME_TYPE } from "../toolkit/mcp/apps.js";
import type { Resource } from "../toolkit/mcp/resources.js";
import { Approvals } from "../toolkit/safety/approval.js";
import type { HandlerContext, Tool } from "../toolkit/tool.js";
import { defineTool, documentId, type Engine, type Surface } from "./context.js";
import { proposalText } from "./proposals.js";

type Context = Engine & HandlerContext;
type Target = { documentId: string; proposalId: string };
type Verdict = { decision: "accept" | "reject"; changes?: string[]; note?: string };

const APP_URI = "ui://coscribe/proposal";
/** The most characters of a proposal that are sent to an app, and put into a form. A longer one is not decided there. */
const LONGEST = { app: 1_000_000, form: 6000 };
const ELSEWHERE = "A person can decide on the page, or with `coscribe proposals`.";

const target = { documentId, proposalId: z.string().max(200).describe("From the result that proposed it") };
const verdict = z.object({ decision: z.enum(["accept", "reject"]), note: z.string().max(1000).optional() });

export const proposalApp: Resource<Engine> = {
  name: "proposal",
  uri: APP_URI,
  mimeType: APP_MIME_TYPE,
  unlisted: true,
  verbatim: true,
  // The build puts it beside the bundle.
  read: () => readFile(new URL("proposal-app.html", import.meta.url), "utf8"),
};

/** What the model is told. It has no use for the diff of its own proposal. */
function outcomeOf({ proposalId, status, unconfirmed, pendingChanges, conflict, note, batchId }: ProposalView): object {
  return { proposalId, status, unconfirmed, pendingChanges, conflict: conflict?.message, note, batchId };
}

async function shown(ctx: Context, { documentId: id, proposalId }: Target): Promise<ProposalView> {
  if (ctx.readOnly) throw new CoscribeError("READ_ONLY", "This connection may only read.");
  return (await ctx.handles()).proposals.show(ctx.caller(ctx), id, proposalId);
}

async function decide(ctx: Context, { documentId: id, proposalId }: Target, verdict: Verdict): Promise<void> {
  const [{ proposals }, caller] = [await ctx.handles(), ctx.caller(ctx)];
  if (verdict.decision === "accept") await proposals.accept(caller, id, proposalId, verdict.changes);
  else await proposals.reject(caller, id, proposalId, verdict.note, verdict.changes);
}

/** The tools that show a proposal in the agent's own client. With `reviewInClient`, a person can decide there too. */
export function clientReviewTools({ prefix, readOnly }: Surface, reviewInClient: boolean): Tool<Engine>[] {
  if (readOnly) return [];
  const tools = { show: `${prefix}_show_proposal`, decide: `${prefix}_decide_proposal` };
  let approvals: Approvals | undefined;
  const tokens = (ctx: Context): Approvals => {
    approvals ??= new Approvals(ctx.approvals);
    return approvals;
  };
  const bindingOf = (ctx: Context, { documentId: id, proposalId }: Target): unknown => {
    const { principal, clientName } = ctx.caller(ctx);
    return [tools.decide, principal, clientName, id, proposalId];
  };
  const showInApp = async (args: Target, ctx: Context): Promise<object> => {
    const proposal = await shown(ctx, args);
    const fits = JSON.stringify(proposal).length <= LONGEST.app;
    const decides = reviewInClient && fits && proposal.status === "pending";
    const token = decides ? await tokens(ctx).token(bindingOf(ctx, args)) : undefined;
    const review: AppReview = { documentId: args.documentId, tools, token, ...(fits && { proposal }) };
    ctx.tellApp?.({ [APP_REVIEW]: review });
    return { ...outcomeOf(proposal), ...(proposal.status === "pending" && !decides && { hint: ELSEWHERE }) };
  };

  const show = defineTool({
    name: tools.show,
    title: "Show a proposal",
    description: `Show the person a proposal's diff here${reviewInClient ? ", with buttons to decide" : ""}. Call it when an edit has returned a proposalId.`,
    input: z.object(target),
    offeredTo: ({ showsApps }) => showsApps,
    ui: { resourceUri: APP_URI },
    risk: "read",
    openWorld: false,
    handler: showInApp,
  });
  if (!reviewInClient) return [show];

  const decideInApp = defineTool({
    name: tools.decide,
    title: "Decide on a proposal",
    description: "For the buttons of the proposal's view alone.",
    input: z.object({
      ...target,
      ...verdict.shape,
      changes: z.array(z.string().max(64)).max(MAX_CHOSEN).optional(),
      token: z.string().max(2000),
    }),
    offeredTo: ({ showsApps }) => showsApps,
    ui: { visibility: ["app"] },
    risk: "write",
    openWorld: false,
    summary: ({ decision, proposalId, documentId: id }) => `${decision} ${proposalId} in ${id}`,
    async handler({ token, ...args }, ctx): Promise<object> {
      if (!(await tokens(ctx).redeem(token, bindingOf(ctx, args))))
        throw new CoscribeError("APPROVAL_REQUIRED", "Only a person can decide on a proposal.", { hint: ELSEWHERE });
      await decide(ctx, args, args);
      return showInApp(args, ctx);
    },
  });

  const ask = defineTool({
    name: `${prefix}_ask_review`,
    title: "Ask for a review",
    description:
      "Show the person a proposal, and ask whether to accept it. Call it when an edit has returned a proposalId.",
    input: z.object(target),
    offeredTo: ({ showsApps, canAsk }) => canAsk && !showsApps,
    risk: "write",
    openWorld: false,
    async handler(args, ctx): Promise<object> {
      const proposal = await shown(ctx, args);
      if (proposal.status !== "pending") return outcomeOf(proposal);
      const message = `In ${JSON.stringify(args.documentId)}:\n${proposalText(proposal, false)}`;
      // It starts at "later", so a client that accepts forms by itself decides nothing.
      const choices = ["later", ...(proposal.conflict ? [] : ["accept"]), "reject"];
      const fields = {
        decision: { type: "string", title: "Your decision", enum: choices, default: "later" },
        note: { type: "string", title: "If you reject it, why?", maxLength: 1000 },
      };
      const answer = verdict.safeParse(message.length <= LONGEST.form && (await ctx.ask?.({ message, fields }))).data;
      if (!answer) return { ...outcomeOf(proposal), hint: ELSEWHERE };
      await decide(ctx, args, answer);
      return outcomeOf(await shown(ctx, args));
    },
  });
  return [show, decideInApp, ask];
}
