import { openSource } from "../sources/index.js";
import type { DialectSigns } from "../src/document/format.js";
import { guessDialect } from "../src/formats/choose-dialect.js";
import { formatOf, markdownExtension } from "../src/formats/choose-format.js";
import { SAMPLE, type Source } from "../src/store/source.js";
import type { ServerOptions } from "./options.js";

const GUESSED = "so the dialect of a new or empty document is a guess.";

/** Why `--dialect` is needed, if it is. It opens no state and calls no server. */
export async function whyDialectIsNeeded({
  source,
  dialect,
  markdown,
}: Pick<ServerOptions, "source" | "dialect" | "markdown">): Promise<string | undefined> {
  if (dialect || !source || source.kind === "postgres") return undefined;
  if (source.kind !== "files") return `This source cannot tell which editor its documents are for, ${GUESSED}`;
  const signs = await signsIn(await openSource(source));
  if (guessDialect(undefined, signs).basis !== "guess") return undefined;
  const isAllMarkdown =
    signs.length === 0 && (await (await openSource(source, markdown)).ids?.())?.some(markdownExtension);
  if (isAllMarkdown) return undefined;
  return `The folder's documents do not show which editor they are for, ${GUESSED}`;
}

async function signsIn(source: Source): Promise<DialectSigns[]> {
  const signs: DialectSigns[] = [];
  for (const id of ((await source.ids?.()) ?? []).slice(0, SAMPLE)) {
    try {
      const stored = await source.load(id);
      if (stored) signs.push(formatOf(id, stored).describe(stored.bytes).evidence);
    } catch {
      // A file that is no document says nothing of the others.
    }
  }
  return signs;
}
