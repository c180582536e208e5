import { Parser } from "htmlparser2";
import { catalogs } from "../../src/dialects/index.js";
import { openFile } from "../../src/formats/index.js";
import { command } from "../support/command.js";
import { generators, randomCommand } from "../support/random-commands.js";
import { AWKWARD, damaged } from "./damage.js";
import { editAndUndo } from "./edits.js";
import { checkSame, type Trial } from "./trial.js";

// The HTML in which Blok 1 and Editor.js store rich text.

const CATALOGS = catalogs();
const PARTS = [
  ..."<b>|</b>|<I>|</i >|<strong>|</strong>|<code>|</code>|</u>|<sup>|</sup>|<br>|<br/>|</br>|</p>|<!-- c -->".split(
    "|",
  ),
  ...'<span class=a>|</span>|<a href="/a?b&amp;c">|<a href=/b>|</a>|<mark style="color: red">|</mark>'.split("|"),
  ...'<img src=a>|<div>|</div>|<svg/>|<span data-latex="x">|<script>|</script>|<textarea>|<![CDATA[|<?x'.split("|"),
  ..."&nbsp;|&#38;|&amp|&#x1F331;|&bogus;| < | & |>|  |\n".split("|"),
];
const WORD = "Zucchini";
const TEXT_COMMANDS = generators.slice(0, 5);

/** The letters that a parser finds outside tags and comments. */
function lettersIn(html: string): string {
  let text = "";
  new Parser({ ontext: (more) => (text += more) }).end(html);
  return text.replace(/\s/g, "");
}

export async function fuzzInlineHtml(trial: Trial): Promise<void> {
  const part = () => trial.pick(trial.pick([PARTS, PARTS, PARTS, ["one ", "two", " "], ["peas"], AWKWARD]));
  const side = () => {
    const html = trial.some(6, part).join("");
    return trial.chance(0.3) ? damaged(trial, html, [..."<>/&;\"'= -!"]) : html;
  };
  const html = `${side()} ${WORD} ${side()}`;
  const dialect = trial.pick(["blok1", "editorjs"] as const);
  trial.note(dialect, html);
  const bytes = Buffer.from(JSON.stringify({ blocks: [{ id: "a", type: "paragraph", data: { text: html } }] }));
  const stored = (text: string): string => JSON.parse(text).blocks[0].data.text;
  trial.count("opened");
  await editAndUndo(trial, openFile(bytes, CATALOGS[dialect]), {
    restoresBytes: () => true,
    command: (rows) =>
      trial.chance(0.4)
        ? command("doc.replace", { find: WORD, with: "Kohl", matchCase: true })
        : randomCommand({ random: trial.random, rows, dialect }, TEXT_COMMANDS),
    lasting: () => undefined,
    judge({ commands, before, after }) {
      const [old, now] = [stored(before.text), stored(after.text)];
      if (commands.every(({ name }) => name === "text.format"))
        checkSame(lettersIn(now), lettersIn(old), "formatting changed the text");
      if (now === old || !old.includes(WORD) || commands.some(({ name }) => name !== "doc.replace")) return;
      // An embed or a comment that was left open is closed, or it would swallow what is written after it.
      const closed = (text: string) =>
        /<(div|svg|textarea|.*data-latex)/s.test(old) ? text.replace(/<\/[^<>]*>/g, "") : text;
      const [found, wanted] = [now, old.replace(WORD, "Kohl")].map(closed);
      const end = /<!--(?!.*-->)|<!\[CDATA|<\/>|<[^>]*$/s.exec(wanted)?.index;
      checkSame(found.slice(0, end), wanted.slice(0, end), "replacing a word changed other HTML");
    },
  });
}
