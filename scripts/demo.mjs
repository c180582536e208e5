import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

// `npm start`: an MCP client reads, edits and undoes on a scratch copy of the samples.
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "coscribe-demo-"));
const docs = join(scratch, "docs");
const client = new Client({ name: "demo", version: "1.0.0" });

async function call(name, args) {
  console.log(`\n> ${name} ${JSON.stringify(args)}`);
  const { structuredContent, isError } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(JSON.stringify(structuredContent));
  return structuredContent;
}

/** The lines of `text` that `other` lacks. */
function showLines(sign, text, other) {
  const known = new Set(other.split("\n"));
  for (const line of text.split("\n")) if (!known.has(line)) console.log(`  ${sign} ${line.trim()}`);
}

async function editAndUndo(documentId, id, find, replacement) {
  const file = () => readFileSync(join(docs, `${documentId}.json`), "utf8");
  const before = file();
  const { blocks } = await call("doc_read", { documentId, limit: 4 });
  for (const row of blocks) console.log(`  ${row.id.padEnd(12)}${row.type.padEnd(11)}${row.text ?? ""}`.trimEnd());

  const commands = [{ name: "text.replace", args: { id, range: { find }, with: replacement } }];
  const { changed, delivery } = await call("doc_execute", { documentId, commands });
  console.log(`  updated: ${changed.updated.join(", ")}; durable: ${delivery.durable}. In ${documentId}.json:`);
  showLines("-", before, file());
  showLines("+", file(), before);

  await call("doc_execute", { documentId, commands: [{ name: "history.undo" }] });
  if (file() !== before) throw new Error(`Undo did not restore ${documentId}.json.`);
  console.log(`  ${documentId}.json is as it was, byte for byte.`);
}

try {
  cpSync(here("../fixtures/samples"), docs, { recursive: true });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [here("../bin/coscribe.mjs"), "mcp", "--source", `files:${docs}`],
      env: { COSCRIBE_DATA_DIR: join(scratch, "data") },
    }),
  );
  const { tools } = await client.listTools();
  console.log(`Connected to Coscribe over stdio. Tools: ${tools.map((tool) => tool.name).join(", ")}`);
  const { documents } = await call("doc_list_documents", {});
  for (const { id, title } of documents) console.log(`  ${id.padEnd(12)}${title}`);
  await editAndUndo("notes", "intro", "peas", "beans");
  await editAndUndo("post", "lead", "twenty minutes", "thirty minutes");
  console.log("\nREADME.md shows how to connect your own client.");
} finally {
  await client.close();
  rmSync(scratch, { recursive: true, force: true });
}
