import type { Loose } from "../support/folder.js";
import { AWKWARD, damaged } from "./damage.js";
import type { Trial } from "./trial.js";

/** JSON values that parsing and printing would change. */
export const FRAGILE = ["12345678901234567890", "1.50", "1E+2", '"\\u0041\\/"', '{"2":0,"1":0}'];
/** The key under which a fragile value is planted. No editor knows it. */
export const PLANTED = "planted";

const ODD = [null, true, 0, -1, 2.5, 1e9, "", "x", "2", [], {}, [null], [[]], ["x"], [{}], { type: "text" }];
const STRINGS = [...AWKWARD, '"', "\\", '\\"}]', '{"blocks":[', "\n", "\0", "\ud83c", "<b>", "&amp"];
const KEYS = ["id", "type", "content", "children", "blocks", "parent", "data", "attrs", "props", "text", "marks"];

function holdersIn(value: Loose, found: Loose[] = []): Loose[] {
  if (typeof value !== "object" || value === null) return found;
  found.push(value);
  for (const inner of Object.values(value)) holdersIn(inner, found);
  return found;
}

/** Changes one thing somewhere in `root`: drops, repeats, moves or replaces a value, or adds a key. */
export function mutate(trial: Trial, root: Loose): void {
  const holders = holdersIn(root);
  const holder = trial.pick(holders);
  const key = trial.pick(Object.keys(holder)) ?? 0;
  const put = (name: string | number, value: unknown) => {
    holder[name] = structuredClone(value);
  };
  const twin = trial.pick(holders.filter((other) => key in other))?.[key] ?? null;
  // A segment of Blok 2 has no keys but its own once its text is edited.
  const newKey = typeof holder.text === "string" && !holder.type ? "marks" : trial.pick(KEYS);
  trial.pick([
    () => (Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key]),
    () => put(Array.isArray(holder) ? holder.length : key, twin),
    () => put(Array.isArray(holder) ? holder.length : newKey, trial.chance(0.5) ? twin : trial.pick(ODD)),
    () => put(key, trial.pick(ODD)),
    () => put(key, typeof holder[key] === "string" ? holder[key] + trial.pick(STRINGS) : twin),
  ])();
}

/** Copies of the objects. Some have a key whose value `spellJson` writes in a fragile form. */
export function planted(trial: Trial, objects: Loose[]): Loose[] {
  return objects.map((one) => ({ ...(trial.chance(0.3) && { [PLANTED]: trial.upTo(FRAGILE.length) }), ...one }));
}

/** JSON as no library prints it: uneven white space, needless escapes, and keys that come twice. */
function uneven(trial: Trial, value: Loose): string {
  const space = () => (trial.chance(0.7) ? "" : trial.pick([" ", " ", "\n", "\n  ", "\t", "\r\n    "]));
  const listed = (open: string, members: string[], close: string) =>
    open + (members.map((member) => space() + member + space()).join(",") || space()) + close;
  if (Array.isArray(value))
    return listed(
      "[",
      value.map((item) => uneven(trial, item)),
      "]",
    );
  if (typeof value === "object" && value !== null) {
    const members = Object.entries(value).flatMap(([key, inner]) => {
      if (key === PLANTED) return `"${key}":${JSON.stringify(inner)}`;
      const member = (held: unknown) => `${uneven(trial, key)}${space()}:${space()}${uneven(trial, held)}`;
      return trial.chance(0.02) ? [member(trial.pick(ODD)), member(inner)] : member(inner);
    });
    return listed("{", members, "}");
  }
  const text = JSON.stringify(value);
  if (!trial.chance(0.1)) return text;
  if (Number.isInteger(value)) return text + trial.pick([".0", "e0"]);
  return text.replace(/(?<=^")[^\\"]/, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The text of a file that holds `root`. It is `even` if a library could have printed it. */
export function spellJson(trial: Trial, root: Loose): { text: string; even: boolean } {
  const even = trial.chance(0.65);
  const printed = even ? JSON.stringify(root, null, trial.pick([0, 2, 2, 4, "\t"])) : uneven(trial, root);
  const body = printed.replace(
    new RegExp(`(?<="${PLANTED}": ?)[0-4]\\b(?!\\.)`, "g"),
    (index) => FRAGILE[Number(index)],
  );
  const ended = body + trial.pick(["", "\n"]);
  const text =
    (trial.chance(0.05) ? "\uFEFF" : "") + (even && trial.chance(0.15) ? ended.replaceAll("\n", "\r\n") : ended);
  return trial.chance(0.06) ? { text: damaged(trial, text, [...'{}[]",:\\\n']), even: false } : { text, even };
}
