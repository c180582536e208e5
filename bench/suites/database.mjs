// A query and a new row, in a database of 10,000 rows beside one of 1,000.
import assert from "node:assert/strict";
import { generateNKeysBetween } from "fractional-indexing";
import { prose, writeDocument } from "../lib/documents.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { startCoscribe } from "../lib/stdio.mjs";

function database(count) {
  const options = ["Open", "Done"].map((label, at) => ({ id: `o${at}`, label, position: `a${at}` }));
  const schema = [
    { id: "name", name: "Name", type: "title", position: "a0" },
    { id: "status", name: "Status", type: "select", position: "a1", config: { options } },
    { id: "hours", name: "Hours", type: "number", position: "a2" },
  ];
  const rows = generateNKeysBetween(null, null, count).map((position, at) => {
    const properties = { name: prose(at, 30), status: `o${at % 2}`, hours: (at * 7919) % 1000 };
    return { id: `r${at}`, type: "database-row", parent: "db", data: { properties, position, title: properties.name } };
  });
  return [{ id: "db", type: "database", data: { schema, views: [] }, content: rows.map(({ id }) => id) }, ...rows];
}

export default async function suite(scratch) {
  const folder = scratch.folder();
  const server = await startCoscribe(scratch, folder);
  const side = (count) => {
    writeDocument(folder, `d${count}`, database(count));
    const run = (name, args) =>
      server.call("doc_execute", { documentId: `d${count}`, commands: [{ name, args: { id: "db", ...args } }] });
    const wanted = {
      filter: { propertyId: "Status", operator: "equals", value: "Open" },
      sort: { propertyId: "Hours" },
    };
    return async (round) => ({
      query: await timed(async () =>
        assert.equal((await run("database.query", wanted)).results[0].total, count / 2 + round),
      ),
      addRow: await timed(() => run("database.addRow", { values: { Name: "New", Status: "Open" } })),
    });
  };
  const { small, large } = await interleave({ small: side(1000), large: side(10_000) }, { rounds: 15, warmUp: 5 });
  return ["query", "addRow"].map((name) => ({
    name: `database.${name}, 10,000 rows`,
    unit: "ms",
    value: large[name],
    baseline: small[name],
    against: "1,000",
    target: 12,
  }));
}
