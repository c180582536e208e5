import type { WebSocket } from "ws";
import { CLOSE, encodeFrame, type Frame, PROTOCOL_V2 } from "../room/protocol/frames.js";
import { LIMITS } from "./limits.js";

export interface Admitted {
  documentId: string;
  user: string;
  principal: string;
  write: boolean;
  /** The largest frame that this socket may send. */
  messageBytes: number;
  wantsStatus: boolean;
  declinesEcho: boolean;
}

/** One admitted socket: who it is, and the way to write to it. */
export class Peer {
  readonly socket: WebSocket;
  readonly user: string;
  readonly write: boolean;
  readonly messageBytes: number;
  readonly wantsStatus: boolean;
  /** Speaks blok-sync.v2. */
  readonly acknowledged: boolean;
  /** Whether it is sent its own updates, which version 1 never is. */
  readonly wantsEcho: boolean;
  /**
   * The largest frame that may still be buffered. It is allowed on top of the backlog, so one big frame is not "slow".
   */
  #largest = 0;

  constructor(socket: WebSocket, { user, write, messageBytes, wantsStatus, declinesEcho }: Admitted) {
    this.socket = socket;
    this.user = user;
    this.write = write;
    this.messageBytes = messageBytes;
    this.wantsStatus = wantsStatus;
    this.acknowledged = socket.protocol === PROTOCOL_V2;
    this.wantsEcho = this.acknowledged && !declinesEcho;
  }

  send(frame: Frame): void {
    this.sendBytes(encodeFrame(frame));
  }

  sendBytes(bytes: Uint8Array): void {
    const { socket } = this;
    if (socket.readyState !== socket.OPEN) return;
    const waiting = socket.bufferedAmount;
    if (waiting > LIMITS.backlogBytes + this.#largest) {
      this.close(CLOSE.policy, "slow reader");
      return;
    }
    this.#largest = Math.max(waiting > 0 ? this.#largest : 0, bytes.length);
    socket.send(bytes);
  }

  close(code: number, reason: string): void {
    this.socket.close(code, reason);
    // A paused socket would never read the peer's close frame.
    this.socket.resume();
  }
}
