import { once } from "node:events";
import { HocuspocusProvider, HocuspocusProviderWebsocket } from "@hocuspocus/provider";
import { Server } from "@hocuspocus/server";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import * as Y from "yjs";
import type { ServerOptions } from "../../../app/options.js";
import type { Loose } from "../folder.js";
import { eventually, SECRET, ticketFor, typist } from "./serve.js";

/** A Hocuspocus server in this process. Its own `listen` would bind every interface. */
export async function hocuspocus(configuration: Loose = {}, socketOptions = {}) {
  const server = new Server({ quiet: true, ...configuration }, socketOptions);
  await once(server.httpServer.listen(0, "127.0.0.1"), "listening");
  const drop = () => {
    for (const socket of server.webSocketServer.clients) socket.terminate();
  };
  const stop = () => {
    drop();
    return server.destroy();
  };
  return { port: server.address.port, documents: server.hocuspocus.documents, drop, stop };
}

export const joining = (port: number): ServerOptions => ({
  source: undefined,
  sync: { url: `ws://127.0.0.1:${port}`, protocol: "hocuspocus" },
  tickets: { kind: "secret", secret: SECRET },
});

/** An unmodified Hocuspocus provider, once it has synced or been turned away. */
export async function visitor(
  { port }: { port: number },
  name: string,
  { user = "ada", write = true, ticket = "", ydoc = new Y.Doc() } = {},
) {
  const refusals: (string | number)[] = [];
  const socket = new HocuspocusProviderWebsocket({
    url: `ws://127.0.0.1:${port}`,
    WebSocketPolyfill: WebSocket,
    delay: 50,
    minDelay: 20,
    maxDelay: 200,
    onClose: ({ event }) => void (event.code >= 4000 && refusals.push(event.code)),
  });
  const provider = new HocuspocusProvider({
    websocketProvider: socket,
    name,
    document: ydoc,
    token: ticket || (await ticketFor(name, { user, write })),
    onAuthenticationFailed: ({ reason }) => void refusals.push(reason),
  });
  provider.attach();
  const leave = () => {
    provider.destroy();
    // `ws` reports a close during the handshake as an error, after the provider has stopped listening.
    (socket.webSocket as Loose)?.on("error", () => {});
    socket.destroy();
  };
  onTestFinished(leave);
  await eventually(() => {
    if (!provider.synced && refusals.length === 0) throw new Error("The provider has not synced.");
  });
  return {
    ydoc,
    provider,
    refusals,
    leave,
    ...typist(ydoc),
    names: () => [...(provider.awareness?.getStates().values() ?? [])].flatMap((state) => state.user?.name ?? []),
  };
}
