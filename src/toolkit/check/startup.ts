import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf } from "../errors.js";
import { captured } from "../testing/cli.js";
import { type Era, openClient } from "../testing/connect.js";
import type { Fault } from "./finding.js";

/** What Codex allows a server by default. */
const DEFAULT_STARTUP_MS = 10_000;

/** Starts the built server as a client would on a new machine: with no variables, in an empty home. */
export async function startupFaults(bin: string, era: Era, limitMs = DEFAULT_STARTUP_MS): Promise<Fault[]> {
  const home = await mkdtemp(join(tmpdir(), "toolkit-check-"));
  const env = { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot, HOME: home, USERPROFILE: home };
  const child = spawn(process.execPath, [resolve(bin), "mcp"], { cwd: home, env });
  const [stdout, stderr] = [captured(), captured()];
  child.stdout.on("data", (chunk) => stdout.stream.write(chunk));
  child.stderr.pipe(stderr.stream);
  child.stdin.on("error", () => {});
  let hung = false;
  const timer = setTimeout(() => {
    hung = child.kill("SIGKILL");
  }, limitMs);
  const ended = new Promise<string>((done) => {
    child.on("error", (error) => done(error.message));
    child.on("close", (code) => done(`It exited with code ${code}. ${stderr.text().slice(0, 500)}`.trim()));
  });

  const problems: string[] = [];
  try {
    const client = await openClient({ stdin: child.stdin, stdout: child.stdout, ended }, { era });
    await client.listTools().finally(() => client.close());
  } catch (error) {
    // The connection closes just before the exit code is known.
    const why = child.stdout.readableEnded ? await ended : messageOf(error);
    problems.push(hung ? `It did not list its tools within ${limitMs} ms.` : why);
  }
  clearTimeout(timer);
  child.kill("SIGKILL");
  child.stdout.resume();
  await ended;
  await rm(home, { recursive: true, force: true });
  const stray = stdout.text().match(/^(?!\{.*"jsonrpc").*\S.*$/m)?.[0];
  if (stray) problems.push(`It printed ${JSON.stringify(stray.slice(0, 80))} on stdout, which carries the protocol.`);
  return problems.map((problem) => [bin, problem]);
}
