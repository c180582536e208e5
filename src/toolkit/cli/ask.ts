import { createInterface } from "node:readline/promises";
import type { Answer, Question } from "../tool.js";
import { type Io, isTerminal } from "./io.js";

/** Asks the person at the terminal. Input from a pipe is a program's, and cannot approve. */
export async function askAtTerminal({ message, label }: Question, { stdin, stderr }: Io): Promise<Answer> {
  if (![stdin, stderr].every(isTerminal)) return "unavailable";
  const terminal = createInterface({ input: stdin, output: stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  // The message may quote a document, whose text must not steer the terminal.
  const typed = await Promise.race([
    terminal.question(`${message.replace(/\p{Cc}/gu, " ")}\n${label}? [y/N] `).catch(() => ""),
    closed,
  ]);
  terminal.close();
  return /^y(es)?$/i.test(typed.trim()) ? "approved" : "declined";
}
