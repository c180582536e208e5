import type { Awareness } from "y-protocols/awareness";
import { isObject } from "../../../src/document/json.js";
import type { RoomChange, RoomDocument } from "../../../src/room/layout.js";
import { type Caret, endOf, type Pinned, pin, unpin } from "../place.js";
import { type PageView, placeOf } from "../view.js";
import { el, str } from "./dom.js";
import { boxesOf } from "./inline.js";

const MAX_HIGHLIGHTS = 100;

interface Peer {
  /** Its cursor as published, to tell when it moves. */
  published: string;
  caret: Pinned;
  name: string;
  color: string;
  agent: boolean;
  drawn: HTMLElement[];
}

/** Shows where the others are and what agents have just written, and tells the others where this person is. */
export class Presence {
  readonly #room: RoomDocument;
  readonly #awareness: Awareness;
  readonly #view: PageView;
  readonly #peers = new Map<number, Peer>();
  #published = "";

  constructor(room: RoomDocument, awareness: Awareness, view: PageView, signal: AbortSignal) {
    this.#room = room;
    this.#awareness = awareness;
    this.#view = view;
    const read = (): void => this.#read();
    awareness.on("change", read);
    signal.addEventListener("abort", () => {
      awareness.off("change", read);
      this.publish(undefined);
    });
    read();
  }

  publish(caret: Caret | undefined): void {
    const cursor = caret ? pin(this.#room, caret) : null;
    const [state, published] = [this.#awareness.getLocalState(), JSON.stringify(cursor)];
    if (!state || published === this.#published) return;
    this.#published = published;
    this.#awareness.setLocalState({ ...state, blockId: caret?.id || null, cursor });
  }

  /** Draws the cursors again: all of them, or those in the given blocks. */
  redraw(ids?: Set<string>): void {
    for (const peer of this.#peers.values()) if (!ids || ids.has(peer.caret.id)) this.#draw(peer);
  }

  /** Highlights what a transaction wrote, unless it came from a person who is here. */
  highlight({ ids, transaction: { local, beforeState, afterState } }: RoomChange): void {
    const states = this.#awareness.getStates();
    const byAgent = (client: number): boolean => !states.has(client) || !!states.get(client)?.agent;
    const isNew = (client: number, clock: number): boolean => byAgent(client) && clock > (beforeState.get(client) ?? 0);
    if (local || ![...afterState].some(([client, clock]) => isNew(client, clock))) return;
    const spans = [...ids].slice(0, MAX_HIGHLIGHTS).flatMap((id) => {
      const fields = Object.entries(this.#room.chars(id)).flatMap(([field, runs]) => {
        let end = 0;
        return runs.flatMap(([client, clock, length]) => {
          end += length;
          const fresh = Math.min(length, clock + length - (beforeState.get(client) ?? 0));
          return isNew(client, clock + length) ? [{ id, field, start: end - fresh, end }] : [];
        });
      });
      // A block that only holds the changed ones is not itself news.
      if (fields.length > 0 || !this.#room.children(id).some((child) => ids.has(child))) this.flash(id);
      return fields;
    });
    for (const span of spans.slice(0, MAX_HIGHLIGHTS)) {
      for (const box of this.#overlay(span, "ed-fresh")) box.onanimationend = (): void => box.remove();
    }
  }

  flash(id: string): void {
    const block = this.#view.block(id);
    if (!block) return;
    for (const animation of block.getAnimations()) animation.currentTime = 0;
    block.classList.add("ed-landed");
    block.onanimationend = ({ target }): unknown => target === block && block.classList.remove("ed-landed");
  }

  #read(): void {
    const states = this.#awareness.getStates();
    for (const client of new Set([...states.keys(), ...this.#peers.keys()])) {
      const { user, agent, agentCursor, cursor, activeAt } = states.get(client) ?? {};
      const [old, given] = [this.#peers.get(client), agent ? agentCursor : cursor];
      const published = JSON.stringify([given, user, agent && activeAt]);
      if (client === this.#awareness.clientID || old?.published === published) continue;
      for (const element of old?.drawn ?? []) element.remove();
      this.#peers.delete(client);
      if (!isObject(given)) continue;
      const [id, field, end] = [str(given.blockId ?? given.id), str(given.field), Math.max(0, Number(given.end) || 0)];
      const start = agent ? end : Number(given.start) || 0;
      const caret = { id, field, start, end, pins: Array.isArray(given.pins) ? given.pins : undefined };
      const color = agent ? "var(--agent)" : /^#[\da-f]{6}$/i.test(str(user?.color)) ? user.color : "#57606a";
      const peer = {
        published,
        caret: agent ? pin(this.#room, caret) : caret,
        name: str(user?.name),
        color,
        agent: !!agent,
        drawn: [],
      };
      this.#peers.set(client, peer);
      this.#draw(peer);
      // A deletion names no author, so the agent's cursor is what tells of it.
      if (agent && old) this.flash(id);
    }
  }

  #draw(peer: Peer): void {
    for (const element of peer.drawn) element.remove();
    let caret: Caret = peer.caret;
    try {
      caret = unpin(this.#room, peer.caret);
    } catch {
      // A peer's broken position costs only its precision.
    }
    // An agent that changed a block as a whole stands at the end of its first text.
    const first = !caret.field && this.#view.block(caret.id)?.querySelector<HTMLElement>(".ed-field");
    if (first) caret = endOf(this.#room, placeOf(first));
    const [bar] = this.#overlay({ ...caret, start: caret.end }, "ed-cursor");
    const name = peer.name.slice(0, 40) || "Someone";
    bar?.append(el("span", {}, name, peer.agent && el("b", {}, "Agent")));
    bar?.classList.toggle("ed-agent", peer.agent);
    bar?.classList.toggle(
      "ed-flipped",
      bar.getBoundingClientRect().left > this.#view.element.getBoundingClientRect().right - 160,
    );
    peer.drawn = [...(bar ? [bar] : []), ...(caret.end > caret.start ? this.#overlay(caret, "ed-range") : [])];
    for (const element of peer.drawn) element.style.setProperty("--peer", peer.color);
  }

  /** Lays boxes over a stretch of text. They stand in its field, and so move with it. */
  #overlay(caret: Caret, className: string): HTMLElement[] {
    const field = this.#view.field(caret);
    if (!field) return [];
    const frame = field.getBoundingClientRect();
    return boxesOf(field, caret.start, caret.end).map(({ left, top, width, height }) => {
      const box = el("div", { className, ariaHidden: "true" });
      Object.assign(box.style, {
        left: `${left - frame.left}px`,
        top: `${top - frame.top}px`,
        width: `${width}px`,
        height: `${height}px`,
      });
      return field.appendChild(box);
    });
  }
}
