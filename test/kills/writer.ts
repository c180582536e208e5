import { isDeepStrictEqual } from "node:util";
import { Dice } from "../simulation/dice.js";
import { Client, type Deployment } from "./client.js";
import { checkNoneMissing, checkSame, type Paragraphs, type Read } from "./judge.js";
import { Violation } from "./story.js";

/** A writer's paragraphs in one document. The first is never changed, so that there is a place to insert after. */
interface Share {
  id: string;
  lines: string[];
  isDeleted?: boolean;
}

/** One call. `touches` is a document in which it can be shown as a proposal, and undone. */
interface Change {
  args: object;
  touches: Share;
}

/** Stands in a line for the id of the writer's own document. */
const OWN = "@";

/** The kinds of change that write one document, and so are there whole or not at all. */
const IN_ONE_SAVE = ["edits", "inserts", "removals"];

const command = (name: string, args: object = {}) => ({ name, args });
const on = (share: Share, ...commands: object[]): Change => ({
  args: { documentId: share.id, commands },
  touches: share,
});

/**
 * Makes random changes one after another, and keeps the model of what they must lead to. It has a document of its own,
 * and a run of paragraphs in each shared one. So writers contend for locks, but their order does not matter.
 */
export class Writer {
  readonly client: Client;
  /** The last is the writer's own document. */
  #shares: Share[];
  #words = 0;

