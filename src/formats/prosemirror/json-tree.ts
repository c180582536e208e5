import { equal, type Json, type JsonObject } from "../../document/json.js";
import { checkSize } from "../../document/limits.js";
import { applyPatch, type BytePatch, PatchWriter } from "../../document/patch.js";
import { indentOf, patchJson, type Style, writeJson } from "../json/json-text.js";
import { scan } from "../json/scan.js";
import type { Codec, Value } from "./codec.js";

type Span = [start: number, end: number];

/** Where a value's children lie, counted from its own first byte. */
interface Layout {
  starts: ArrayLike<number>;
  ends: ArrayLike<number>;
  /** How often a child has been looked for. After a few times, `indexes` pays. */
  asked?: number;
  indexes?: Map<Json, number>;
}

export interface Rewriting {
  /** For a new value, the one that it replaces. */
  origins: Map<Value, Value>;
  /** For a new value, the text that it once had, as the history recorded it. */
  sources: Map<Value, string>;
}

/** Stands for a value's children while the rest of it is patched. No document holds U+0000 in this place. */
const CHILDREN = "\0";
const WRITTEN = JSON.stringify(CHILDREN);
const FEW = 8;

/** A JSON file whose objects nest, with the bytes of each. A new version keeps the bytes of every object that it shares. */
export class JsonTree {
  bytes: Buffer;
  root: Value;
  readonly #codec: Pick<Codec, "childKey">;
  readonly #style: Style;
  /** Null for the root's children, so that a new root need not be noted for each. */
  readonly #parents = new WeakMap<Value, Value | null>();
  readonly #layouts = new WeakMap<Value, Layout>();

