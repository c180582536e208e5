import { openSource, type SourceOptions } from "../../sources/index.js";
import { CoscribeError } from "../../src/document/errors.js";
import { runningServer } from "../../src/relay/announcement.js";
import { keptSecret } from "../../src/relay/secret.js";
import { MIN_SECRET_LENGTH, signTicket } from "../../src/room/protocol/tickets.js";
import { storedIdIn } from "../../src/store/source.js";
import { messageOf, NotConfiguredError, UsageError } from "../../src/toolkit/errors.js";
import type { Settings } from "../../src/toolkit/settings.js";
import type { HandlerContext } from "../../src/toolkit/tool.js";
import type { Engine } from "../../src/tools/context.js";
import type { ServerOptions } from "../options.js";
import { markdownOf } from "../settings.js";
import { openStore } from "../store.js";
import { type Carried, type Served, startServing } from "./serving.js";

const WATCH_MS = 500;

function givenSecret(given: Settings): string | undefined {
  const secret = given.text("COSCRIBE_SECRET");
  if (secret === undefined || secret.length >= MIN_SECRET_LENGTH) return secret;
  throw new UsageError(`COSCRIBE_SECRET must have at least ${MIN_SECRET_LENGTH} characters.`);
}

/** Resolves once the server listens. It then keeps the process alive until SIGTERM or SIGINT. */
export async function serve(
  { host, port, page }: { host?: string; port: number; page: boolean },
  options: ServerOptions,
  given: Settings,
  context: Engine & HandlerContext,
): Promise<{ url: string; syncUrl: string; port: number; pid: number; pageUrl?: string }> {
  const { log } = context;
  const secret = givenSecret(given);
  if (host !== undefined && secret === undefined) {
    throw new UsageError("--host needs a secret, which whoever signs your team's tickets must share.", {
      hint: `Set COSCRIBE_SECRET to at least ${MIN_SECRET_LENGTH} random characters.`,
    });
  }
  const settings = {
    host,
    page,
    secret,
    allowOrigins: given.list("allow-origin"),
    allowHosts: given.list("allow-host"),
  };
  // A server that others can reach publishes no Markdown unless asked to.
  const shared = secret !== undefined || settings.allowOrigins.length + settings.allowHosts.length > 0;
  const serving = { ...options, markdown: markdownOf(given) ?? (!shared && options.markdown) };
  const start = (at: number, carried?: Carried): Promise<Served> =>
    startServing(at, settings, serving, context, carried);
  const first = await start(port);
  let served: Promise<Served | undefined> = Promise.resolve(first);
  const fail = (error: unknown): undefined => {
    log(messageOf(error));
    process.exitCode = error instanceof CoscribeError ? error.exitCode : 1;
    clearInterval(watch);
  };
  const renewed = async (now: Served | undefined): Promise<Served | undefined> => {
    if (!now?.hasLostData()) return now;
    log("The data folder was deleted. Open rooms carry on, but history and proposals are gone.");
    return start(first.port, await now.handOver());
  };
  const watch = setInterval(() => {
    served = served.then(renewed).catch(fail);
  }, WATCH_MS);
  const stop = (): void => {
    clearInterval(watch);
    served = served
      .then(renewed)
      .then((now) => now?.stop().then(() => undefined))
      .catch(fail);
  };
  // Use `on`, not `once`: npx and the terminal may each deliver the same Ctrl-C.
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, stop);
  const { url, token } = first;
  // Scripts append paths to the URL on stdout, so the page's URL, with its token, goes to stderr.
  const pageUrl = token && `${url}/#token=${token}`;
  if (pageUrl && process.stderr.isTTY) process.stderr.write(`Open the page: ${pageUrl}\n`);
  else if (pageUrl) log("Open the page", { pageUrl });
  return { url, syncUrl: `${url.replace(/^http/, "ws")}/sync`, port: first.port, pid: process.pid, pageUrl };
}

/** A ticket must name the room as the server does. The folder need not be on this machine. */
function storedIdAt(folder: SourceOptions, id: string): Promise<string> {
  return openSource(folder).then(
    (source) => storedIdIn(source, id),
    () => id,
  );
}

export async function ticket(
  args: { documentId: string; user?: string; write: boolean; ttl: number },
  options: ServerOptions,
  given: Settings,
  { env, readOnly, catalogs }: Engine & HandlerContext,
): Promise<{ ticket: string; documentId: string; user: string; write: boolean }> {
  const { user = options.principal ?? "local", write, ttl } = args;
  const documentId =
    options.source?.kind === "files" ? await storedIdAt(options.source, args.documentId) : args.documentId;
  if (write && readOnly) throw new CoscribeError("READ_ONLY", "A ticket that writes is not signed in read-only mode.");
  const sourceSecret = async (): Promise<string> => {
    const { store, prefix } = await openStore(options, env, catalogs);
    await store.state.close();
    if (!runningServer(prefix)?.secretGiven) return keptSecret(prefix);
    throw new NotConfiguredError("The server on this source was started with COSCRIBE_SECRET.", {
      hint: "Set the same COSCRIBE_SECRET here.",
    });
  };
  const secret = givenSecret(given) ?? (await sourceSecret());
  const signed = await signTicket({ secret, user, doc: documentId, write, ttlSeconds: ttl });
  return { ticket: signed, documentId, user, write };
}
