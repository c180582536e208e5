import { Readable, Writable } from "node:stream";
import type { App } from "../app.js";
import type { Env } from "../tool.js";

/** The environment and input that `cli` gives the app. */
export interface CliOptions {
  /** All the variables that the app sees. Default: none. */
  env?: Env;
  stdin?: string;
}

/** The exit code and output of a command that `cli` ran. */
export interface CliResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** A stream that keeps what is written to it. */
export function captured(): { stream: Writable; text(): string } {
  const chunks: Buffer[] = [];
  const stream = new Writable({
    write(chunk: Buffer, _encoding, done): void {
      chunks.push(chunk);
      done();
    },
  });
  return { stream, text: (): string => Buffer.concat(chunks).toString() };
}

/**
 * Runs one command line of an app in this process, and returns what it printed.
 *
 * @example
 * const { code, stdout } = await cli(app, ["list-notes", "--json"]);
 */
export async function cli(app: Pick<App, "run">, argv: string[], options: CliOptions = {}): Promise<CliResult> {
  const [stdout, stderr] = [captured(), captured()];
  const stdin = Readable.from([Buffer.from(options.stdin ?? "")]);
  const code = await app.run(argv, { env: options.env ?? {}, stdin, stdout: stdout.stream, stderr: stderr.stream });
  return { code, stdout: stdout.text(), stderr: stderr.text() };
}
