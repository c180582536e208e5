import { CoscribeError } from "../document/errors.js";

/** Who is calling, and what the transport allows them. */
export interface Caller {
  principal: string;
  clientName: string;
  /** False in read-only mode, or without the write scope. */
  mayWrite: boolean;
  /** Names the process, when it serves one client. */
  session: string | null;
  signal: AbortSignal;
}

/** The agent, as author stamps and rooms name it. */
export interface Actor {
  id: string;
  name: string;
  kind: "agent";
  onBehalfOf?: string;
  color?: string;
}

export type Authorize = (principal: string, documentId: string, write: boolean) => boolean | Promise<boolean>;
export type AgentActor = (principal: string, clientName: string) => Actor;

export function cleanClientName(name: string): string {
  return name.replace(/[^A-Za-z0-9._-]/gu, "-").slice(0, 64) || "mcp-client";
}

export function defaultActor(principal: string, clientName: string): Actor {
  return { id: `agent:${principal}:${clientName}`, name: clientName, kind: "agent", onBehalfOf: principal };
}

/** Fails closed: a check that throws says no. */
export async function isAllowed(
  authorize: Authorize | undefined,
  caller: Caller,
  id: string,
  write: boolean,
): Promise<boolean> {
  try {
    return !authorize || (await authorize(caller.principal, id, write)) === true;
  } catch {
    return false;
  }
}

export async function checkAccess(
  authorize: Authorize | undefined,
  caller: Caller,
  id: string,
  write: boolean,
): Promise<void> {
  if (write && !caller.mayWrite) throw new CoscribeError("READ_ONLY", "This connection may only read.");
  if (await isAllowed(authorize, caller, id, write)) return;
  throw new CoscribeError("FORBIDDEN", `You may not ${write ? "change" : "read"} this document.`);
}
