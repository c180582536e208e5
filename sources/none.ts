import type { Source } from "../src/store/source.js";
import { NotConfiguredError } from "../src/toolkit/errors.js";

export function missingSource(): NotConfiguredError {
  return new NotConfiguredError("No source of documents is set.", {
    hint: "Pass --source files:<folder>, or set COSCRIBE_SOURCE.",
  });
}

/** A placeholder source for a server that only joins remote rooms. Its state is keyed by the sync URL. Which documents there are is for that server to say. */
export function noSource(syncUrl: string): Source {
  const refuse = (): Promise<never> => Promise.reject(missingSource());
  return { key: `rooms:${syncUrl}`, markdown: true, load: refuse, save: refuse, settle: refuse };
}
