import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { settingsOf } from "../../src/toolkit/app.js";
import { createEndpoint } from "../../src/toolkit/http/endpoint.js";
import { listen } from "../../src/toolkit/http/node.js";
import { createApp } from "../../src/toolkit/index.js";
import { Runtime } from "../../src/toolkit/runtime.js";
import { readSettings } from "../../src/toolkit/settings.js";
import type { Loose } from "./folder.js";

/** An app called `yard`, on a command line and over HTTP. The header `x-user` signs in; `guest` may only read. */
export function yard(parts: object, env: Record<string, string> = {}) {
  const definition: Loose = { name: "yard", version: "1.0.0", ...parts };
  const logs: string[] = [];
  const run = async (...argv: string[]) => {
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    const output = Promise.all([text(stdout), text(stderr)]);
    const code = await createApp(definition).run(argv, { env, stdin: Readable.from([]), stdout, stderr });
    for (const stream of [stdout, stderr]) stream.end();
    const [out, err] = await output;
    return { code, out, err, json: (): Loose => JSON.parse(out) };
  };
  const serve = async () => {
    const { settings } = readSettings(settingsOf(definition), [], env);
    const runtime = new Runtime(definition, settings, env, (line) => void logs.push(line));
    const authenticate = ({ headers }: Request) => {
      const principal = headers.get("x-user") ?? "ada";
      return { principal, scopes: principal === "guest" ? ["r"] : ["r", "w"] };
    };
    const scopes = { read: ["r"], write: ["w"] };
    const options: Loose = { kind: "http", listen: "127.0.0.1:0", auth: { kind: "custom", authenticate }, scopes };
    const server = await listen(await createEndpoint(runtime, options), options);
    onTestFinished(() => server.close().then(() => runtime.close()));
    return server.url;
  };
  return { run, serve, logs };
}
