import { CLIENT_INFO_META_KEY, type Tool as McpTool, Server } from "@modelcontextprotocol/server";
import type { Runtime } from "./runtime.js";
import { toJsonSchema } from "./schema.js";
import type { Tool } from "./tool.js";

/** A tool as MCP clients receive it. */
export async function describeTool<Context>(tool: Tool<Context>, readOnly: boolean): Promise<McpTool> {
  const reads = tool.risk === "read" || readOnly;
  const schema = toJsonSchema(tool.input);
  // The protocol defines the other two hints for writes only.
  const effects = reads
    ? {}
    : { destructiveHint: tool.risk === "destructive", idempotentHint: tool.idempotent ?? false };
  return {
    name: tool.name,
    title: tool.title,
    description: tool.description,
    inputSchema: ((await tool.advertise?.(schema)) ?? schema) as McpTool["inputSchema"],
    annotations: { readOnlyHint: reads, ...effects, openWorldHint: tool.openWorld ?? true },
  };
}

/** The factory that the SDK calls for each connection. Schemas are compiled once, outside it. */
export function serverFactory<Context>(runtime: Runtime<Context>): () => Server {
  const { name, title, version } = runtime.app;
  let tools: McpTool[] | undefined;
  return (): Server => {
    const server = new Server(
      { name, title, version },
      { capabilities: { tools: {} }, instructions: runtime.instructions },
    );
    server.setRequestHandler("tools/list", async () => {
      const offered = runtime.all("mcp").filter((tool) => runtime.offers(tool));
      tools ??= await Promise.all(offered.map((tool) => describeTool(tool, runtime.readOnly)));
      return { tools };
    });
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
      // A 2026 client names itself on every request; a 2025 client did so once, when it connected.
      const envelope = mcpReq.envelope as Record<string, { name?: string } | undefined> | undefined;
      const clientName = (envelope?.[CLIENT_INFO_META_KEY] ?? server.getClientVersion())?.name ?? "";
      const caller = { surface: "mcp", clientName, signal: mcpReq.signal } as const;
      const { data, text, error } = await runtime.call(params.name, params.arguments, caller);
      return {
        content: [{ type: "text", text: text ?? JSON.stringify(data) }],
        structuredContent: data,
        isError: error !== undefined,
      };
    });
    return server;
  };
}
