export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };
export type Path = (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The objects in a list, or none when the value is no list. */
export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** Reads a key without reaching the prototype, since documents may use keys such as `constructor`. */
export function own(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

export function keysOf(object: JsonObject): string[] {
  return Object.keys(object).filter((key) => object[key] !== undefined);
}

/**
 * `{...base, ...more}`, for code that runs for every block. On Node 20, each object whose literal starts with a spread
 * and then adds keys gets a hidden class of its own, which makes it many times slower to build, read and collect.
 */
export function extended<Base extends object, More extends object>(base: Base | undefined, more: More): Base & More {
  return { __proto__: Object.prototype, ...base, ...more } as object as Base & More;
}

/** Deep equality, blind to key order and to keys that hold `undefined`. */
export function equal(a: unknown, b: unknown): boolean {
  // Kept this short so that V8 inlines it in loops over long lists, whose items are mostly the same objects.
  return a === b || equalMembers(a, b);
}

function equalMembers(a: unknown, b: unknown): boolean {
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = keysOf(a);
  return keys.length === keysOf(b).length && keys.every((key) => equal(a[key], own(b, key)));
}

export function getAt(root: Json | undefined, path: Path): Json | undefined {
  let value = root;
  for (const key of path) {
    if (Array.isArray(value)) value = value[Number(key)];
    else value = isObject(value) ? own(value, String(key)) : undefined;
  }
  return value;
}

/**
 * A copy of `root` with `value` at `path`; `undefined` removes a key. What is not on the path is shared. Lists in
 * `unshared`, which only the caller holds, are changed in place, and each list that is copied joins them.
 */
export function setAt(
  root: Json | undefined,
  path: Path,
  value: Json | undefined,
  unshared?: Set<Json[]>,
): Json | undefined {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  const inner = setAt(getAt(root, [key]), rest, value, unshared);
  if (Array.isArray(root)) {
    const at = Number(key);
    if (unshared?.has(root) && at in root) return root.fill(inner ?? null, at, at + 1);
    const list = root.with(at, inner ?? null);
    unshared?.delete(root);
    unshared?.add(list);
    return list;
  }
  const copy = extended(isObject(root) ? root : undefined, { [key]: inner });
  if (inner === undefined) delete copy[key];
  return copy;
}

/** A copy of `root` with the value at each path replaced, in one pass however many paths there are. */
export function mapAt(root: JsonObject, paths: Path[], change: (value: Json, path: Path) => Json): JsonObject {
  const copy = { ...root };
  const copied = new Set<unknown>([copy]);
  for (const path of paths) {
    let holder = copy as Record<string | number, unknown>;
    for (const key of path.slice(0, -1)) {
      const inner = holder[key] as object;
      if (!copied.has(inner)) holder[key] = Array.isArray(inner) ? [...inner] : { ...inner };
      holder = holder[key] as typeof holder;
      copied.add(holder);
    }
    const last = path.at(-1) ?? "";
    holder[last] = change(holder[last] as Json, path);
  }
  return copy;
}

/** Remembers what `look` says of each list. It is for questions that read a whole long list, and are asked often. */
export function oncePerList<T>(look: (list: Json[]) => T): (list: Json[]) => T {
  const known = new WeakMap<Json[], T>();
  return (list): T => {
    if (!known.has(list)) known.set(list, look(list));
    return known.get(list) as T;
  };
}

/** Compact JSON with sorted keys: equal values give equal text. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const keys = keysOf(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join()}}`;
}