  /** `read` is given where documents are stored before a call is answered, which is not so in a room. */
  constructor(
    private readonly name: string,
    sharedIds: string[],
    ownId: string,
    private readonly deployment: Deployment,
    private readonly dice: Dice,
    private readonly read?: Read,
  ) {
    // How often the client throws its dice depends on the kills, so it has its own.
    this.client = new Client(name, deployment, new Dice(dice.between(0, 2 ** 30)));
    const shared = sharedIds.map((id) => ({ id, lines: [`${this.#word()} -> ${OWN}`, this.#word()] }));
    this.#shares = [...shared, { id: ownId, lines: [this.#word(), this.#word()] }];
  }

  get model(): Paragraphs {
    const render = (line: string) => line.replace(OWN, this.#own.id);
    return Object.fromEntries(this.#present.map(({ id, lines }) => [id, lines.map(render)]));
  }

  async run() {
    while (!this.deployment.isEnding) {
      await this.deployment.server?.running();
      await this.#step();
      this.deployment.story.emit("progress");
    }
  }

  /** Writes to every document once more, which shows that no lock or intent stands in the way. */
  async finish() {
    if (this.#own.isDeleted) await this.#apply("restores", this.model, this.#restore());
    await this.#apply("changesets", this.model, await this.#changeset(this.#present));
  }

  get #own(): Share {
    return this.#shares[this.#shares.length - 1];
  }

  get #present(): Share[] {
    return this.#shares.filter(({ isDeleted }) => !isDeleted);
  }

  #word(): string {
    return `${this.name}${++this.#words}z`;
  }

  async #step() {
    const { dice } = this;
    const [earlier, before] = [structuredClone(this.#shares), this.model];
    const [one, other, ...rest] = dice.shuffled(this.#present);
    const [isThere, hasSpare] = [Number(!this.#own.isDeleted), Number(one.lines.length > 1)];
    const [kind, make] = dice.weighted<[string, () => Change | Promise<Change>]>([
      [3 * hasSpare, ["edits", async () => on(one, await this.#edit(one))]],
      [2, ["inserts", async () => on(one, await this.#insert(one))]],
      [hasSpare, ["removals", async () => on(one, command("block.delete", { id: (await this.#take(one)).id }))]],
      [2, ["changesets", () => this.#changeset([one, other, ...rest.slice(dice.between(0, 1))])]],
      [2 * hasSpare, ["moves", () => this.#move(one, other)]],
      [2 * isThere, ["renames", () => this.#rename()]],
      [isThere, ["deletions", () => this.#delete()]],
      [6 * (1 - isThere), ["restores", () => this.#restore()]],
    ]);
    const change = await make();
    const batchId = await this.#apply(kind, before, change, dice.chance(0.2));
    if (!dice.chance(0.25)) return;
    const done = this.model;
    this.#shares = earlier;
    await this.#apply("undos", done, on(change.touches, command("history.undo", { batchId })));
  }

  /** Sends a change that the model has already, and judges the stored documents. Returns its batch's id. */
  async #apply(kind: string, before: Paragraphs, { args, touches }: Change, proposes = false): Promise<string> {
    const [{ client, read, model }, { story }] = [this, this.deployment];
    const call = proposes ? { ...args, propose: {} } : args;
    const onCut = async () => {
      const found = await this.#stored();
      checkNoneMissing(found, before, model);
      if ([before, model].some((whole) => isDeepStrictEqual(found, whole))) return;
      if (IN_ONE_SAVE.includes(kind)) throw new Violation("half of a batch is stored", { found, before, model });
      story.count("changesets seen half written");
    };
    let answer = await (this.dice.chance(0.15) ? client.writeTwice(call) : client.write(call, read && onCut));
    if (proposes) {
      if (read) checkSame(await this.#stored(), before);
      const { documentId = touches.id } = args as { documentId?: string };
      answer = await client.accept({ documentId, proposalId: answer.proposalId });
      story.count("acknowledged accepts");
    }
    if (!answer.batchId || answer.delivery?.durable === false) throw new Violation("not acknowledged", answer);
    story.count(`acknowledged ${kind}`);
    if (read) checkSame(await this.#stored(), model);
    return answer.batchId;
  }

  async #stored(): Promise<Paragraphs> {
    const all = await this.read?.((id) => id.startsWith("shared") || id.startsWith(`own-${this.name}`));
    const isMine = (line: string) => line.startsWith(this.name);
    return Object.fromEntries(Object.entries(all ?? {}).map(([id, lines]) => [id, lines.filter(isMine)]));
  }

  #idOf({ id, lines }: Share, at: number): Promise<string> {
    return this.client.blockWith(id, lines[at].split(" ")[0]);
  }

  /** Adds a line to the model, and gives its position for a command. */
  async #put(share: Share, line: string) {
    const at = this.dice.between(0, share.lines.length - 1);
    const after = await this.#idOf(share, at);
    share.lines.splice(at + 1, 0, line);
    return { after };
  }

  async #take(share: Share) {
    const at = this.dice.between(1, share.lines.length - 1);
    return { id: await this.#idOf(share, at), line: share.lines.splice(at, 1)[0] };
  }

  async #edit(share: Share) {
    const [at, text] = [this.dice.between(1, share.lines.length - 1), ` ${this.#word()}`];
    share.lines[at] += text;
    return command("text.insert", { id: await this.#idOf(share, at), text });
  }

  async #insert(share: Share) {
    const text = this.#word();
    return command("block.insert", { type: "paragraph", data: { text }, position: await this.#put(share, text) });
  }

  async #changeset(shares: Share[]): Promise<Change> {
    const documents = [];
    for (const share of shares) {
      const edits = share.lines.length > 1 && this.dice.chance(0.5);
      documents.push({ documentId: share.id, commands: [await (edits ? this.#edit(share) : this.#insert(share))] });
    }
    return { args: { documents }, touches: shares[0] };
  }

  async #move(from: Share, to: Share): Promise<Change> {
    const { id, line } = await this.#take(from);
    return on(from, command("block.moveTo", { ids: [id], documentId: to.id, position: await this.#put(to, line) }));
  }

  #rename(): Change {
    const to = this.#own.id.replace(/\d+/, String(++this.#words));
    const change = on(this.#own, command("doc.rename", { to }));
    this.#own.id = to;
    return change;
  }

  #delete(): Change {
    this.#own.isDeleted = true;
    return on(this.#own, command("doc.delete"));
  }

  #restore(): Change {
    this.#own.isDeleted = false;
    return on(this.#own, command("doc.restore"));
  }
}
