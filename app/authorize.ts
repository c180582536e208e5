import { askJson, checkServiceUrl } from "../sources/http.js";
import { AUTHORIZE_MS, type Authorize } from "../src/request/access.js";
import { messageOf, UsageError } from "../src/toolkit/errors.js";
import { loadModule } from "../src/toolkit/load-module.js";
import type { Log } from "./log.js";

const MAX_ANSWER_BYTES = 64 * 1024;
/** A listing asks about every document, so an outage would otherwise log a line for each. */
const LOG_EVERY_MS = 10_000;

/** The check that `--authorize` names: a webhook's URL, or the path of a module whose default export it is. */
export async function loadAuthorize(given: Authorize | string | undefined, log: Log): Promise<Authorize | undefined> {
  if (typeof given !== "string") return given && withFailuresLogged(given, log);
  return withFailuresLogged(/^https?:\/\//i.test(given) ? webhookCheck(given) : await moduleCheck(given), log);
}

/** A caller cannot tell a check that failed from a no, so the host's log is the only place that shows it. */
export function withFailuresLogged(check: Authorize, log: Log): Authorize {
  let loggedAt = Number.NEGATIVE_INFINITY;
  return async (principal: string, documentId: string, write: boolean): Promise<boolean> => {
    try {
      return await check(principal, documentId, write);
    } catch (error) {
      if (performance.now() - loggedAt >= LOG_EVERY_MS) {
        loggedAt = performance.now();
        log("The access check failed, which counts as no.", { documentId, error: messageOf(error) });
      }
      return false;
    }
  };
}

function webhookCheck(url: string): Authorize {
  checkServiceUrl("--authorize", url);
  return async (principal: string, documentId: string, write: boolean): Promise<boolean> => {
    const { status, json } = await askJson(url, {
      method: "POST",
      body: JSON.stringify({ principal, documentId, write }),
      timeoutMs: AUTHORIZE_MS,
      maxBytes: MAX_ANSWER_BYTES,
    });
    if (status === 403) return false;
    if (status !== 200) throw new Error(`The webhook answered ${status}.`);
    const allowed: unknown = Object(json).allowed;
    if (typeof allowed !== "boolean") throw new Error('The webhook\'s answer has no boolean "allowed".');
    return allowed;
  };
}

async function moduleCheck(path: string): Promise<Authorize> {
  const check = (await loadModule("--authorize", path)).default;
  if (typeof check === "function") return check as Authorize;
  throw new UsageError(`--authorize: the default export of ${path} must be (principal, documentId, write) => boolean.`);
}
