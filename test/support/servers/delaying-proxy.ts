import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { WebSocket, WebSocketServer } from "ws";

/**
 * A loopback WebSocket proxy that can keep a client's message, and those behind it, from the server for a while.
 * It asks for the server's port at each connection, so it follows a server that has restarted on another.
 */
export async function delayingProxy(port: () => number, isAwaited: (message: Buffer) => boolean) {
  let delay: (() => Promise<void>) | undefined;
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (client, { url, headers }) => {
    const upstream = new WebSocket(`ws://127.0.0.1:${port()}${url}`, headers["sec-websocket-protocol"]?.split(/, */));
    let queue: Promise<unknown> = new Promise((resolve) => upstream.once("open", resolve));
    client.on("message", (message: Buffer) => {
      if (isAwaited(message)) queue = queue.then(() => delay?.());
      queue = queue.then(() => upstream.send(message));
    });
    upstream.on("message", (message) => client.send(message));
    upstream.on("error", () => {}).on("close", (code) => (code >= 4000 ? client.close(code) : client.terminate()));
    client.on("close", () => upstream.close());
  });
  await once(server, "listening");
  onTestFinished(() => {
    for (const client of server.clients) client.terminate();
    server.close();
  });
  return {
    port: (server.address() as AddressInfo).port,
    /** Each of the next awaited messages is passed on only when one of `steps` has run. */
    meanwhile(...steps: (() => Promise<unknown>)[]) {
      delay = async () => void (await steps.shift()?.());
    },
  };
}
