import * as z from "zod";
import { type Tool, toolkit } from "../tool.js";
import type { Cli } from "./builtin.js";
import { candidates } from "./candidates.js";
import { quote, typedWords } from "./flags.js";

// Each script asks the program at every Tab, so it is short for any catalog and never out of date.
// Where the program offers nothing, the shell offers files. No shell expands a ~ in the program's path for us.
const SCRIPTS = {
  bash: (fn: string, names: string[]): string => `${fn}() {
  local word program=$1
  [[ $program == "~/"* ]] && program=$HOME\${program:1}
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    [[ -n $word ]] && printf -v word %q "$word" && COMPREPLY+=("$word")
  done < <("$program" completion bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F ${fn} ${names.join(" ")}`,
  zsh: (fn: string, names: string[]): string => `#compdef ${names.join(" ")}
${fn}() {
  local -a found
  local program=\${(Q)words[1]}
  [[ $program == "~/"* ]] && program=$HOME\${program:1}
  found=(\${(f)"$("$program" completion zsh -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)found//:/\\\\:}")
  found=("\${(@)found/$'\\t'/:}")
  if [[ -n $found ]]; then _describe word found; else _files; fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then ${fn} "$@"; else compdef ${fn} ${names.join(" ")}; fi`,
  fish: (fn: string, names: string[]): string => `function ${fn}
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l program $words[1]
  string match -q -- '~/*' $program; and set program $HOME(string sub -s 2 -- $program)
  set -e words[1]
  $program completion fish -- $words "$current" 2>/dev/null | string match -v ''
  or __fish_complete_path "$current"
end
${names.map((name) => `complete -c ${name} -f -a '(${fn})'`).join("\n")}`,
};

export function commands<Context>(cli: Cli<Context>): Tool<Context>[] {
  const { name } = cli.runtime.app;
  const completion = toolkit<Context>().defineTool({
    name: "completion",
    title: "Print a shell's tab completion",
    description: `Print a shell's tab completion. Load it from the shell's start-up file:
  bash: eval "$(${name} completion bash)"
  zsh, after compinit: eval "$(${name} completion zsh)"
  fish: ${name} completion fish | source`,
    input: z.object({
      shell: z.enum(["bash", "zsh", "fish"]).describe("bash, zsh or fish"),
      words: typedWords.optional().describe("Sent by the script: the words typed so far"),
    }),
    positional: ["shell", "words"],
    risk: "read",
    standalone: true,
    async handler({ shell, words }) {
      if (words) return (await candidates(cli, words)).join("\n");
      return SCRIPTS[shell](`_${name.replace(/\W/g, "_")}_complete`, [name, `${name}-cli`].map(quote));
    },
  });
  return [completion];
}
