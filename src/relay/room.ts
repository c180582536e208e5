import type { OwnedRoom } from "../owned-room/owned-room.js";
import { LAYOUTS } from "../room/index.js";
import { type Entry, writeEntries } from "../room/protocol/awareness.js";
import { encodeFrame, type Frame } from "../room/protocol/frames.js";
import type { Peer } from "./peer.js";
import { Presence } from "./presence.js";

type Status = Extract<Frame, { type: "status" }>;

/** An open document and the sockets in it. */
export class Room {
  readonly owned: OwnedRoom;
  readonly presence = new Presence();
  readonly peers = new Set<Peer>();
  #told: Status;

  constructor(owned: OwnedRoom) {
    this.owned = owned;
    this.#told = this.#status();
    owned.onStatus(() => this.#tellStatus());
    owned.onUpdate(() => this.#tellStatus());
    owned.onUpdate((update, origin) =>
      this.#broadcast({ type: "update", update }, (peer) => peer !== origin || peer.wantsEcho),
    );
  }

  join(peer: Peer): void {
    peer.send({
      type: "control",
      epoch: this.owned.epoch,
      format: LAYOUTS[this.owned.room.dialect].format,
      lineage: this.owned.lineage,
    });
    peer.send({ type: "limits", maxMessageBytes: peer.messageBytes });
    if (peer.wantsStatus) peer.send(this.#status());
    peer.send({ type: "identities", identities: this.presence.identities });
    this.#broadcast({ type: "query" });
    this.peers.add(peer);
    this.showPresence(peer);
  }

  leave(peer: Peer): void {
    if (!this.peers.delete(peer)) return;
    this.#changePresence(() => this.presence.leave(peer));
  }

  showPresence(peer: Peer, entries: Entry[] = this.presence.entries): void {
    if (entries.length > 0) peer.send({ type: "awareness", update: writeEntries(entries) });
  }

  publish(peer: Peer, entries: Entry[]): void {
    this.#changePresence(() => {
      const { relay, reply } = this.presence.publish(peer, entries);
      this.showPresence(peer, reply);
      return relay;
    });
  }

  #status(): Status {
    return { type: "status", paused: this.owned.paused, missing: this.owned.missing };
  }

  #tellStatus(): void {
    const [told, now] = [this.#told, this.#status()];
    this.#told = now;
    if (now.paused !== told.paused || now.missing !== told.missing) this.#broadcast(now, (peer) => peer.wantsStatus);
  }

  #changePresence(change: () => Entry[]): void {
    const before = JSON.stringify(this.presence.identities);
    const entries = change();
    if (entries.length === 0) return;
    const { identities } = this.presence;
    if (JSON.stringify(identities) !== before) this.#broadcast({ type: "identities", identities });
    // The sender gets it too: a stock client that hears nothing for 30 seconds reconnects.
    this.#broadcast({ type: "awareness", update: writeEntries(entries) });
  }

  #broadcast(frame: Frame, to: (peer: Peer) => boolean = (): boolean => true): void {
    const bytes = encodeFrame(frame);
    for (const peer of this.peers) if (to(peer)) peer.sendBytes(bytes);
  }
}
