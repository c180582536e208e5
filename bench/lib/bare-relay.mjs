// The least that a Yjs relay does: apply each update and pass it on. Prints its port.
import * as decoding from "lib0/decoding";
import * as encoding from "lib0/encoding";
import { WebSocketServer } from "ws";
import * as sync from "y-protocols/sync";
import * as Y from "yjs";

const ydoc = new Y.Doc();
const server = new WebSocketServer({ host: "127.0.0.1", port: 0 }, () => console.log(server.address().port));
const frame = (write) => encoding.encode((encoder) => [encoding.writeVarUint(encoder, 0), write(encoder)]);

ydoc.on("update", (update, sender) => {
  const bytes = frame((encoder) => sync.writeUpdate(encoder, update));
  for (const socket of server.clients) if (socket !== sender) socket.send(bytes);
});
server.on("connection", (socket) =>
  socket.on("message", (bytes) => {
    const decoder = decoding.createDecoder(bytes);
    if (decoding.readVarUint(decoder) !== 0) return;
    const answer = frame((encoder) => sync.readSyncMessage(decoder, encoder, ydoc, socket));
    if (answer.length > 1) socket.send(answer);
  }),
);
