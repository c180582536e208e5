// Whole jobs through MCP, with their calls and their tokens in both directions. It needs COSCRIBE_CORPUS.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import markdownIt from "markdown-it";
import { row } from "../lib/report.mjs";
import { timed } from "../lib/sample.mjs";
import { startCoscribe } from "../lib/stdio.mjs";

const corpus = process.env.COSCRIBE_CORPUS;
const DOCUMENTS = [
  "markdown/yjs-readme.md",
  "markdown/fzf-readme.md",
  "markdown/vditor-readme-zh.md",
  "markdown-files/posh-git-readme-crlf.md",
  "markdown-files/keep-a-changelog.md",
  "editorjs/list-v2-react-native.json",
  "editorjs/react-renderer-juju.json",
];

/** A Blok table's cells are ids, which may change. An Editor.js list that is written anew gets an empty `meta`. */
function comparable(type, data) {
  if (type === "table" && data.content?.[0]?.[0]?.blocks) return data.content.length;
  return type === "list" ? { meta: {}, ...data } : data;
}

/** Splits a file into comparable units without Coscribe. A heading's unit has a `level`. */
function unitsOf(path) {
  const text = readFileSync(path, "utf8");
  if (path.endsWith(".json"))
    return JSON.parse(text).blocks.map(({ type, data, parent }) => ({
      content: [type, comparable(type, data)],
      level: type === "header" && !parent ? (data.level ?? 2) : undefined,
    }));
  const headings = markdownIt({ html: true })
    .parse(text, {})
    .filter(({ type, level }) => type === "heading_open" && level === 0);
  const levels = new Map(headings.map(({ map, tag }) => [map[0], Number(tag[1])]));
  // Definitions of links are left out: they stay with the text that uses them, and not with a section.
  return text
    .split(/\r?\n/)
    .map((content, line) => ({ content, level: levels.get(line) }))
    .filter(({ content }) => content.trim() && !/^\[[^\]]+\]: /.test(content));
}

/** Where the section of the heading with this number starts and ends. */
function sectionOf(units, number) {
  const start = [...units.keys()].filter((at) => units[at].level)[number];
  const end = units.findIndex(({ level }, at) => at > start && level <= units[start].level);
  return [start, end < 0 ? units.length : end];
}

/** A client that adds up its calls, and the tokens of their arguments and of the text that a model would be shown. */
function metered(server) {
  const cost = { calls: 0, sent: 0, received: 0 };
  const call = async (name, input) => {
    const result = await server.request("tools/call", { name, arguments: input });
    cost.calls++;
    cost.sent += countTokens(name + JSON.stringify(input));
    cost.received += countTokens(result.content.map(({ text }) => text).join(""));
    return result.structuredContent;
  };
  const execute = (documentId, name, args) => call("doc_execute", { documentId, commands: [{ name, args }] });
  return { cost, call, execute };
}

/** Does each job on a copy of one corpus document, and returns the costs by job. */
async function jobsOn(scratch, name, original) {
  const folder = scratch.folder();
  const extension = name.endsWith(".md") ? ".md" : "";
  const pathOf = (id) => join(folder, id + (extension || ".json"));
  for (const id of ["moved", "whole", "old", "model"]) writeFileSync(pathOf(id), original);
  const server = await startCoscribe(scratch, folder, ["--markdown"]);
  const before = unitsOf(pathOf("model"));
  const holds = (id, units) => assert.deepEqual(unitsOf(pathOf(id)), units, `${name}: ${id}`);
  // The one read of headings is not counted.
  const headingsOf = async (documentId) =>
    (await server.call("doc_read", { documentId, format: "headings", depth: 0 })).headings;
  const costs = {};
  const job = async (title, query, work) => {
    const { cost, call, execute } = metered(server);
    const { documents } = await call("doc_list_documents", { query });
    await work(documents.find(({ id }) => id.startsWith(query)).id, execute);
    costs[title] = cost;
  };

  // The longest section that is not the first, since the first is often the whole document.
  const sections = before.filter(({ level }) => level).map((_, number) => sectionOf(before, number));
  const size = ([start, end]) => end - start;
  const number = sections.indexOf(sections.slice(1).reduce((best, one) => (size(one) > size(best) ? one : best)));
  const [start, end] = sections[number];
  const [section, rest] = [before.slice(start, end), before.toSpliced(start, end - start)];

  await job("Move a section", "moved", async (id, execute) => {
    const headings = await headingsOf(id);
    await execute(id, "section.move", { id: headings[number].id, position: { before: headings[0].id } });
    holds("moved", rest.toSpliced(sections[0][0], 0, ...section));
  });
  await job("Split a document", "whole", async (id, execute) => {
    const { id: heading } = (await headingsOf(id))[number];
    await execute(id, "block.moveTo", { section: heading, documentId: `part${extension}`, create: true });
    holds("whole", rest);
    holds("part", section);
  });
  await job("Merge two documents", "part", async (id, execute) => {
    await execute(id, "block.copyTo", { documentId: `whole${extension}` });
    await execute(id, "doc.delete", {});
    holds("whole", [...rest, ...section]);
    assert(!existsSync(pathOf("part")));
  });
  await job("Rename a document", "old", async (id, execute) => {
    await execute(id, "doc.rename", { to: `new${extension}` });
    assert(!existsSync(pathOf("old")) && original.equals(readFileSync(pathOf("new"))), `${name}: renamed`);
  });
  await job("Duplicate a document", "model", async (id, execute) => {
    await execute(id, "doc.duplicate", { to: `copy${extension}` });
    for (const one of ["model", "copy"]) assert(original.equals(readFileSync(pathOf(one))), `${name}: ${one}`);
  });
  await server.close();
  return costs;
}

