import type { Catalog } from "./catalog.js";
import type { JsonObject } from "./json.js";
import type { Block, PageKey } from "./model.js";
import type { Narrowing } from "./sharing/narrow.js";

/** Something in a block that the dialect can store, and that only some set-ups of its editor show and keep. */
export interface Need {
  /** What the editor must have, by its name in the manifest's `editorHas`. Absent if no editor copes. */
  feature?: string;
  /** What happens without it, as a warning. Absent if the block only tells what the editor has. */
  loss?: string;
  field?: string;
}

/** What is known of one host's editor, from its manifest and from what the document already uses. */
export interface HostEditor {
  /** The first of `features` that the manifest names, or else the first that the document uses. */
  firstOf(features: string[]): string | undefined;
}

/** A block in a form that the editor opens. `note` is the warning, if that is more than a change of spelling. */
export interface Adapted {
  type: string;
  data: JsonObject;
  note?: string;
}

/** How the editor that a dialect is for treats what we write. */
export interface RealEditor {
  /** With `narrow`, it may pass over the other texts. */
  needsOf(block: Block, catalog: Catalog, narrow?: Narrowing): Iterable<Need>;
  /** The page fields that it may drop, each with its warning. */
  pageLosses?: Partial<Record<PageKey, string>>;
  /** For a block of a built-in type that the editor could not open, returns one that it can, or throws a refusal. */
  adapt?(block: Block, before: Block | undefined, host: HostEditor): Adapted | undefined;
}
