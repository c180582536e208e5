// What reading costs in tokens, and what markdown.replace takes. The first part needs COSCRIBE_CORPUS.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import markdownIt from "markdown-it";
import { row } from "../lib/report.mjs";
import { interleave, median, timed } from "../lib/sample.mjs";
import { startCoscribe } from "../lib/stdio.mjs";

const tokens = (value) => countTokens(JSON.stringify(value), { disallowedSpecial: new Set() });

function create(server, documentId, markdown) {
  const commands = [{ name: "markdown.insert", args: { markdown } }];
  return server.call("doc_execute", { documentId, create: true, commands });
}

async function pages(server, documentId, args) {
  const all = [];
  do all.push(await server.call("doc_read", { documentId, ...args, cursor: all.at(-1)?.next }));
  while (all.at(-1).next);
  return all;
}

/** The tokens of the arguments and results of three calls, for each heading. */
async function fixOneWord(server, documentId) {
  const costs = [];
  for (const { text } of (await pages(server, documentId, { format: "headings" })).flatMap((page) => page.headings)) {
    let cost = 0;
    const call = async (tool, args) => {
      const result = await server.call(tool, args);
      cost += tokens(args) + tokens(result);
      return result;
    };
    const [hit] = (await call("doc_search", { query: text })).results;
    if (!hit) continue;
    const { markdown, revision } = await call(hit.read.tool, hit.read.arguments);
    const lines = [...markdown.matchAll(/^[\s#>\d.-]*(\p{L}+).* \{#(\S+)\}$/gmu)];
    const [, find, id] = lines[1] ?? lines[0] ?? [];
    if (!find) continue;
    const commands = [{ name: "text.replace", args: { id, range: { find, occurrence: 1 }, with: `${find}s` } }];
    await call("doc_execute", { documentId, baseRevision: revision, commands });
    await server.call("doc_execute", { documentId, commands: [{ name: "history.undo" }] });
    costs.push(cost);
  }
  return median(costs);
}

async function corpusRows(scratch, folder) {
  const names = readdirSync(folder).filter((name) => /^[a-z].*\.md$/.test(name));
  const files = names.map((name) => ({ name, source: readFileSync(join(folder, name), "utf8") }));
  const largest = files.toSorted((a, b) => b.source.length - a.source.length)[0];
  const rows = [];
  for (const { name, source } of files) {
    const server = await startCoscribe(scratch, scratch.folder());
    await create(server, "doc", source);
    const read = await pages(server, "doc", { format: "markdown" });
    const text = read.reduce((sum, { markdown, ...rest }) => sum + countTokens(markdown) + tokens(rest), 0);
    rows.push(row(`Markdown read of ${name}`, text, countTokens(source), "the file", 1.4, "tokens"));
    if (name === largest.name) {
      const value = await fixOneWord(server, "doc");
      rows.push({ name: `Search, read, fix a word in ${name}`, unit: "tokens", value, target: 2000 });
    }
    await server.close();
  }
  return rows;
}

/** Sides that write back a whole document with one block in fifty changed, and that give markdown-it the same text. */
async function replacing(scratch, sections, tagged) {
  const server = await startCoscribe(scratch, scratch.folder());
  const section = (_, n) =>
    `## Bed ${n}\n\nSow **row ${n}** early, and water it well.\n\n- Peas ${n}\n- Kale ${n}\n\nWeed ${n}.\n\n`;
  await create(server, "doc", Array.from({ length: sections }, section).join(""));
  const read = await pages(server, "doc", { format: "markdown", maxTokens: 100_000 });
  const view = read.map((page) => page.markdown).join("");
  const edited = (round) =>
    (tagged ? view : view.replace(/ \{#\S+\}/g, "")).replace(/0\*\* early/g, `0** on day ${round}`);
  const parser = markdownIt();
  return {
    replace(round) {
      const commands = [{ name: "markdown.replace", args: { markdown: edited(round) } }];
      return timed(async () => {
        const { changed } = await server.call("doc_execute", { documentId: "doc", commands });
        assert.equal(changed.updated.length + (changed.moreUpdated ?? 0), sections / 10);
      });
    },
    parse(round) {
      const markdown = edited(round);
      return timed(() => parser.parse(markdown, {}));
    },
  };
}

export default async function run(scratch) {
  const corpus = process.env.COSCRIBE_CORPUS;
  if (!corpus) console.error("Set COSCRIBE_CORPUS for the token figures.");
  const rows = corpus ? await corpusRows(scratch, join(corpus, "markdown")) : [];
  for (const tagged of [true, false]) {
    const [small, large] = [await replacing(scratch, 200, tagged), await replacing(scratch, 2000, tagged)];
    const times = await interleave({ small: small.replace, ...large }, { rounds: 11, warmUp: 4 });
    const name = `markdown.replace of 10,000 blocks, ${tagged ? "tagged" : "untagged"}`;
    rows.push(
      row(name, times.replace, times.parse, "markdown-it", 4),
      row(name, times.replace, times.small, "1,000", 12),
    );
  }
  return rows;
}
