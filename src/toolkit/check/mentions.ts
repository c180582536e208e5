import MarkdownIt from "markdown-it";

/** A command line in a document: the words after the program's name. */
export interface Mention {
  line: number;
  words: string[];
}

const SHELLS = /^(|sh|bash|zsh|fish|shell|console|terminal|powershell)$/i;
// A comment, a continued line, a word with its quoted parts, or what ends a command.
const TOKEN = /#.*|\\\n|(?:'[^']*'|"(?:\\.|[^"\\])*"|<[\w| -]+>|\\.|[^\s|;&()\\])+|[|;&()\n]/g;
/** A prompt, a variable or a launcher, after which the program may still come. */
const BEFORE = /^(\$|>|\w+=.*|npx|bunx|-y|--yes|sudo|env|time|exec)$/s;

/** Finds the program's command lines in the code of a Markdown document, inline or in blocks. */
export function mentionsIn(markdown: string, programs: string[]): Mention[] {
  let line = 1;
  return new MarkdownIt().parse(markdown, {}).flatMap(({ type, info, content, children, map }): Mention[] => {
    // A table's cells have no line of their own, but follow their row.
    line = map ? map[0] + 1 : line;
    if (type === "code_block") return commandsIn(content, line, programs);
    if (type === "fence")
      return SHELLS.test(info.trim().split(" ")[0] ?? "") ? commandsIn(content, line + 1, programs) : [];
    let at = line;
    return (children ?? []).flatMap((child) => {
      if (child.type.endsWith("break")) at += 1;
      return child.type === "code_inline" ? commandsIn(child.content, at, programs) : [];
    });
  });
}

function commandsIn(code: string, firstLine: number, programs: string[]): Mention[] {
  const mentions: Mention[] = [];
  let state: "start" | "ours" | "other" = "start";
  for (const { 0: word, index } of code.matchAll(TOKEN)) {
    if (word.startsWith("#") || word === "\\\n") continue;
    if (/^[|;&()\n]$/.test(word)) state = "start";
    else if (state === "ours") mentions.at(-1)?.words.push(word);
    else if (state === "start" && programs.includes(word)) {
      mentions.push({ line: firstLine + code.slice(0, index).split("\n").length - 1, words: [] });
      state = "ours";
    } else if (!BEFORE.test(word)) state = "other";
  }
  return mentions;
}
