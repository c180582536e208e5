import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { runScriptedAgent } from "./scripted-agent.mjs";

// `npm start`: serves a scratch copy of the samples until it is stopped.
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const quoted = (word) => (/^[\w/.:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const stop = new AbortController();
const stopped = once(stop.signal, "abort");
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => stop.abort());
process.stdout.on("error", () => stop.abort());

const scratch = mkdtempSync(join(tmpdir(), "coscribe-demo-"));
const docs = join(scratch, "docs");
cpSync(here("../fixtures/samples"), docs, { recursive: true });
// No other variable is passed on, so settings meant for real documents do not reach the demo.
const env = { COSCRIBE_DATA_DIR: join(scratch, "data") };
const argsOf = (command) => [here("../bin/coscribe.mjs"), command, "--source", `files:${docs}`];

const server = spawn(process.execPath, [...argsOf("serve"), "--port", "0"], { env });
process.on("exit", () => {
  server.kill();
  rmSync(scratch, { recursive: true, force: true });
});
const listening = new Promise((resolve) =>
  createInterface(server.stderr).on("line", (line) =>
    line.includes('"pageUrl"') ? resolve(JSON.parse(line).pageUrl) : console.error(line),
  ),
);
const exited = once(server, "close");
void exited.then(([code]) => {
  if (code) process.exitCode = code;
  stop.abort();
});

const unlessStopped = async (promise) => Promise.race([promise, stopped.then(() => undefined)]);
const pageUrl = await unlessStopped(listening);
if (pageUrl) {
  const connect = ["node", ...argsOf("mcp")].map(quoted).join(" ");
  console.log(`
Coscribe is serving a scratch copy of the samples. Ctrl-C stops it and deletes the copy.

Open the page:
  ${pageUrl}&doc=notes

Connect an MCP client with this stdio command:
  env COSCRIBE_DATA_DIR=${quoted(env.COSCRIBE_DATA_DIR)} ${connect}
`);
  const { isTTY } = process.stdin;
  const agent = "a scripted agent (fixed MCP calls, no model)";
  console.log(
    isTTY ? `Press Enter to watch ${agent} edit the page.` : `With no terminal to ask at, ${agent} starts now.`,
  );
  if (isTTY) await unlessStopped(once(process.stdin, "data"));
  const mcp = { command: process.execPath, args: argsOf("mcp"), env };
  if (!stop.signal.aborted) await runScriptedAgent(mcp, { pauseMs: isTTY ? 2000 : 0, signal: stop.signal });
}

await stopped;
server.kill();
await exited;
process.exit();
