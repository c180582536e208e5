import { Console } from "node:console";

/** Sends all that `console` prints to standard error, until the returned function is called. */
export function divertConsole(): () => void {
  const diverted = Object.entries(new Console(process.stderr));
  const before = diverted.map(([method]) => [method, console[method as keyof Console]]);
  Object.assign(console, Object.fromEntries(diverted));
  return (): void => {
    Object.assign(console, Object.fromEntries(before));
  };
}
