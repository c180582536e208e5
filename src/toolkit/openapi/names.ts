import { createHash } from "node:crypto";
import { UsageError } from "../errors.js";
import { addressOf, type Operation } from "./operations.js";

const MAX_LENGTH = 64;
const HASH_LENGTH = 6;
const MIN_WORD = 4;
const FILLER = /^(a|an|the|for|of|to|in|on|by|from|with|and|api|controller)$/;
const SHORT = new Map(
  Object.entries({
    administration: "admin",
    application: "app",
    authenticated: "authed",
    authentication: "authn",
    authorization: "authz",
    configuration: "config",
    configurations: "configs",
    environment: "env",
    identifier: "id",
    information: "info",
    management: "mgmt",
    organization: "org",
    organizations: "orgs",
    parameters: "params",
    permissions: "perms",
    repositories: "repos",
    repository: "repo",
  }),
);

export function snakeCase(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/([A-Z])([A-Z][a-z]{2})/g, "$1_$2")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "_")
    .replace(/^_|_$/g, "");
}

export interface Naming {
  /** Names that the author chose. They are taken as they are. */
  chosen: Map<Operation, string>;
  prefix: string;
  abbreviate: boolean;
}

/**
 * Names every operation. A name depends on neither the order of the document nor a filter: operations that would share
 * one all end in a hash of their method and path. With abbreviation off a name may come out too long.
 */
export function nameAll(operations: Operation[], { chosen, prefix, abbreviate }: Naming): void {
  const uses = new Map<string, number>();
  for (const operation of operations) {
    const { operationId = "", method, path } = operation;
    const words = snakeCase(operationId) || snakeCase(`${method} ${path.replaceAll("{", " by ")}`);
    const own = `${prefix}${words}`.replace(/^\d/, "op_$&");
    operation.name = chosen.get(operation) ?? own;
    uses.set(operation.name, (uses.get(operation.name) ?? 0) + 1);
  }
  const taken = new Map<string, Operation>();
  for (const operation of operations) {
    const { name } = operation;
    if (!chosen.has(operation) && (uses.get(name) !== 1 || (abbreviate && name.length > MAX_LENGTH))) {
      const hash = createHash("sha256").update(addressOf(operation)).digest("hex").slice(0, HASH_LENGTH);
      const room = MAX_LENGTH - HASH_LENGTH - 1 - prefix.length;
      operation.name = `${abbreviate ? prefix + shortened(name.slice(prefix.length), room) : name}_${hash}`;
    }
    const other = taken.get(operation.name);
    if (other) {
      throw new UsageError(`${addressOf(other)} and ${addressOf(operation)} are both named ${operation.name}.`);
    }
    taken.set(operation.name, operation);
  }
}

export function checkName(operation: Operation): void {
  if (operation.name.length <= MAX_LENGTH) return;
  throw new UsageError(`The name of ${addressOf(operation)} is over ${MAX_LENGTH} characters: ${operation.name}`, {
    hint: "Give it a shorter one in names, or turn abbreviation on.",
  });
}

/** Shortens a name to fit `room`. The steps run from the mildest to the harshest, and stop once it fits. */
function shortened(name: string, room: number): string {
  const steps: ((words: string[]) => string[])[] = [
    (words): string[] => words.map((word) => SHORT.get(word) ?? word),
    (words): string[] => words.filter((word, at) => at === 0 || !FILLER.test(word)),
    (words): string[] => [...new Set(words)],
  ];
  let words = name.split("_");
  for (const step of steps) if (words.join("_").length > room) words = step(words);
  const over = (): boolean => words.join("_").length > room;
  // Cut one letter at a time from the longest word, so that no more is removed than needed.
  while (over() && words.some((word) => word.length > MIN_WORD)) {
    const most = Math.max(...words.map((word) => word.length));
    const at = words.findLastIndex((word) => word.length === most);
    words[at] = words[at]?.slice(0, Math.min(most - 1, room)) ?? "";
  }
  // Drop words from the middle, since the first ones name the action and the last ones its object.
  while (words.length > 2 && over()) words.splice(words.length >> 1, 1);
  return words.join("_");
}
