import type { Trial } from "./trial.js";

/** Characters that break code which counts units, trims white space or splits lines. */
export const AWKWARD = ["🌱", "e\u0301", "豆", "\u00a0", "\u200d", "\u2028", "\u3000", "\uFEFF", "\t", "ß", "’", "$&"];

/** `text` with one stretch cut out, repeated or replaced by one of `signs`, or with its end cut off. */
export function damaged(trial: Trial, text: string, signs: string[]): string {
  const start = trial.upTo(text.length + 1);
  const end = start + trial.upTo(trial.chance(0.7) ? 3 : 20);
  const [before, stretch, after] = [text.slice(0, start), text.slice(start, end), text.slice(end)];
  const sign = trial.pick(trial.chance(0.8) ? signs : AWKWARD);
  const forms = [
    before + sign + stretch + after,
    before + sign + after,
    before + after,
    before + stretch + stretch + after,
  ];
  return (trial.chance(0.1) ? before : trial.pick(forms)).toWellFormed();
}
