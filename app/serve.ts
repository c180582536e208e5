import { CoscribeError } from "../src/document/errors.js";
import { closeStore } from "../src/handles/stored-file.js";
import { claimSource, runningServer } from "../src/relay/announcement.js";
import { keptSecret, randomSecret } from "../src/relay/secret.js";
import { MIN_SECRET_LENGTH, signTicket } from "../src/room/tickets.js";
import { messageOf, NotConfiguredError, UsageError } from "../src/toolkit/errors.js";
import type { Settings } from "../src/toolkit/settings.js";
import type { HandlerContext } from "../src/toolkit/tool.js";
import type { Engine } from "../src/tools/context.js";
import type { ServerOptions } from "./options.js";
import { servedPage } from "./serve-page.js";
import { openStore } from "./store.js";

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
  const { env, log, catalogs } = context;
  const secret = givenSecret(given);
  if (host !== undefined && secret === undefined) {
    throw new UsageError("--host needs a secret, which whoever signs your team's tickets must share.", {
      hint: `Set COSCRIBE_SECRET to at least ${MIN_SECRET_LENGTH} random characters.`,
    });
  }
  const { store, prefix } = await openStore(options, env, catalogs);
  const claim = claimSource(prefix);
  const key = randomSecret();
  const { startRelay } = await import("../src/relay/index.js");
  const [allowOrigins, allowHosts] = [given.list("allow-origin"), given.list("allow-host")];
  const lasting = secret ?? (await keptSecret(prefix));
  const site = page ? await servedPage({ options, context, store, prefix, secret: lasting }) : undefined;
  const secrets = [lasting, key];
  const relay = await startRelay({ store, host, port, secret: secrets, allowOrigins, allowHosts, page: site, log });
  claim.announce({ pid: process.pid, url: relay.url, key, secretGiven: secret !== undefined });

  let stopping = false;
  const stop = async (): Promise<void> => {
    if (stopping) return;
    stopping = true;
    try {
      await relay.close();
    } catch (error) {
      log(messageOf(error));
      process.exitCode = error instanceof CoscribeError ? error.exitCode : 1;
    }
    await site?.close();
    claim.release();
    await closeStore(store);
  };
  // The handlers stay, since npx and a terminal may each deliver the same Ctrl-C.
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, stop);
  const { url } = relay;
  // Programs add paths to the line on stdout, so the address with the token is a line of its own.
  const pageUrl = site && `${url}/#token=${site.token}`;
  if (pageUrl && process.stderr.isTTY) process.stderr.write(`Open the page: ${pageUrl}\n`);
  else if (pageUrl) log("Open the page", { pageUrl });
  return { url, syncUrl: `${url.replace(/^http/, "ws")}/sync`, port: relay.port, pid: process.pid, pageUrl };
}

export async function ticket(
  args: { documentId: string; user?: string; write: boolean; ttl: number },
  options: ServerOptions,
  given: Settings,
  { env, readOnly, catalogs }: Engine & HandlerContext,
): Promise<{ ticket: string; documentId: string; user: string; write: boolean }> {
  const { documentId, user = options.principal ?? "local", write, ttl } = args;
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