/** The corpus has no Blok document with sections, so one is made from Markdown. */
async function asBlok(scratch, name) {
  const folder = scratch.folder();
  const server = await startCoscribe(scratch, folder, ["--dialect", "blok2"]);
  const commands = [{ name: "markdown.insert", args: { markdown: readFileSync(join(corpus, name), "utf8") } }];
  await server.call("doc_execute", { documentId: "made", create: true, commands });
  await server.close();
  return readFileSync(join(folder, "made.json"));
}

/** Renames a term in `count` documents, a thousand to a call, which is the most that a changeset holds. */
async function renameTerm(scratch, count) {
  const folder = scratch.folder();
  const body = readFileSync(join(corpus, "markdown-files/obsidian-evergreen.md"), "utf8");
  const textOf = (at, term) => `${body}\nNote ${at} is kept in **${term}**, and ${term} syncs it.\n`;
  const paths = Array.from({ length: count }, (_, at) => join(folder, `${Math.floor(at / 1000)}-${at}.md`));
  for (const [at, path] of paths.entries()) writeFileSync(path, textOf(at, "AcmeCloud"));
  const server = await startCoscribe(scratch, folder, ["--markdown"]);
  const { cost, call } = metered(server);
  const commands = [{ name: "doc.replace", args: { find: "AcmeCloud", with: "Nimbus" } }];
  // Loads the code, so that its time does not flatter the ratio.
  await server.call("doc_execute", { documentId: "0-0.md", commands, dryRun: true });
  const time = await timed(async () => {
    for (let part = 0; part < count / 1000; part++)
      await call("doc_execute", { documents: [{ match: `${part}-*`, commands }] });
  });
  for (const [at, path] of paths.entries()) assert.equal(readFileSync(path, "utf8"), textOf(at, "Nimbus"));
  const left = await server.call("doc_search", { query: "AcmeCloud", exact: true });
  assert.deepEqual([left.count, left.checked], [0, count]);
  await server.close();
  return { ...cost, time };
}

export default async function jobs(scratch) {
  if (!corpus) return [];
  const all = [];
  for (const name of DOCUMENTS) all.push(await jobsOn(scratch, name, readFileSync(join(corpus, name))));
  all.push(await jobsOn(scratch, "fzf-readme.json", await asBlok(scratch, "markdown/fzf-readme.md")));
  const [few, many] = [await renameTerm(scratch, 200), await renameTerm(scratch, 2000)];
  const costliest = (title) =>
    all.map((costs) => costs[title]).sort((a, b) => b.sent + b.received - a.sent - a.received)[0];
  return [
    ...Object.keys(all[0]).flatMap((title) => {
      const { calls, sent, received } = costliest(title);
      return [
        { name: title, unit: "calls", value: calls, target: 3 },
        { name: `${title}, ${sent} out and ${received} in`, unit: "tokens", value: sent + received, target: 2000 },
      ];
    }),
    { name: "Rename a term in 200 documents", unit: "calls", value: few.calls, target: 1 },
    { name: `Its reply, to ${few.sent} out`, unit: "tokens", value: few.received, target: 1000 },
    { name: "Rename a term in 2,000 documents", unit: "calls", value: many.calls },
    row("Its time", many.time, few.time, "200", 12),
  ];
}
