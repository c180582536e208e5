import { runCall } from "../call.js";
import type { Caller } from "../caller.js";
import { ToolError } from "../errors.js";
import { failed, type Outcome, succeeded } from "../results/outcome.js";
import type { Answer, Tool } from "../tool.js";
import { askAtTerminal } from "./ask.js";
import type { Cli } from "./builtin.js";
import { holdsControls, wantsColour, writeSafely } from "./io.js";
import type { Options } from "./options.js";
import { allPages, wantedItems } from "./output/all-pages.js";
import { type Format, formatter } from "./output/format.js";
import { bytesOf, OutFile } from "./output/out-file.js";
import { print } from "./output/output.js";
import { INTERRUPTED, interruptible, progressLine } from "./output/terminal.js";

type Args = Record<string, unknown>;

const COLOURS = /\p{Cc}(?<!\s)\[[\d;]*m/gu;

/** Calls a command's tool, prints what comes of it and returns the exit code. */
export async function execute<Context>(
  { runtime, io }: Cli<Context>,
  tool: Tool<Context>,
  input: Args,
  options: Options,
  format: Format,
): Promise<number> {
  const [maxItems, path, agent] = [wantedItems(options), options.get("--out"), options.has("--agent")];
  const textOf = await formatter(format, tool, runtime.log);
  const progress = progressLine(io);
  const file = path === undefined ? undefined : new OutFile(path);
  const show = (outcome: Outcome, early = false): void => {
    progress.clear();
    const text = textOf(outcome, early);
    const plain = format.output === "text" && !format.byRecord && format.select.length === 0;
    if (file) file.write((plain && bytesOf(outcome)) || text);
    else if (!plain || !caller.colour) writeSafely(io.stdout, text);
    // A tool's own colours cannot be told from those in the text that it quotes, so such a result gets none.
    else if (holdsControls(outcome.data)) writeSafely(io.stdout, text.replace(COLOURS, ""));
    else io.stdout.write(text);
  };
  const caller: Omit<Caller, "signal"> = {
    surface: "cli",
    clientName: "cli",
    colour: wantsColour(io) && !agent && !file,
    dryRun: options.has("--dry-run"),
    refresh: options.has("--refresh"),
    wait: options.has("--wait"),
    emit: (early): void => show(early, true),
    progress: agent ? undefined : progress.show,
    async approve(question): Promise<Answer> {
      progress.clear();
      return agent || options.has("--yes") ? "unavailable" : askAtTerminal(question, io);
    },
  };
  const run = async (signal: AbortSignal): Promise<Outcome> => {
    const call = (args: Args): Promise<Outcome> =>
      runtime.all("cli").includes(tool)
        ? runtime.call(tool.name, args, { ...caller, signal })
        : runCall(runtime, tool, args, { ...caller, signal }, {});
    const whole = async (most: number): Promise<Outcome> =>
      succeeded(await allPages(tool, input, call, { maxItems: most, signal }), tool, caller, runtime.secrets);
    const outcome = await (maxItems === undefined || caller.dryRun ? call(input) : whole(maxItems)).catch(
      (error: unknown) => failed(error, tool, runtime.secrets, input),
    );
    // After Ctrl-C, keep a tool's own error, which says how far the call got. Replace a bare abort error with a clear
    // one.
    return signal.aborted && outcome.error?.code === "INTERNAL" ? failed(interrupted(tool), tool) : outcome;
  };
  const tidy = (): void => {
    progress.clear();
    file?.close();
  };
  try {
    const outcome = await interruptible(io, run, tidy);
    progress.clear();
    if (outcome.error) return print(outcome, format.output, io, `${runtime.app.name} ${tool.command}`);
    show(outcome);
    return outcome.exitCode;
  } finally {
    tidy();
  }
}

function interrupted({ risk }: Pick<Tool, "risk">): ToolError {
  const hint = risk === "read" ? undefined : "The write may have taken effect. Look before you repeat it.";
  return new ToolError("Ended by Ctrl-C.", { code: "INTERRUPTED", exitCode: INTERRUPTED, hint });
}
