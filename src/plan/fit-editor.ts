import { REAL_EDITORS } from "../dialects/index.js";
import type { Catalog } from "../document/catalog.js";
import type { Warning } from "../document/errors.js";
import { type Block, PAGE_KEYS, type Reader, sameContent, walk } from "../document/model.js";
import type { HostEditor, Need, RealEditor } from "../document/real-editor.js";
import { changedSince } from "../document/sharing/narrow.js";
import type { Draft } from "./draft.js";

const MAX_LOSSES = 30;

/**
 * Ends a batch: adapts the blocks that the real editor could not open, and warns of what it may not keep. A batch that
 * `replays` recorded changes, as an undo does, is left as it is, and warns only of what no editor copes with.
 */
export function fitEditor(draft: Draft, replays: boolean): void {
  const { base, catalog } = draft;
  const editor = REAL_EDITORS[draft.dialect];
  if (!editor) return;
  const host = hostEditor(base, catalog, editor);
  const warnings = new Map<string, Warning & { count: number }>();
  const warn = ({ feature, loss, field }: Need, blockId?: string): void => {
    if (!loss || (feature && (replays || host.firstOf([feature])))) return;
    const message = feature
      ? `${loss} If the app's editor copes, its manifest can say so: editorHas "${feature}".`
      : loss;
    const earlier = warnings.get(message);
    if (earlier) earlier.count++;
    else warnings.set(message, { code: "EDITOR_LOSS", message, blockId, field, count: 1 });
  };

  for (const block of draft.touched()) {
    const before = base.get(block.id);
    if (before && sameContent(before, block)) continue;
    const adapted = !replays && catalog.isBuiltIn(block) ? editor.adapt?.(block, before, host) : undefined;
    if (adapted) draft.update(block.id, { type: adapted.type, data: adapted.data });
    if (adapted?.note) draft.warn("CORRECTED", adapted.note, { blockId: block.id });
    for (const need of newNeeds(editor, catalog, draft.block(block.id), before)) warn(need, block.id);
  }
  for (const key of PAGE_KEYS) {
    if (draft.page()[key] !== undefined && base.page()[key] === undefined)
      warn({ feature: key, loss: editor.pageLosses?.[key] });
  }
  // These have a limit of their own, so that a batch's other warnings cannot hide a loss.
  draft.warnings.push(...[...warnings.values()].slice(0, MAX_LOSSES));
}

/** The first need of each kind that `block` has and `before` did not. */
function newNeeds(editor: RealEditor, catalog: Catalog, block: Block, before: Block | undefined): Need[] {
  const needs = new Map<string | undefined, Need>();
  const changed = before?.type === block.type && catalog.narrows(before) ? changedSince(before.data) : undefined;
  for (const need of editor.needsOf(block, catalog, changed))
    if (need.loss && !needs.has(need.loss)) needs.set(need.loss, need);
  for (const { loss } of before && needs.size > 0 ? editor.needsOf(before, catalog) : []) {
    needs.delete(loss);
    if (needs.size === 0) break;
  }
  return [...needs.values()];
}

/** Reads `doc` only as far as the questions need, and no block twice. Most batches ask nothing. */
function hostEditor(doc: Reader, catalog: Catalog, editor: RealEditor): HostEditor {
  const used = new Set<string>();
  const unread = walk(doc);
  return {
    firstOf(features: string[]): string | undefined {
      const wanted = (feature: string): boolean => features.includes(feature);
      let found = features.find((feature) => catalog.editorHas.has(feature)) ?? [...used].find(wanted);
      while (found === undefined) {
        const next = unread.next();
        if (next.done) break;
        for (const { feature } of editor.needsOf(next.value[0], catalog)) {
          if (feature === undefined) continue;
          used.add(feature);
          if (wanted(feature)) found ??= feature;
        }
      }
      return found;
    },
  };
}
