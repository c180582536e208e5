import type { Progress } from "../../tool.js";
import { type Io, isTerminal } from "../io.js";

/** What a shell reports for a command that Ctrl-C ended. */
export const INTERRUPTED = 130;
/** How long an interrupted call has to report its progress before the process ends. */
const GRACE_MS = 2000;

/** Replaces control characters with spaces, so that untrusted text is one line with no terminal escapes. */
export function plainLine(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}

/** One line of progress on a terminal's stderr, rewritten in place. Anywhere else it shows nothing. */
export function progressLine({ stderr, env }: Io): { show(report: Progress): void; clear(): void } {
  let shown = false;
  const write = (text: string): void => {
    if (!isTerminal(stderr) || env.TERM === "dumb" || (!shown && !text)) return;
    const columns = ("columns" in stderr && Number(stderr.columns)) || 80;
    stderr.write(`\r\x1b[K${text.slice(0, columns - 1)}`);
    shown = text !== "";
  };
  return {
    show: ({ progress, total, message = "" }): void =>
      write(plainLine(`${total ? `${Math.floor((100 * progress) / total)}%` : progress} ${message}`).trim()),
    clear: (): void => write(""),
  };
}

/**
 * Runs `work` with a signal that Ctrl-C aborts, if `io` is the real process. `tidy` runs if `work` does not stop in
 * time.
 */
export async function interruptible<T>(
  io: Io,
  work: (signal: AbortSignal) => Promise<T>,
  tidy: () => void,
): Promise<T> {
  const controller = new AbortController();
  if (io !== process) return work(controller.signal);
  // Exit by SIGINT rather than with a code: a shell stops its loop or script only if the command died of the signal.
  const die = (): void => void process.removeAllListeners("SIGINT").kill(process.pid, "SIGINT");
  const interrupt = (): void => {
    // npx and a terminal may each deliver the same Ctrl-C.
    if (controller.signal.aborted) return;
    controller.abort();
    process.once("exit", die);
    setTimeout(() => {
      tidy();
      die();
    }, GRACE_MS).unref();
  };
  process.on("SIGINT", interrupt);
  try {
    return await work(controller.signal);
  } finally {
    if (!controller.signal.aborted) process.off("SIGINT", interrupt);
  }
}
