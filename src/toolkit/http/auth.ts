import { createHash, timingSafeEqual } from "node:crypto";
import { withDeadline } from "../deadline.js";
import type { Identity } from "../tool.js";
import type { Auth, HttpOptions } from "./options.js";

const SIGN_IN_MS = 5000;

export type Need = "read" | "write";

/** Tells who an HTTP request is from. */
export interface Authenticator {
  /** Returns the caller's identity, or the response that refuses the request. */
  authenticate(request: Request): Promise<Identity | Response>;
  refuseScope(request: Request, need: Need): Response;
  /** Answers the routes that need no sign-in. */
  route?(pathname: string): Response | undefined;
}

export function refusal(
  status: number,
  error: string,
  description: string,
  headers: Record<string, string> = {},
): Response {
  return Response.json({ error, error_description: description }, { status, headers });
}

/** A refusal with its `WWW-Authenticate` header. A request with no credentials at all gets no error code there. */
export function challenge(
  status: number,
  error: string | undefined,
  description: string,
  extra: Record<string, string>,
): Response {
  const fields = { ...(error && { error, error_description: description }), ...extra };
  const header = Object.entries(fields).map(([name, value]) => `${name}="${value.replace(/[^ !#-[\]-~]/g, "'")}"`);
  return refusal(status, error ?? "unauthorized", description, {
    "www-authenticate": `Bearer ${header.join(", ")}`.trim(),
  });
}

export function tokenAuthenticator(token: string, options: HttpOptions): Authenticator {
  // Digests have one length, so the comparison's time tells nothing of the token.
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  const wanted = digest(token);
  const authenticate = ({ headers }: Request): Identity | null => {
    const [, sent = ""] = /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "") ?? [];
    return timingSafeEqual(digest(sent), wanted) ? { principal: "token", scopes: options.scopes.write } : null;
  };
  return customAuthenticator({ kind: "custom", authenticate }, options);
}

export function customAuthenticator(auth: Extract<Auth, { kind: "custom" }>, { scopes }: HttpOptions): Authenticator {
  return {
    async authenticate(request: Request): Promise<Identity | Response> {
      try {
        // The host's check gets the headers, and cannot use up the body.
        const bare = new Request(request.url, { method: request.method, headers: request.headers });
        const signed = await withDeadline(request.signal, SIGN_IN_MS, async () => auth.authenticate(bare));
        const valid = typeof signed?.principal === "string" && signed.principal !== "" && Array.isArray(signed.scopes);
        return valid
          ? { principal: signed.principal, scopes: signed.scopes }
          : challenge(401, undefined, "Sign in first.", {});
      } catch {
        return refusal(503, "temporarily_unavailable", "The sign-in could not be checked.", { "retry-after": "5" });
      }
    },
    refuseScope: (_request: Request, need: Need): Response =>
      challenge(403, "insufficient_scope", `This needs the scope ${scopes[need][0]}.`, {
        scope: scopes[need][0] ?? "",
      }),
  };
}
