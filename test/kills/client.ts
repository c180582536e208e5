import type { Dice } from "../simulation/dice.js";
import type { Loose } from "../support/folder.js";
import type { Agent, Call, Product, Supervisor } from "./processes.js";
import { type Story, Violation } from "./story.js";

export interface Deployment {
  agents: Supervisor<Agent>[];
  server?: Supervisor<Product>;
  story: Story;
  /** What is killed next. */
  victim?: Supervisor<Product>;
  /** Set once the last kill is over. */
  isEnding: boolean;
}

/** More than the kills of a scenario can explain. */
const MAX_ATTEMPTS = 25;
/** What an agent may answer while its room server is away. */
const PASSING = ["SOURCE_UNAVAILABLE", "ROOM_SYNC_TIMEOUT", "OUTCOME_UNKNOWN"];

/** An MCP client behind a balancer. It sends a call again, to any process, until the outcome is certain. */
export class Client {
  #keys = 0;

  constructor(
    private readonly name: string,
    private readonly deployment: Deployment,
    private readonly dice: Dice,
  ) {}

  async list() {
    await this.#until((isRetry) => this.#call("doc_list_documents", {}, { writes: false, isRetry }));
  }

  async blockWith(documentId: string, text: string): Promise<string> {
    const args = { documentId, commands: [{ name: "doc.find", args: { text } }] };
    const { results } = await this.#until((isRetry) => this.#call("doc_execute", args, { writes: false, isRetry }));
    const [{ count, matches }] = results;
    if (count !== 1) throw new Violation(count ? "doubled in a read" : "lost in a read", { documentId, text });
    return matches[0].id;
  }

  /** Runs a batch under a new key. `onCut` runs after each attempt that got no answer. */
  write(args: object, onCut?: () => Promise<void>): Promise<Loose> {
    return this.#write({ ...args, idempotencyKey: `${this.name}${++this.#keys}` }, onCut);
  }

  /** The same from two callers at once, as when a client gives up on a call that is still running. */
  async writeTwice(args: object): Promise<Loose> {
    const keyed = { ...args, idempotencyKey: `${this.name}${++this.#keys}` };
    const [first, second] = await Promise.all([this.#write(keyed), this.#write(keyed)]);
    if ((first.batchId ?? first.proposalId) !== (second.batchId ?? second.proposalId))
      throw new Violation("one key ran twice", [first, second]);
    return first;
  }

  /** Accepts a proposal as a person does in the client, who opens it again if the button gave no answer. */
  accept(target: { documentId: string; proposalId: string }): Promise<Loose> {
    return this.#until(async (isRetry) => {
      // Over stdio, only the process that gave a token takes it.
      const chosen = this.#choose(true);
      const giver = await chosen.running();
      const shown = await this.#call("doc_show_proposal", target, { writes: false, isRetry }, chosen);
      if (shown?.status !== "pending") return shown;
      const verdict = { ...target, decision: "accept", token: shown.token };
      const answer = await this.#call("doc_decide_proposal", verdict, { writes: true, isRetry }, chosen);
      // The process was replaced in between, or a killed one had recorded the decision.
      const isReplaced = giver.isGone && answer?.error?.code === "APPROVAL_REQUIRED";
      return isReplaced || answer?.error?.details?.status ? undefined : answer;
    });
  }

  #write(args: object, onCut?: () => Promise<void>): Promise<Loose> {
    const { story } = this.deployment;
    return this.#until(async (isRetry) => {
      const answer = await this.#call("doc_execute", args, { writes: true, isRetry });
      if (!answer) await onCut?.();
      if (answer?.delivery?.serverSequence) story.count("batches confirmed by a room");
      if (isRetry) story.count(`retries ${outcomeOf(answer)}`);
      return answer;
    });
  }

  async #until(attempt: (isRetry: boolean) => Promise<Loose>): Promise<Loose> {
    const { server, story } = this.deployment;
    let answer: Loose;
    for (let count = 0; count < MAX_ATTEMPTS; count++) {
      const serving = server?.serving;
      answer = await attempt(count > 0);
      if (!answer) continue;
      if (server && isFromLastStateSeen(answer)) {
        story.count("answers from the last state seen");
        continue;
      }
      if (answer.delivery?.durable) story.acknowledged.add(answer.batchId);
      if (!answer.error && !answer.delivery?.pending && !answer.unconfirmed) return answer;
      // A write to the stored document, while the server was down, overtakes a batch that was on its way.
      const lost: string[] = answer.error?.code === "REJECTED" ? (answer.error.details?.lostBatchIds ?? []) : [];
      if (server && lost.length > 0 && !lost.some((id) => story.acknowledged.has(id))) {
        story.count("answers that report a pending batch as lost");
        continue;
      }
      // A server owns its rooms before agents can find it, and after a kill until its parent has reaped it.
      const isChangingHands = answer.error?.code === "STORED_WRITE_FORBIDDEN" && !serving?.isServing;
      if (!server || (answer.error && !PASSING.includes(answer.error.code) && !isChangingHands))
        throw new Violation(`refused with ${answer.error?.code}`, answer);
      await server.running();
    }
    throw new Violation("a retry never ends", answer);
  }

  /** Most writes go to the next victim, and other calls to a process that is up, since starting one is the main cost. */
  #choose(writes: boolean): Supervisor<Agent> {
    const { agents, victim } = this.deployment;
    const running = agents.filter(({ isRunning }) => isRunning);
    const doomed = writes && this.dice.chance(0.5) ? running.find((agent) => agent === victim) : undefined;
    return doomed ?? this.dice.pick(running.length > 0 ? running : agents);
  }

  async #call(tool: string, args: object, call: Call, chosen = this.#choose(call.writes)): Promise<Loose> {
    const { server, story } = this.deployment;
    const agent = await chosen.running();
    for (const supervisor of [chosen, server]) supervisor?.calls.add(call);
    story.tell(`${this.name} to ${chosen.name}: ${tool} ${JSON.stringify({ ...args, token: undefined })}`);
    const result = await agent.call(this.name, tool, args);
    for (const supervisor of [chosen, server]) supervisor?.calls.delete(call);
    story.tell(`${this.name} from ${chosen.name}: ${result ? JSON.stringify(result.structuredContent) : "no answer"}`);
    return result && { ...result.structuredContent, token: result._meta?.["coscribe/review"]?.token };
  }
}

/** A read or a refusal that says that its agent could not reach the room. It claims nothing about the present. */
function isFromLastStateSeen({ batchId, proposalId, warnings = [], error }: Loose): boolean {
  if (error) return error.details?.offline === true;
  return !batchId && !proposalId && warnings.some(({ code }: Loose) => code === "OFFLINE");
}

function outcomeOf(answer: Loose): string {
  if (!answer) return "cut off again";
  if (answer.error) return answer.error.code === "OUTCOME_UNKNOWN" ? "answered as unknown" : "asked to wait";
  if (answer.delivery.pending) return "answered as pending";
  return answer.replayed ? "replayed" : "applied anew or finished";
}
