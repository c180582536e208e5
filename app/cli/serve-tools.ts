import * as z from "zod";
import type { Settings } from "../../src/toolkit/settings.js";
import type { Tool } from "../../src/toolkit/tool.js";
import { defineTool, documentId, type Engine } from "../../src/tools/context.js";
import type { ServerOptions } from "../options.js";

const MAX_TICKET_SECONDS = 30 * 24 * 3600;

/** The commands of the built-in room server. Their work loads only when one runs. */
export function serveTools(options: ServerOptions, given: Settings): Tool<Engine>[] {
  const serve = defineTool({
    name: "serve",
    only: "cli",
    title: "Serve the documents as live rooms",
    description:
      "Run a room server for the source until it is stopped, and print its URL. Edits are written back to the documents. Other coscribe processes on the same source join its rooms by themselves.",
    input: z.object({
      port: z.number().int().min(0).max(65535).default(8788).describe("0 picks a free port"),
      host: z.string().min(1).optional().describe("Where to listen (default 127.0.0.1); needs COSCRIBE_SECRET"),
      page: z.boolean().default(true).describe("Serve the page at /; --no-page leaves only /sync and /health"),
    }),
    risk: "write",
    openWorld: false,
    examples: [{ description: "On any free port", args: { port: 0 } }],
    render: ({ url }: { url: string }) => url,
    handler: async (args, ctx) => (await import("./serve.js")).serve(args, options, given, ctx),
  });
  const ticket = defineTool({
    name: "ticket",
    only: "cli",
    title: "Sign a ticket for a room",
    description: "Print a ticket with which your own client joins one document's room on `coscribe serve`.",
    input: z.object({
      documentId,
      user: z.string().min(1).max(128).optional().describe("Who joins (default: the principal)"),
      write: z.boolean().default(false).describe("Allow edits"),
      ttl: z.number().int().min(1).max(MAX_TICKET_SECONDS).default(43_200).describe("Seconds in which it can connect"),
    }),
    risk: "read",
    openWorld: false,
    positional: ["documentId"],
    examples: [{ description: "Let Ada edit", args: { documentId: "notes", user: "ada", write: true } }],
    render: ({ ticket }: { ticket: string }) => ticket,
    handler: async (args, ctx) => (await import("./serve.js")).ticket(args, options, given, ctx),
  });
  return [serve, ticket];
}
