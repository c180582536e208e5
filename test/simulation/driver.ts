import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as Y from "yjs";
import { walk } from "../../src/document/model.js";
import type { Handles } from "../../src/engine/handles.js";
import type { OwnedRoom } from "../../src/owned-room/owned-room.js";
import { parseBatch } from "../../src/plan/batch.js";
import { planBatch } from "../../src/plan/plan.js";
import type { Caller } from "../../src/request/access.js";
import { readRoom } from "../../src/room/index.js";
import type { RoomDocument } from "../../src/room/layout.js";
import { Edits, type Gesture } from "../../web/editor/edits.js";
import type { Loose } from "../support/folder.js";
import { exportRoom } from "../support/room-export.js";
import type { Command } from "./dialects/dialect.js";
import { Failure } from "./failure.js";
import type { World } from "./world.js";

/** A call's result, or its error. */
export type Answer = { error?: { code: string; message: string } } & Loose;

interface Room {
  owned: OwnedRoom;
  /** The people's replica, and each one's page on it. */
  peer: RoomDocument;
  pages: Map<string, Edits>;
  /** The handle that keeps each client of the engine in the room. */
  handles: Map<string, string>;
  /** The clients that have had every update. */
  current: Set<string>;
}

const WHOLE = { detail: "full", limit: 1000, maxTokens: 100_000 } as const;
const SYNC_MS = 30_000;

const callerOf = (clientName: string): Caller => ({
  principal: "local",
  clientName,
  mayWrite: true,
  session: null,
  signal: new AbortController().signal,
});

const failed = (error: Loose): Answer => ({ error: { code: error.code ?? error.name, message: error.message } });

/** Does things to one document through the real engine. Each has reached everyone before the next begins. */
export class Driver {
  readonly #world: World;
  readonly #extension: string;
  #name: string;
  #room: Room | undefined;
  /** Whether the file has changed under a room. What that left in the room outlasts a restart and a rename. */
  #rewritten = false;

  constructor(world: World, name: string, extension: string) {
    [this.#world, this.#name, this.#extension] = [world, name, extension];
  }

  get #documentId(): string {
    return this.#extension === "json" ? this.#name : `${this.#name}.${this.#extension}`;
  }

  get #path(): string {
    return join(this.#world.dir, `${this.#name}.${this.#extension}`);
  }

  get live(): boolean {
    return this.#room !== undefined;
  }

