export const CHECKS = [
  "names",
  "descriptions",
  "schemas",
  "size",
  "examples",
  "safety",
  "instructions",
  "parity",
  "docs",
  "startup",
  "install",
] as const;

export type Check = (typeof CHECKS)[number];

/** One problem that `checkApp` found. */
export interface Finding {
  check: Check;
  /** A warning fails only a strict check. */
  level: "error" | "warning";
  /** The tool, the line of a file or the app that is at fault. */
  subject: string;
  message: string;
}

/** What one check has to say: the subject, then the message. */
export type Fault = [subject: string, message: string];
