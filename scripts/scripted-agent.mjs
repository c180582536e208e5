import { setTimeout as pause } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

// A fixed list of MCP calls on the sample "notes". No model is involved.
const STEPS = [
  {
    says: "edits a sentence",
    commands: [{ name: "text.replace", args: { id: "intro", range: { find: "peas" }, with: "broad beans" } }],
  },
  {
    says: "ticks one job and adds another",
    commands: [
      { name: "block.update", args: { id: "sow", data: { checked: true } } },
      { name: "markdown.insert", args: { markdown: "- [ ] Net the brassicas", position: { after: "stakes" } } },
    ],
  },
  {
    says: "proposes a change, for you to accept or reject",
    propose: { reason: "Seedlings are safer if we plan for a late frost." },
    commands: [{ name: "text.replace", args: { id: "frost-text", range: { find: "mid-April" }, with: "early May" } }],
  },
];

/** Connects to the MCP server that `server` starts, and stays in the room until `signal` aborts. */
export async function runScriptedAgent(server, { pauseMs, signal }) {
  const client = new Client({ name: "scripted-agent", version: "1.0.0" });
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  try {
    await client.connect(new StdioClientTransport(server), { signal });
    await client.callTool({ name: "doc_read", arguments: { documentId: "notes" } }, { signal });
    for (const { says, ...batch } of STEPS) {
      await pause(pauseMs, undefined, { signal });
      const call = { name: "doc_execute", arguments: { documentId: "notes", ...batch } };
      const { isError, structuredContent } = await client.callTool(call, { signal });
      // You may have changed the words that it looks for.
      console.log(`  The scripted agent ${isError ? `was refused: ${structuredContent.error.message}` : `${says}.`}`);
    }
    console.log("The script is over. Try Undo, Accept and Reject in the page's Activity panel.");
    await stopped;
  } catch (error) {
    if (!signal.aborted) console.error(`The scripted agent failed: ${error.message}`);
  } finally {
    await client.close();
  }
}