  readFile(): string {
    return readFileSync(this.#path, "utf8");
  }

  writeFile(text: string): void {
    writeFileSync(this.#path, text);
    if (this.#room) this.#rewritten = true;
  }

  removeFile(): void {
    rmSync(this.#path);
  }

  /** Gives the file a new id, and goes on there. Returns a driver of the id that it had. */
  async renameFile(): Promise<Driver> {
    await this.#leaveRoom();
    const left = new Driver(this.#world, this.#name, this.#extension);
    this.#name += "r";
    renameSync(left.#path, this.#path);
    return left;
  }

  /** The error of a read by someone who is just passing. */
  async refusal(): Promise<string | undefined> {
    const [handles, caller, address] = [
      await this.#world.handles(),
      callerOf("passing"),
      { documentId: this.#documentId },
    ];
    const answer: Answer = await handles.read(caller, address, WHOLE).catch(failed);
    await handles.close(caller, address);
    return answer.error?.code;
  }

  async loggedBatches(): Promise<string[]> {
    const { entries } = await (await this.#world.handles()).log(callerOf("cli"), this.#documentId, {
      limit: 200,
      batchesOnly: true,
    });
    return entries.flatMap(({ batchId }) => batchId ?? []);
  }

  /** Has the room look at its file, and returns why it cannot write back. */
  async pause(): Promise<string | undefined> {
    await this.#room?.owned.flush();
    return this.#room?.owned.paused;
  }

  /** Moves everyone to the room that the id has now, once their own has found that its document has left. */
  async changeRoom(): Promise<void> {
    if (!this.#room) return;
    // The room's own timer may have found out first, which ends the handles.
    await this.#leaveRoom("UNKNOWN_HANDLE");
    await this.#room.owned.flush();
    await this.#enterRoom();
  }

  /** The blocks of the people's replica. */
  readRoom(): Loose[] | undefined {
    const peer = this.#room?.peer;
    // A room of nodes has no export of blocks. Its file is still read by the simulation's own parser.
    if (peer?.catalog.rules.inline.nodes) return Array.from(walk(peer), ([block]) => block);
    const blocks = this.#room && exportRoom(this.#room.peer.ydoc);
    if (!blocks || !this.#rewritten) return blocks;
    // Concurrent edits can leave a parent that lists a removed child, lacks a new one or lists one twice. Readers go by
    // `parent`, and by the first mention.
    return blocks.map((block) => {
      const children = blocks.filter(({ parent }) => parent === block.id).map(({ id }) => id);
      const listed = [...new Set<string>(block.content)];
      const unlisted = children.filter((id) => !listed.includes(id));
      return { ...block, content: [...listed.filter((id) => children.includes(id)), ...unlisted] };
    });
  }

  /** The blocks that a client reads now, or at a version. */
  async read(client: string, version?: string): Promise<Loose[]> {
    const answer = await (version
      ? this.execute(client, [{ name: "history.read", args: { version, ...WHOLE } }])
      : this.#call(client, (handles, caller, documentId) => handles.read(caller, { documentId }, WHOLE)));
    if (answer.error) throw new Failure("unexpected error", `a read gave ${JSON.stringify(answer.error)}`);
    const rows: Loose[] = (version ? answer.results[0] : answer).blocks;
    const under = (id: string) => rows.filter(({ parentId }) => parentId === id).map((row) => row.id);
    return rows.map(({ id, type, data, parentId }) => ({ id, type, data, parent: parentId, content: under(id) }));
  }

  async readMarkdown(client: string): Promise<string> {
    const answer = await this.#call(client, (handles, caller, documentId) =>
      handles.read(caller, { documentId }, { format: "markdown", tags: false, maxTokens: WHOLE.maxTokens }),
    );
    if (answer.error) throw new Failure("unexpected error", `a read gave ${JSON.stringify(answer.error)}`);
    return answer.markdown;
  }

  async execute(client: string, commands: Command[], propose?: object): Promise<Answer> {
    const attempt = () =>
      this.#call(client, (handles, caller, documentId) => handles.execute(caller, { documentId, commands, propose }));
    const answer = await attempt();
    // In a room of nodes, a whole text that passes to another block looks like an editor reusing an element. An agent
    // that has not read since is told to, and does.
    if (!answer.error?.message.includes("has moved texts between blocks")) return answer;
    await this.read(client);
    return attempt();
  }

  decide(client: string, decision: "accept" | "reject", proposalId: string): Promise<Answer> {
    return this.#call(client, ({ proposals }, caller, documentId) =>
      proposals[decision](caller, documentId, proposalId),
    );
  }

  async pendingProposals(): Promise<string[]> {
    const { proposals } = await (await this.#world.handles()).proposals.list(callerOf("cli"), this.#documentId);
    return proposals.filter(({ status }) => status === "pending").map(({ proposalId }) => proposalId);
  }

  /** Runs commands as one gesture in a person's page. */
  async gesture(person: string, commands: Command[]): Promise<Answer> {
    const batch = parseBatch(commands, (await this.#world.engine()).commands);
    const gesture: Gesture = (draft) => {
      // A plan would also say how each block is written in Markdown, which the page leaves to the server.
      if (draft.rules.isMarkdown) for (const { command, args } of batch.steps) command.run(draft, args, undefined);
      else planBatch(draft, batch, []);
      return undefined;
    };
    return this.#inPage(person, (page) => page.run(gesture, undefined));
  }

  takeBackInPage(person: string, way: "undo" | "redo"): Promise<Answer> {
    return this.#inPage(person, (page) => page.takeBack(way, undefined));
  }

  /** Has the room merge its file and write back. */
  async flush(): Promise<void> {
    const paused = await this.pause();
    if (paused) throw new Failure("unexpected error", `write-back is paused: ${paused}`);
  }

  async startServer(): Promise<void> {
    await this.#world.startServer();
    await this.#enterRoom();
  }

  async #enterRoom(): Promise<void> {
    const [owned, { catalogs }] = [await this.#world.room(this.#documentId), await this.#world.engine()];
    const ydoc = new Y.Doc();
    Y.applyUpdate(ydoc, Y.encodeStateAsUpdate(owned.room.ydoc));
    const peer = readRoom(ydoc, catalogs, { isServed: true });
    owned.onUpdate((update) => Y.applyUpdate(peer.ydoc, update));
    const current = new Set<string>();
    owned.room.ydoc.on("update", () => current.clear());
    this.#room = { owned, peer, pages: new Map(), handles: new Map(), current };
  }

  async stopServer(): Promise<void> {
    await this.#leaveRoom();
    this.#room = undefined;
    await this.#world.stopServer();
  }

  async restartEngine(): Promise<void> {
    await this.#leaveRoom();
    await this.#world.stopEngine();
  }

  async close(): Promise<void> {
    await this.stopServer();
    rmSync(this.#path, { force: true });
  }

  async #leaveRoom(excused?: string): Promise<void> {
    for (const [client, handle] of this.#room?.handles ?? []) {
      const handles = await this.#world.handles();
      await handles.close(callerOf(client), { handle }).catch((error: Loose) => {
        if (!excused || error.code !== excused) throw error;
        // The client is in the old room until its socket hears of the reset, and would be waited for there.
        return handles.close(callerOf(client), { documentId: this.#documentId });
      });
    }
    this.#room?.handles.clear();
    this.#room?.current.clear();
  }

  async #call(
    client: string,
    work: (handles: Handles, caller: Caller, documentId: string) => Promise<object>,
  ): Promise<Answer> {
    const [handles, caller, documentId] = [await this.#world.handles(), callerOf(client), this.#documentId];
    const room = this.#room;
    if (room && !room.current.has(client)) {
      // Joining as a writer at once saves joining twice.
      if (!room.handles.has(client))
        room.handles.set(client, ((await handles.open(caller, { documentId, write: true })) as Loose).handle);
      const replica = await handles.look(caller, { documentId }, ({ doc }) => (doc as RoomDocument).ydoc);
      room.current.add(client);
      await caughtUp(replica, room.owned.room.ydoc);
    }
    return work(handles, caller, documentId).catch(failed);
  }

  async #inPage(person: string, work: (page: Edits) => unknown): Promise<Answer> {
    const { owned, peer, pages } = this.#room as Room;
    const page = pages.get(person) ?? new Edits(peer, () => person);
    pages.set(person, page);
    const updates: Uint8Array[] = [];
    const keep = (update: Uint8Array) => updates.push(update);
    let answer: Answer = {};
    peer.ydoc.on("update", keep);
    try {
      work(page);
    } catch (error) {
      answer = failed(error);
    }
    peer.ydoc.off("update", keep);
    for (const update of updates) await owned.commit(update, { actor: person });
    return answer;
  }
}

function caughtUp(replica: Y.Doc, room: Y.Doc): Promise<void> | undefined {
  const same = () => Y.equalSnapshots(Y.snapshot(replica), Y.snapshot(room));
  if (same()) return undefined;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Failure("views disagree", "an agent never got an update")), SYNC_MS);
    const check = () => {
      if (!same()) return;
      clearTimeout(timer);
      replica.off("update", check);
      resolve();
    };
    replica.on("update", check);
  });
}
