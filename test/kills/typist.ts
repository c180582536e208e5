import { once } from "node:events";
import { WebSocket } from "ws";
import { WebsocketProvider } from "y-websocket";
import * as Y from "yjs";
import { signTicket } from "../../src/room/protocol/tickets.js";
import type { Dice } from "../simulation/dice.js";
import type { Loose } from "../support/folder.js";
import type { Deployment } from "./client.js";
import type { Product, Supervisor } from "./processes.js";
import { Violation } from "./story.js";

export const SECRET = "a secret that only the tests use: 0123456789";
export const FIRST_TYPED = "t0z";

/** The shared text of the typist's paragraph, in either layout of a room. */
function typedText(ydoc: Y.Doc): Y.XmlText {
  const inBlocks = [...ydoc.getMap<Loose>("blocks").values()].map((block) => block.get("data").get("text"));
  const inNodes = ydoc.getXmlFragment("default").createTreeWalker((node) => node instanceof Y.XmlText);
  const found = [...inBlocks, ...inNodes].filter((text) => String(text).startsWith(FIRST_TYPED));
  if (found.length !== 1) throw new Violation("the typist's paragraph is not there once", found.map(String));
  return found[0];
}

/**
 * A person who types into one paragraph with a stock y-websocket client, which gets no receipts. A word counts as
 * acknowledged once a second client has seen it, since the server relays only what it has journalled.
 */
export class Typist {
  /** The paragraph, as far as it is acknowledged. */
  line = FIRST_TYPED;
  #ydoc = new Y.Doc();
  #words = 0;

  constructor(
    private readonly documentId: string,
    private readonly server: Supervisor<Product>,
    private readonly deployment: Deployment,
    private readonly dice: Dice,
  ) {}

  async run() {
    const ticket = await signTicket({
      secret: SECRET,
      user: "ada",
      doc: this.documentId,
      write: true,
      ttlSeconds: 3600,
    });
    for (let isDone = false; !isDone; ) {
      const server = await this.server.running();
      const providers: WebsocketProvider[] = [];
      const join = (ydoc: Y.Doc) => {
        const provider = new WebsocketProvider(`${server.url.replace("http", "ws")}/sync`, this.documentId, ydoc, {
          protocols: ["blok-sync.v1", ticket],
          WebSocketPolyfill: WebSocket as Loose,
          disableBc: true,
        });
        // It would log each of Blok's frames as one that it cannot read.
        for (let type = 100; type <= 120; type++) provider.messageHandlers[type] = () => {};
        providers.push(provider);
        return new Promise((resolve) => provider.once("sync", resolve));
      };
      const lasts = (wait: Promise<unknown>) => Promise.race([wait, server.ended]).then(() => !server.isGone);
      try {
        isDone = await this.#visit(join, lasts);
      } finally {
        for (const provider of providers) {
          provider.destroy();
          provider.awareness.destroy();
        }
      }
      // A client that keeps its copy sends again what the room lacks, which would hide a loss. A reloaded page cannot.
      if (this.dice.chance(0.5)) this.#ydoc = new Y.Doc();
    }
  }

  /** Types until the scenario ends, which gives true, or until the server is killed. */
  async #visit(join: (ydoc: Y.Doc) => Promise<unknown>, lasts: (wait: Promise<unknown>) => Promise<boolean>) {
    const [{ story }, peer] = [this.deployment, new Y.Doc()];
    if (!(await lasts(join(peer)))) return false;
    const found = String(typedText(peer));
    if (found !== this.line && found !== `${this.line} t${this.#words}z`)
      throw new Violation("typing is lost or doubled", { found, acknowledged: this.line });
    if (!(await lasts(join(this.#ydoc)))) return false;
    const mine = typedText(this.#ydoc);
    for (;;) {
      const call = { writes: true, isRetry: false };
      this.server.calls.add(call);
      while (String(typedText(peer)) !== String(mine))
        if (!(await lasts(new Promise((resolve) => peer.once("update", resolve))))) break;
      this.server.calls.delete(call);
      if (String(typedText(peer)) !== String(mine)) return false;
      if (this.line !== String(mine)) story.count("acknowledged typed words");
      this.line = String(mine);
      if (this.deployment.isEnding) return true;
      if (!(await lasts(once(story, "progress")))) return false;
      mine.insert(mine.length, ` t${++this.#words}z`);
      story.tell(`the typist types t${this.#words}z`);
    }
  }
}
