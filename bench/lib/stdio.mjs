import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const BIN = fileURLToPath(new URL("../../bin/coscribe.mjs", import.meta.url));
const PEER = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));

/**
 * Starts a Node MCP server and shakes hands. The client is bare JSON-RPC, so that its own cost is in no figure.
 * The server gets only `env`: NODE_EXTRA_CA_CERTS or NODE_OPTIONS would add their time to every start.
 */
export async function connect(scratch, args, env = {}) {
  const child = spawn(process.execPath, args, { env });
  const waiting = new Map();
  let [lastId, stderr] = [0, ""];
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = JSON.parse(line);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });
  const closed = once(child, "close").then(() => {
    for (const answer of waiting.values()) answer({ error: { message: `the server exited\n${stderr}` } });
  });
  const close = () => {
    child.stdin.end();
    return closed;
  };
  scratch.defer(close);

  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = async (method, params) => {
    const { result, error } = await new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      send({ id: lastId, method, params });
    });
    if (error || result.isError) throw new Error(`${method} failed: ${error?.message ?? result.content[0].text}`);
    return result;
  };
  const call = async (name, input) => (await request("tools/call", { name, arguments: input })).structuredContent;

  const clientInfo = { name: "bench", version: "1.0.0" };
  const { instructions } = await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  return { child, pid: child.pid, instructions, request, call, close };
}

/** The built binary on a folder of documents, with new state. */
export function startCoscribe(scratch, folder, flags = []) {
  const env = { COSCRIBE_DATA_DIR: scratch.folder() };
  return connect(scratch, [BIN, "mcp", "--source", `files:${folder}`, ...flags], env);
}

/** The reference file server, which is what an agent would otherwise edit these files with. */
export function startPeer(scratch, folder) {
  return connect(scratch, [PEER, folder]);
}
