import { askJson, checkServiceUrl } from "../sources/http.js";
import { AUTHORIZE_MS, type Authorize } from "../src/request/access.js";
import { UsageError } from "../src/toolkit/errors.js";
import { loadModule } from "../src/toolkit/load-module.js";

const MAX_ANSWER_BYTES = 64 * 1024;

/** The check that `--authorize` names: a webhook's URL, or the path of a module whose default export it is. */
export async function loadAuthorize(given: Authorize | string | undefined): Promise<Authorize | undefined> {
  if (typeof given !== "string") return given;
  if (/^https?:\/\//i.test(given)) {
    checkServiceUrl("--authorize", given);
    return async (principal: string, documentId: string, write: boolean): Promise<boolean> => {
      const body = JSON.stringify({ principal, documentId, write });
      const { status, json } = await askJson(given, {
        method: "POST",
        body,
        timeoutMs: AUTHORIZE_MS,
        maxBytes: MAX_ANSWER_BYTES,
      });
      return status === 200 && (json as { allowed?: unknown } | null)?.allowed === true;
    };
  }
  const check = (await loadModule("--authorize", given)).default;
  if (typeof check === "function") return check as Authorize;
  throw new UsageError(
    `--authorize: the default export of ${given} must be (principal, documentId, write) => boolean.`,
  );
}
