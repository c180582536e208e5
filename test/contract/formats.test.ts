import { describe, expect, test } from "vitest";
import { DIALECTS, walk } from "../../src/document/model.js";
import { applyPatch } from "../../src/document/patch.js";
import { FORMATS, openFile } from "../../src/formats/index.js";
import { CATALOGS, edited, said, sampleFile } from "./sample-edit.js";

describe.each(DIALECTS)("the format of %s", (dialect) => {
  const [format, catalog] = [FORMATS[dialect], CATALOGS[dialect]];

  test("has an empty document, which shows no dialect unless the format has only one", () => {
    expect(said(openFile(null, catalog))).toEqual({ page: {}, size: 0, blocks: [] });
    expect(format.describe(format.empty)).toEqual({
      title: null,
      evidence: catalog.rules.isMarkdown ? dialect : undefined,
    });
  });

  test("tells the dialect of a document alike when it is listed and when it is opened", () => {
    const { bytes } = sampleFile(dialect);
    expect([format.parse(bytes).signs(), format.describe(bytes).evidence]).toEqual([dialect, dialect]);
  });

  test("refuses bytes that are no document", () => {
    expect(() => format.parse(Buffer.from([0xff, 0xfe, 0x00]))).toThrow(
      expect.objectContaining({ code: "INVALID_ARGS" }),
    );
  });

  test("saves the same bytes when nothing has changed", () => {
    const file = sampleFile(dialect);
    expect(file.prepare(file, { blocks: [], page: [] }).bytes).toEqual(file.bytes);
  });

  test("saves bytes that read as the edit, under the same ids, and a patch that leads to them", () => {
    const file = sampleFile(dialect);
    const { draft, changes } = edited(file);
    const { bytes, patch, pins } = file.prepare(draft, changes);
    expect(said(openFile(bytes, catalog, pins))).toEqual(said(draft));
    expect(applyPatch(file.bytes, patch)).toEqual(bytes);
  });

  test("changes a document only when its save is committed", () => {
    const file = sampleFile(dialect);
    const { draft, changes } = edited(file);
    const [before, after, pending] = [said(file), said(draft), file.prepare(draft, changes)];
    expect(said(file)).toEqual(before);
    pending.commit();
    expect([said(file), file.bytes]).toEqual([after, pending.bytes]);
  });

  test("keeps the bytes of every block that an edit leaves alone", () => {
    const file = sampleFile(dialect);
    const { draft, removed, typed, moved, changes } = edited(file);
    const { bytes, pins } = file.prepare(draft, changes);
    const saved = openFile(bytes, catalog, pins);
    // A block whose id follows from its content and its twins may need that id written down.
    const others = [...walk(file)]
      .map(([block]) => block)
      .filter(({ id, type }) => type !== "paragraph" && ![removed, typed, moved].includes(id))
      // In Markdown the end of the file, and the blank lines between blocks, pass to the new neighbours.
      .filter(({ id }) => !changes.spellings?.some((change) => change.id === id));
    expect(others.length).toBeGreaterThan(3);
    expect(others.filter(({ id }) => !saved.sameBytes(file, id))).toEqual([]);
    expect(saved.sameBytes(file, typed)).toBe(false);
  });
});
