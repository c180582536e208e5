import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Client as ModernClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernTransport } from "@modelcontextprotocol/client/stdio";
import { Client as LegacyClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { onTestFinished } from "vitest";
import type { Loose } from "./folder.js";

export const BIN = fileURLToPath(new URL("../../bin/coscribe.mjs", import.meta.url));

/** Runs the built binary once, with only the given variables. */
export async function cli(args: string[], env: Record<string, string> = {}, stdin = "") {
  const child = spawn(process.execPath, [BIN, ...args], { env: { PATH: process.env.PATH, ...env } });
  child.stdin.on("error", () => {}).end(stdin);
  const exited = new Promise<number | null>((resolve) => child.on("close", resolve));
  const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), exited]);
  return { code, stdout, stderr, json: (): Loose => JSON.parse(stdout) };
}

export type Era = "2025" | "2026";

/** Connects one of the two official clients to the built binary over stdio. */
export async function connect(
  env: Record<string, string>,
  { era = "2025" as Era, args = [BIN, "mcp"], name = "test" } = {},
) {
  const [info, server] = [
    { name, version: "1.0.0" },
    { command: process.execPath, args, env },
  ];
  const [client, transport]: Loose[] =
    era === "2025"
      ? [new LegacyClient(info), new LegacyTransport(server)]
      : [new ModernClient(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }), new ModernTransport(server)];
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (tool: string, input: object = {}): Promise<Loose> =>
    (await client.callTool({ name: tool, arguments: input })).structuredContent;
  return { client, transport, call };
}
