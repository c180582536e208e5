// The least that an SDK server does over HTTP: one tool that does nothing, with no sign-in. Prints its URL.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "bare", version: "1.0.0" });
  server.registerTool("nothing", {}, () => ({ content: [] }));
  return server;
});
const server = createServer(toNodeHandler(handler)).listen(0, "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}/mcp`),
);
