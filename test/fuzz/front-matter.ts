import { getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { parse } from "yaml";
import { markdownFile } from "../formats/markdown/kit.js";
import { command } from "../support/command.js";
import { damaged } from "./damage.js";
import { editAndUndo } from "./edits.js";
import { asSaved } from "./random-markdown.js";
import { check, checkSame, type Trial } from "./trial.js";

// The keys of YAML and TOML front matter, which `doc.setProperties` splices.

const KEYS = ["title", "tags", "draft", "author", "a b"];
const YAML = [
  ...[" Peas", " 'Peas'", ' "Peas" # why', "", " 1.50", " ~", " 2027-03-01", " &x Peas", " !!str 1", " a\n  b"],
  ...[" [a, b]", " [ a,\n  b, ]", " []", "\n- a\n- b", "\n  - a # one\n\n  - 'b'", "\n  -\n  - a: 1\n    b: 2"],
  ...[" |\n  a\n\n  b", " >-\n  a\n  b", " {a: 1}", "\n  a: 1\n  # why\n  b:\n    - c"],
];
const TOML = [
  '"Peas"',
  "'Peas' # why",
  "1.50",
  "true",
  '["a", "b"]',
  '[\n  "a", # one\n  "b",\n]',
  "[]",
  "{ a = 1 }",
  '"""\na\nb"""',
];
const VALUES = [
  ...[
    "Kale",
    "",
    "a: b",
    "no",
    "1",
    " a",
    "a\nb",
    "a\n",
    "---",
    "a\n---\nb",
    "a\n+++",
    "# a",
    "it's",
    '"',
    "🌱",
    "\u007f",
  ],
  ...[1, true, null, [], ["a"], ["b", "a", "c"], ["a\nb", "c, d"], [{ a: 1 }], {}, { a: 2 }, { a: 1, c: ["d"] }],
];
const BODY = "\nSow peas\n";

/** What the format's own library reads between the fences. Undefined if it refuses that. */
function valuesIn(text: string): object | undefined {
  const [, fence, body] = /^\uFEFF?(---|\+\+\+)\n(.*?)(?<=\n)\1\n/s.exec(text.replace(/\r\n?/g, "\n")) ?? [];
  try {
    return fence === "+++" ? getStaticTOMLValue(parseTOML(body)) : (parse(body, { logLevel: "error" }) ?? {});
  } catch {
    return undefined;
  }
}

export async function fuzzFrontMatter(trial: Trial): Promise<void> {
  const isToml = trial.chance(0.35);
  const entry = (key: string) =>
    isToml ? `${key.replace(" ", ".")} = ${trial.pick(TOML)}\n` : `${key}:${trial.pick(YAML)}\n`;
  const entries = [...new Set(trial.some(4, () => trial.pick(KEYS)))].map((key) => [key, entry(key)]);
  const tables =
    isToml && trial.chance(0.3) ? trial.pick(["[extra]\na = 1\n", "[[extra]]\na = 1\n", "[extra.b]\n"]) : "";
  const whole = entries.map(([, lines]) => lines + trial.pick(["", "", "", "\n", "# note\n"])).join("") + tables;
  const [body, fence] = [
    trial.chance(0.2) ? `${damaged(trial, whole, [..."-:#[]{}'\"?,*\n "])}\n` : whole,
    isToml ? "+++" : "---",
  ];
  const text = asSaved(trial, `${fence}\n${body}${fence}\n${BODY}`);
  trial.note("file", text);
  const { file } = markdownFile(text);
  trial.count("opened");
  if (file.size !== 2 || file.get(file.children(null)[0])?.type !== "raw") return;

  const named = new Set<string>();
  await editAndUndo(trial, file, {
    restoresBytes: () => true,
    command() {
      const key = trial.pick([...KEYS, "extra"]);
      return command(
        "doc.setProperties",
        trial.chance(0.25) ? { unset: [key] } : { set: { [key]: trial.pick(VALUES) } },
      );
    },
    lasting: ({ id, data }) => ({ id, data }),
    judge({ commands, before, after }) {
      let wanted = valuesIn(before.text);
      for (const { args } of commands) {
        wanted = { ...wanted, ...(args.set ?? { [args.unset[0]]: undefined }) };
        named.add(args.unset?.[0] ?? Object.keys(args.set)[0]);
      }
      checkSame(valuesIn(after.text), wanted, "the front matter has other values than were set");
      const saved = after.text.replace(/\r\n?/g, "\n");
      for (const [key, lines] of body === whole ? entries : [])
        check(named.has(key) || saved.includes(`\n${lines}`), "the lines of another key changed", key);
    },
  });
}
