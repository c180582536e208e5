import type { Settings } from "./settings.js";
import type { Env } from "./tool.js";

/** One thing that `doctor` looks at. */
export interface Check {
  name: string;
  /** It calls a service, so it runs only with `--network`. */
  network?: boolean;
  /** Says what it found, or warns. It fails by throwing: the error's hint is the fix, and its exit code is doctor's. */
  run(signal: AbortSignal): Finding | Promise<Finding>;
}

export type Finding = string | { warning: string; fix: string };

/** What an app makes its checks from. `context` may throw, as it does for a call. */
export interface Checking<Context = object> {
  env: Env;
  settings: Settings;
  context(): Promise<Context>;
}
