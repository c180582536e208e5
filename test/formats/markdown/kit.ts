import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import spec from "commonmark-spec";
import markdownIt from "markdown-it";
import { commandsWith } from "../../../commands/index.js";
import { catalogs } from "../../../src/dialects/index.js";
import type { Changes } from "../../../src/document/changes.js";
import { type Reader, walk } from "../../../src/document/model.js";
import { openFile } from "../../../src/formats/index.js";
import { evidenceOf } from "../../../src/history/evidence.js";
import { parseBatch } from "../../../src/plan/batch.js";
import { Draft } from "../../../src/plan/draft.js";
import { takeBack } from "../../../src/plan/merge/undo.js";
import { planBatch, prepareBatch } from "../../../src/plan/plan.js";
import { spellChanges } from "../../../src/plan/spell.js";
import { corpus } from "../../support/corpus-text.js";
import type { Loose } from "../../support/folder.js";

export const catalog = catalogs().markdown;
export const commands = new Map(commandsWith({}).map((command) => [command.name, command]));

export const said = (doc: Reader): Loose[] =>
  [...walk(doc)].map(([{ id, type, parent, data }]) => ({ id, type, parent, data }));

/** A Markdown file in memory, edited through the planner and the format alone. */
export function markdownFile(text: string, name = "doc.md") {
  const file = openFile(Buffer.from(text), catalog, { mdx: name.endsWith(".mdx") || undefined });
  const save = (draft: Draft, changes: Changes) => {
    const pending = file.prepare(draft, changes);
    pending.commit();
    return JSON.parse(JSON.stringify(pending.changes)) as Changes;
  };
  return {
    file,
    text: () => file.bytes.toString(),
    /** The id of the first block whose data has `words`. */
    id: (words: string) => said(file).find(({ data }) => JSON.stringify(data).includes(words))?.id as string,
    async run(...given: object[]) {
      const batch = parseBatch(given, commands);
      const plan = planBatch(
        new Draft(file, catalog),
        batch,
        await prepareBatch(batch, { cutPages: async () => [] } as never),
      );
      const planned = said(plan.draft);
      return {
        planned,
        results: plan.results as Loose[],
        warnings: plan.draft.warnings,
        changes: save(plan.draft, plan.changes),
      };
    },
    undo(changes: Changes) {
      const draft = new Draft(file, catalog);
      takeBack(draft, { changes, evidence: evidenceOf(() => []) });
      spellChanges(draft, true);
      return save(draft, draft.finish().changes);
    },
  };
}

export const corpusMarkdown = ["markdown", "markdown-files"].flatMap((folder) =>
  (corpus ? readdirSync(join(corpus, folder)) : [])
    .filter((name) => /\.(md|mdx|qmd)$/.test(name) && name !== "SOURCES.md")
    .map((name) => ({ name, text: readFileSync(join(corpus as string, folder, name), "utf8") })),
);

export const examples = spec.tests.map(({ markdown, number }: Loose) => ({
  name: `example ${number}`,
  text: markdown.replaceAll("→", "\t") as string,
}));

/** Stock markdown-it, with none of our rules. */
export const stock = markdownIt({ html: true });