  constructor(bytes: Buffer, root: Value, codec: Pick<Codec, "childKey">) {
    [this.bytes, this.root, this.#codec] = [bytes, root, codec];
    this.#adopt(root, true);
    const head = bytes.toString("utf8", 0, 4096);
    const unit = /^\s*[[{][ \t]*(?:\r\n?|\n)([ \t]*)\S/.exec(head)?.[1];
    this.#style = {
      eol: /\r\n?|\n/.exec(head)?.[0] ?? "\n",
      unit: unit ?? "  ",
      spaced: /"\s*: /.test(head.slice(0, 64)),
    };
  }

  textOf(value: Value): string {
    return this.bytes.toString("utf8", ...this.#spanOf(value));
  }

  /** The bytes of a new root. This object is unchanged until `commit`. With `afresh`, nothing of the old bytes is kept. */
  rewrite(root: Value, how: Rewriting, afresh = false): { bytes: Buffer; patch: BytePatch; commit(): void } {
    const out = new PatchWriter();
    const [layouts, retyped]: [Map<Value, Layout>, Value[]] = [new Map(), []];
    const style = this.#style;

    const text = (value: Value, written: string): void => {
      out.write(written);
      retyped.push(value);
      checkSize(out.length);
    };
    /** `indent` is that of the line that the value starts on, or undefined if it shares the line. */
    const write = (value: Value, indent: string | undefined): void => {
      const old = value === root ? this.root : this.#parents.has(value) ? value : how.origins.get(value);
      const source = how.sources.get(value);
      const span = old && this.#spanOf(old);
      const own = span && this.#indentAt(span[1]);
      const hasChildren = (one: Value): boolean => this.#childrenOf(one).length > 0;
      if (source !== undefined && (!old || equal(JSON.parse(source), value)))
        text(value, patched(source, value, style, indent));
      else if (!(old && hasChildren(old)) && holdsOld(value)) writeHolder(value, old, indent);
      else if (!old || !span) text(value, writeJson(value, style, indent));
      else if (own !== undefined && own !== indent && value !== root)
        text(value, patched(this.textOf(old), value, style, indent));
      else if (old === value) out.copy(...span);
      else if (hasChildren(old) && hasChildren(value)) writeAround(value, old, span, own);
      else text(value, patchJson(this.textOf(old), value, style, own));
    };
    const holdsOld = (value: Value): boolean =>
      (this.#childrenOf(value) as Value[]).some(
        (child) => this.#parents.has(child) || how.origins.has(child) || holdsOld(child),
      );
    /** Writes a value whose children all come from elsewhere, as the second half of a split list, so that they keep their text. */
    const writeHolder = (value: Value, old: Value | undefined, indent: string | undefined): void => {
      const shell = this.#withChildren(value, [CHILDREN]);
      const written = old ? patched(this.textOf(old), shell, style, indent) : writeJson(shell, style, indent);
      const [head = "", tail = ""] = written.split(WRITTEN);
      const inner = indentOf(head);
      const gap = inner === undefined ? (style.spaced ? ", " : ",") : `,${style.eol}${inner}`;
      for (const [at, child] of (this.#childrenOf(value) as Value[]).entries()) {
        out.write(at === 0 ? head : gap);
        write(child, inner);
      }
      text(value, tail);
    };
    /** Writes a value's children one by one, inside the text of the value that it replaces. */
    const writeAround = (value: Value, old: Value, [start, end]: Span, own: string | undefined): void => {
      const [before, now] = [this.#childrenOf(old), this.#childrenOf(value)];
      const { starts, ends } = this.#layoutOf(old, start, end);
      const [first, last] = [start + (starts[0] ?? 0), start + (ends[before.length - 1] ?? 0)];
      const shell = this.#withChildren(value, [CHILDREN]);
      const isSame = equal(shell, this.#withChildren(old, [CHILDREN]));
      const template = (): string => this.#text(start, first) + WRITTEN + this.#text(last, end);
      const [head, tail] = isSame ? [] : patchJson(template(), shell, style, own).split(WRITTEN);
      const lead = /\s*$/.exec(this.#text(Math.max(start, first - 1024), first))?.[0] ?? "";
      const inner = this.#indentAt(start + (ends[0] ?? 0)) ?? indentOf(lead);
      const usual = before.length > 1 ? this.#text(start + (ends[0] ?? 0), start + (starts[1] ?? 0)) : undefined;
      const gap = usual ?? (indentOf(lead) === undefined ? (style.spaced ? ", " : ",") : `,${lead}`);
      const layout = { starts: new Uint32Array(now.length), ends: new Uint32Array(now.length) };
      const base = out.length;
      if (head === undefined) out.copy(start, first);
      else out.write(head);
      // `next` is the old child that is expected here, so a run of unchanged ones is copied without a look-up.
      for (let [at, next] = [0, 0]; at < now.length; at++) {
        const child = now[at] as Value;
        const was = child === before[next] ? next : this.#indexIn(old, how.origins.get(child) ?? child);
        if (at > 0 && was > 0) out.copy(start + (ends[was - 1] ?? 0), start + (starts[was] ?? 0));
        else if (at > 0) out.write(gap);
        layout.starts[at] = out.length - base;
        if (child === before[was]) out.copy(start + (starts[was] ?? 0), start + (ends[was] ?? 0));
        else write(child, was >= 0 ? this.#indentAt(start + (ends[was] ?? 0)) : inner);
        layout.ends[at] = out.length - base;
        if (was >= 0) next = was + 1;
      }
      if (tail === undefined) out.copy(last, end);
      else out.write(tail);
      layouts.set(value, layout);
    };

    if (afresh) text(root, `${writeJson(root, style, "")}${style.eol}`);
    else {
      const [start, end] = this.#spanOf(this.root);
      out.copy(0, start);
      write(root, undefined);
      out.copy(end, this.bytes.length);
    }
    checkSize(out.length);
    const bytes = applyPatch(this.bytes, out.patch);
    const commit = (): void => {
      [this.bytes, this.root] = [bytes, root];
      for (const [value, layout] of layouts) {
        this.#layouts.set(value, layout);
        for (const child of this.#childrenOf(value) as Value[]) this.#parents.set(child, value === root ? null : value);
      }
      for (const value of retyped) this.#adopt(value, value === root);
    };
    return { bytes, patch: out.patch, commit };
  }

  /** Notes the parents of all that a value holds, and forgets where they lay. */
  #adopt(value: Value, isRoot: boolean): void {
    this.#layouts.delete(value);
    for (const child of this.#childrenOf(value) as Value[]) {
      this.#parents.set(child, isRoot ? null : value);
      this.#adopt(child, false);
    }
  }

  #keyOf(value: Value): string | undefined {
    return Array.isArray(value) ? "" : this.#codec.childKey(value);
  }

  #childrenOf(value: Value): Json[] {
    const key = this.#keyOf(value);
    const children = key ? (value as JsonObject)[key] : key === "" ? value : undefined;
    return Array.isArray(children) ? children : [];
  }

  #withChildren(value: Value, children: Json[]): Value {
    return Array.isArray(value) ? children : { ...value, [this.#keyOf(value) ?? ""]: children };
  }

  #text(start: number, end: number): string {
    return this.bytes.toString("utf8", start, end);
  }

  /** The indentation of a value that is written over several lines, which its closing bracket has. */
  #indentAt(end: number): string | undefined {
    return indentOf(this.#text(Math.max(0, end - 1024), end - 1).replace(/^[\s\S]*[^\s]/, ""));
  }

  #spanOf(value: Value): Span {
    if (value === this.root) {
      const [open, close] = Array.isArray(value) ? ["[", "]"] : ["{", "}"];
      return [this.bytes.indexOf(open), this.bytes.lastIndexOf(close) + 1];
    }
    const parent = this.#parents.get(value) ?? this.root;
    const [start, end] = this.#spanOf(parent);
    const { starts, ends } = this.#layoutOf(parent, start, end);
    const index = this.#indexIn(parent, value);
    return [start + (starts[index] ?? 0), start + (ends[index] ?? 0)];
  }

  /** Call `#layoutOf` for the parent first. */
  #indexIn(parent: Value, child: Value): number {
    const [layout, children] = [this.#layouts.get(parent) as Layout, this.#childrenOf(parent)];
    layout.asked = (layout.asked ?? 0) + 1;
    if (layout.asked <= FEW || children.length <= FEW) return children.indexOf(child);
    layout.indexes ??= new Map(children.map((one, index) => [one, index]));
    return layout.indexes.get(child) ?? -1;
  }

  #layoutOf(value: Value, start: number, end: number): Layout {
    const layout = this.#layouts.get(value) ?? scan(this.bytes.subarray(start, end), this.#keyOf(value));
    this.#layouts.set(value, layout);
    return layout;
  }
}

/** A value's text, patched to hold `value` and moved to another depth. JSON has no line break inside a string. */
function patched(source: string, value: Value, style: Style, indent: string | undefined): string {
  const own = indentOf(source.slice(0, -1).replace(/^[\s\S]*[^\s]/, ""));
  if (own === undefined) return patchJson(source, value, style, own);
  const moved =
    indent === undefined
      ? onOneLine(source, style)
      : source.replace(new RegExp(`(?:\\r\\n?|\\n)(?:${own})?`, "g"), style.eol + indent);
  return patchJson(moved, value, style, indent);
}

/** JSON without its line breaks, and with its strings and numbers as they are written. */
function onOneLine(source: string, { spaced }: Style): string {
  return source.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|([,:])|\s+/g, (_, string = "", sign = "") =>
    sign && spaced ? `${sign} ` : string + sign,
  );
}
