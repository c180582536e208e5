import { isNode, listOf, type Node, resolved, textOf, Unsupported } from "./document.js";

export const METHODS = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "TRACE"];

/** One operation of a document, as `include`, `risk` and an executor see it. */
export interface Operation {
  /** Its tool's name. */
  name: string;
  operationId?: string;
  /** In capitals. */
  method: string;
  /** The template: `/pets/{id}`. */
  path: string;
  tags: string[];
}

export interface Skipped {
  /** `GET /pets/{id}`, or the path alone when none of its operations can be read. */
  operation: string;
  reason: string;
}

/** An operation, with its own part of the document and its path's. */
export interface Found {
  operation: Operation;
  node: Node;
  pathItem: Node;
}

export function addressOf({ method, path }: Operation): string {
  return `${method} ${path}`;
}

/** Every operation under `paths`, not yet named. Webhooks and callbacks are calls that the API makes, and are left out. */
export function operationsOf(document: Node): { found: Found[]; skipped: Skipped[] } {
  const found: Found[] = [];
  const skipped: Skipped[] = [];
  for (const [path, given] of Object.entries(isNode(document.paths) ? document.paths : {})) {
    if (path.startsWith("x-")) continue;
    try {
      const pathItem = resolved(document, given);
      for (const [key, node] of Object.entries(pathItem)) {
        const method = key.toUpperCase();
        if (!METHODS.includes(method) || !isNode(node)) continue;
        const [operationId, tags] = [textOf(node.operationId) || undefined, listOf(node.tags).map(String)];
        found.push({ operation: { name: "", operationId, method, path, tags }, node, pathItem });
      }
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      skipped.push({ operation: path, reason: error.message });
    }
  }
  return { found, skipped };
}

/** Finds operations by tool name, `operationId`, or method and path, whatever the case. An exact spelling wins. */
export function finderOf(operations: Operation[]): (key: string) => Operation[] {
  const index = new Map<string, Set<Operation>>();
  for (const operation of operations) {
    for (const key of [operation.name, operation.operationId, addressOf(operation)]) {
      for (const entry of key ? [`=${key}`, `~${key.toLowerCase()}`] : []) {
        index.set(entry, (index.get(entry) ?? new Set<Operation>()).add(operation));
      }
    }
  }
  return (given): Operation[] => {
    const key = given.trim().replace(/^(\w+)\s+(?=\/)/, (_, method: string) => `${method.toUpperCase()} `);
    return [...(index.get(`=${key}`) ?? index.get(`~${key.toLowerCase()}`) ?? [])];
  };
}
