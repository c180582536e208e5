import type * as z from "zod";
import type { JsonObject } from "../document/json.js";
import type { Block, BlockNode } from "../document/model.js";
import { requireKnown } from "../read/lookup.js";
import { deleteBlock, moveBlock } from "./arrange.js";
import { STEPS } from "./budget.js";
import { type Command, defineCommand } from "./command.js";
import { patchedData } from "./data.js";
import type { Draft } from "./draft.js";
import { insertNode } from "./insert.js";
import { checkDeletable } from "./locks.js";
import { findSpot, type Placement } from "./place.js";

/**
 * The document as a custom command sees it, with the batch's earlier changes applied. Every change is validated, and is
 * part of the batch's one undo step.
 */
export interface HostDraft {
  /** Returns a copy of a block, with its rich fields as segments. Throws `BLOCK_NOT_FOUND`. */
  block(id: string): Pick<Block, "id" | "type" | "parent" | "data" | "tunes">;
  /** The ids of a block's children in order. Pass `null` for the top level. */
  children(parent: string | null): readonly string[];
  /** Merges keys into the block's data, guarded ones too; `null` removes one. */
  update(id: string, change: { data: JsonObject }): void;
  /** Inserts a block with its children, by default at the end of the document. Returns its id. */
  insert(node: BlockNode, where?: Placement): string;
  move(id: string, where: Placement): void;
  remove(id: string): void;
}

/** A custom command that agents can use in a batch beside the built-in ones. Make one with `defineCommand`. */
export interface HostCommand<Args extends z.ZodObject = z.ZodObject> {
  /** `family.verb`. */
  name: string;
  summary: string;
  guidance?: string;
  args: Args;
  example?: z.input<Args>;
  readOnly?: boolean;
  /** The result's `id` is a new block, so the command may carry a `ref`. */
  creates?: boolean;
  /**
   * Carries out the command and returns its result. It must be synchronous, and may run more than once for one batch,
   * so it should change nothing but the draft.
   */
  run(draft: HostDraft, args: z.output<Args>): object | undefined;
}

/**
 * Describes a command of your own, for `createServer({commands})`. Unknown arguments are always refused.
 *
 * @example
 * const clear = defineCommand({
 *   name: "rating.clear", summary: "Set a rating to no stars.", args: z.object({ id: blockId }),
 *   run: (draft, { id }) => void draft.update(id, { data: { stars: 0 } }),
 * });
 */
export function defineHostCommand<Args extends z.ZodObject>(command: HostCommand<Args>): HostCommand {
  if (/^[a-z][\w-]*\.[a-z]\w*$/i.test(command.name)) return command as HostCommand;
  throw new TypeError(`A command's name is family.verb, not ${JSON.stringify(command.name)}.`);
}

export function hosted({ name, summary, guidance, args, example, readOnly, creates, run }: HostCommand): Command {
  return defineCommand({
    ...{ name, summary, guidance, args, example, readOnly, creates },
    run(draft, given) {
      const result = run(facade(draft, readOnly), given) ?? {};
      if (!(result instanceof Promise)) return result;
      result.catch(() => {});
      throw new TypeError(`${name} returned a promise; a command must not await.`);
    },
  });
}

function facade(draft: Draft, readOnly = false): HostDraft {
  const writable = (): Draft => {
    if (readOnly) throw new TypeError("A readOnly command cannot change the document.");
    return draft;
  };
  const copy = <T>(value: T): T => {
    draft.budget?.spend(STEPS.clone);
    draft.budget?.scan(value);
    return structuredClone(value);
  };
  return {
    // A copy, since blocks are shared with the open document.
    block(id): ReturnType<HostDraft["block"]> {
      const { type, parent, data, tunes } = draft.block(id);
      return copy({ id, type, parent, data, tunes });
    },
    children(parent): string[] {
      const ids = draft.children(parent);
      draft.budget?.spend(STEPS.lookUp + ids.length * STEPS.sibling);
      return [...ids];
    },
    update(id, { data }): void {
      const block = writable().block(id);
      draft.update(id, {
        data: patchedData(draft, block, requireKnown(draft.catalog, block), copy(data), {
          path: "",
          trusted: true,
        }),
      });
    },
    insert: (node, where = {}): string => insertNode(writable(), copy(node), findSpot(draft, where)),
    move: (id, where): void => moveBlock(writable(), draft.block(id), findSpot(draft, where)),
    remove(id): void {
      checkDeletable(writable(), draft.block(id));
      deleteBlock(draft, draft.block(id));
    },
  };
}
