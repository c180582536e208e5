// The binary over HTTP with OAuth and an access check, beside a bare SDK server.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { blockId, paragraphs, writeDocument } from "../lib/documents.mjs";
import { heapOf } from "../lib/meters.mjs";
import { startProgram } from "../lib/rooms.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { BIN } from "../lib/stdio.mjs";

const lib = (name) => fileURLToPath(new URL(`../lib/${name}.mjs`, import.meta.url));
const [CLIENTS, DOCUMENTS, CALLS, WARM_UP] = [50, 200, 20_000, 4000];
const MIB = 1024 * 1024;
const META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
  "io.modelcontextprotocol/clientInfo": { name: "bench", version: "1.0.0" },
};

export default async function http(scratch) {
  const agent = new Agent({ keepAlive: true });
  scratch.defer(() => agent.destroy());
  const call = async (url, token, name, args) => {
    const headers = {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      authorization: `Bearer ${token}`,
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": name,
    };
    const body = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args, _meta: META } };
    const [response] = await once(
      request(url, { method: "POST", agent, headers }).end(JSON.stringify(body)),
      "response",
    );
    const answer = await text(response);
    assert(response.statusCode === 200 && !JSON.parse(answer).result.isError, answer);
  };

  const folder = scratch.folder();
  const paths = Array.from({ length: DOCUMENTS }, (_, at) => writeDocument(folder, `d${at}`, paragraphs(10)));
  const { url, tokens, heap } = await startHosted(scratch, folder);
  const { first: bareUrl } = await startProgram(scratch, [lib("bare-mcp")]);

  const rate = (one) => async () => 400_000 / (await timed(() => together(8, 400, one)));
  const { ours, bare } = await interleave(
    {
      ours: rate(() => call(url, tokens[0], "doc_read", { documentId: "d0" })),
      bare: rate(() => call(bareUrl, "", "nothing", {})),
    },
    { rounds: 9, warmUp: 3 },
  );

  // Every fifth call writes a mark of its own.
  let [next, written] = [0, 0];
  const mixed = (client) => {
    const documentId = `d${(next++ * 7) % (DOCUMENTS - 1)}`;
    if (next % 5 !== 0) return call(url, tokens[client], "doc_read", { documentId });
    const args = { id: blockId(next % 10), at: 0, text: `~${written++}~` };
    return call(url, tokens[client], "doc_execute", { documentId, commands: [{ name: "text.insert", args }] });
  };
  await together(CLIENTS, WARM_UP, mixed);
  const before = await heap();
  await together(CLIENTS, CALLS, mixed);
  const after = await heap();
  const saved = new Set(paths.flatMap((path) => readFileSync(path, "utf8").match(/~\d+~/g) ?? []));
  return [
    {
      name: "Authenticated read of 10 blocks",
      unit: "calls/s",
      value: ours,
      baseline: bare,
      against: "bare no-op",
      least: 0.7,
    },
    {
      name: `Of ${written.toLocaleString("en")} writes by 50 clients, not in the files`,
      unit: "writes",
      value: written - saved.size,
      target: 0,
    },
    {
      name: "Live heap after 20,000 more calls",
      unit: "MiB",
      value: after / MIB,
      baseline: before / MIB,
      against: "before",
      target: 1.1,
    },
  ];
}

async function together(clients, calls, one) {
  const each = async (_, client) => {
    for (let count = 0; count < calls / clients; count++) await one(client);
  };
  await Promise.all(Array.from({ length: clients }, each));
}

async function startHosted(scratch, folder) {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const jwks = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const keys = createServer((_request, response) => response.end(jwks)).listen(0, "127.0.0.1");
  await once(keys, "listening");
  scratch.defer(() => keys.close());
  const [iss, aud] = ["https://issuer.test", "https://docs.test/mcp"];
  const sign = (_, client) =>
    new SignJWT({ iss, aud, sub: `user${client}`, scope: "doc.read doc.write" })
      .setProtectedHeader({ alg: "RS256", typ: "at+jwt" })
      .setExpirationTime("1h")
      .sign(privateKey);

  const check = join(scratch.folder(), "check.mjs");
  writeFileSync(check, "export default async () => true;");
  const oauth = [
    "--auth",
    "oauth",
    "--oauth-issuer",
    iss,
    "--oauth-audience",
    aud,
    "--oauth-jwks",
    `http://127.0.0.1:${keys.address().port}/`,
  ];
  const flags = [
    "--http",
    "127.0.0.1:0",
    "--source",
    `files:${folder}`,
    "--authorize",
    check,
    "--rate-limit",
    "1000000",
    ...oauth,
  ];
  const child = spawn(process.execPath, ["--expose-gc", "--import", lib("heap-probe"), BIN, ...flags], {
    env: { COSCRIBE_DATA_DIR: scratch.folder() },
  });
  scratch.defer(() => child.kill() && once(child, "close"));
  const { url } = JSON.parse(await once(child.stderr, "data"));
  const heap = () => heapOf(child);
  return { url, heap, tokens: await Promise.all(Array.from({ length: CLIENTS }, sign)) };
}
