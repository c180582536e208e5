import type { Readable, Writable } from "node:stream";
import { UsageError } from "../errors.js";
import { isLoopback } from "../http/hosts.js";
import { checkHttp, type HttpOptions, httpChoices, parseAddress } from "../http/options.js";
import type { Runtime } from "../runtime.js";
import { serveOverStdio } from "./stdio.js";

/** The checked HTTP options of an app, or undefined when it serves stdio. */
export function httpOptionsOf<Context>({ app, settings, prefix }: Runtime<Context>): HttpOptions | undefined {
  const own = (): HttpOptions | undefined => {
    const { transport, auth } = httpChoices(settings, prefix);
    if (!transport?.listen) return undefined;
    const leaves = !isLoopback(parseAddress(transport.listen).hostname);
    if (leaves && auth.kind === "none") {
      throw new UsageError(`${transport.listen} is not a loopback address, so callers must sign in.`, {
        hint: `Set ${prefix}_HTTP_TOKEN, or pass --public with --auth oauth.`,
      });
    }
    return {
      ...transport,
      public: transport.public || (leaves && auth.kind === "token"),
      auth,
      scopes: { read: [`${app.name}.read`], write: [`${app.name}.write`] },
    };
  };
  const options = app.http ? app.http(settings) : own();
  if (options) checkHttp(options);
  return options;
}

/** Serves MCP until the input closes or, over HTTP, until SIGTERM or SIGINT. */
export async function serveUntilStopped<Context>(
  runtime: Runtime<Context>,
  stdin: Readable,
  stdout: Writable,
): Promise<void> {
  const options = httpOptionsOf(runtime);
  await runtime.start();
  if (options?.listen === undefined) return serveOverStdio(runtime, stdin, stdout).closed;
  const [{ createEndpoint }, { listen }] = await Promise.all([
    import("../http/endpoint.js"),
    import("../http/node.js"),
  ]);
  const server = await listen(await createEndpoint(runtime, options), { ...options, listen: options.listen });
  // Use `on`, not `once`: npx and the terminal may each deliver the same Ctrl-C, and the second would kill the process.
  const stopped = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  runtime.log("listening", { url: server.url });
  await stopped;
  await server.close();
  await runtime.close();
}
