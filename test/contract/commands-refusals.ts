import { expect, test } from "vitest";
import { command as c, type Loose } from "../support/folder.js";
import { b, type Kit, sample } from "./commands-kit.js";

const blok = sample("notes");
blok.blocks.push(
  b("u", "poll", { label: "x", note: "y" }),
  b("toc", "table_of_contents"),
  b("fold", "toggle", { text: [] }),
  b("inner", "header", { text: [], level: 2 }, "fold"),
  b("db", "database"),
  b("row", "database-row", { title: "x" }, "db"),
  b("note", "database-comment", { text: "x" }, "row"),
);

const [id, inCell] = ["intro", { after: "crop-0-0" }];

/** Command, arguments, `code` or `code:reason`, path within the arguments, and a name that the error offers. */
type Refusal = [string, object, string, string, string?];

const BLOK: Refusal[] = [
  ["doc.read", { rootId: "sprng" }, "BLOCK_NOT_FOUND", "/rootId", "spring"],
  ["doc.read", { ids: [id, "note"] }, "ANNOTATION_BLOCK", "/ids/1"],
  ["doc.read", { cursor: "2" }, "INVALID_ARGS", "/cursor"],
  ["doc.setIcon", { icon: { type: "image", url: "javascript:x" } }, "INVALID_ARGS", "/icon/url"],
  ["doc.setCover", { cover: { type: "gallery", id: "brown" } }, "INVALID_ARGS", "/cover/id"],
  ["doc.setTitle", { title: "\ud83d" }, "INVALID_ARGS", "/title"],
  ["block.insert", { type: "heading" }, "UNKNOWN_TOOL", "/type", "header"],
  ["block.insert", { type: "table" }, "COMMAND_UNAVAILABLE:not-insertable", "/type", "table.create"],
  ["block.insert", { type: "quote", id }, "INVALID_ARGS", "/id"],
  ["block.insert", { type: "quote", parentId: "$x" }, "INVALID_ARGS", "/parentId"],
  [
    "block.insert",
    { type: "toggle", children: [{ type: "header", data: { levl: 1 } }] },
    "DATA_REJECTED",
    "/children/0/data/levl",
    "level",
  ],
  [
    "block.insert",
    { type: "toggle", children: [{ type: "quote", dta: {} }] },
    "INVALID_ARGS",
    "/children/0/dta",
    "data",
  ],
  ["block.insert", { type: "quote", tunes: { notes: ["<img src=x onerror=x>"] } }, "DATA_REJECTED", "/tunes/notes/0"],
  ["block.insert", { type: "quote", position: { aftr: id } }, "INVALID_ARGS", "/position/aftr", 'mean "after"'],
  [
    "block.insert",
    { type: "quote", parentId: "spring", position: { after: id } },
    "PLACEMENT_REFUSED:NOT_A_CHILD",
    "/position",
  ],
  ["block.insert", { type: "quote", parentId: "toc" }, "PLACEMENT_REFUSED:TAKES_NO_CHILDREN", "/position"],
  ["block.insert", { type: "quote", parentId: "plots" }, "PLACEMENT_REFUSED:CHILD_NOT_ALLOWED", "/position"],
  ["block.insert", { type: "quote", parentId: "crops" }, "PLACEMENT_REFUSED:SELF_PLACED_PARENT", "/parentId"],
  ["block.insert", { type: "header", position: inCell }, "PLACEMENT_REFUSED:RESTRICTED_IN_CELL", "/position", "demote"],
  ["block.update", { id: "crops", data: { content: [] } }, "FIELD_NOT_WRITABLE:guarded", "/data/content"],
  [
    "block.update",
    { id: "jobs", data: { isToggleable: true } },
    "FIELD_NOT_WRITABLE:guarded",
    "/data/isToggleable",
    "block.convert",
  ],
  ["block.update", { id: "spring", data: { isOpen: true } }, "FIELD_NOT_WRITABLE:view-state", "/data/isOpen"],
  ["block.update", { id: "sow", data: { cheked: true } }, "DATA_REJECTED", "/data/cheked", 'mean "checked"'],
  ["block.update", { id, tunes: { go: { href: "javascript:x" } } }, "DATA_REJECTED", "/tunes/go/href"],
  ["block.update", { id: "sow", data: { cheked: null } }, "DATA_REJECTED", "/data/cheked"],
  ["block.update", { id: "u", data: { label: "y" } }, "UNKNOWN_TOOL", "/id"],
  ["block.delete", { id: "note" }, "ANNOTATION_BLOCK", "/id"],
  ["block.move", { id: "spring", position: { after: "sow" } }, "PLACEMENT_REFUSED:OWN_SUBTREE", "/position"],
  ["block.move", { id, position: inCell }, "PLACEMENT_REFUSED:TABLE_CELL_BOUNDARY", "/position"],
  ["block.move", { id: "sunny", position: "end" }, "PLACEMENT_REFUSED:CHILD_NOT_ALLOWED", "/position"],
  ["block.move", { id, position: { before: "sov" } }, "BLOCK_NOT_FOUND", "/position/before", "sow"],
  ["block.convert", { id, type: "image" }, "CONVERSION_UNSUPPORTED", "/type"],
  ["block.convert", { id: "crops", type: "quote" }, "CONVERSION_UNSUPPORTED", "/id"],
  ["block.convert", { id: "crop-0-0", type: "header" }, "PLACEMENT_REFUSED:RESTRICTED_IN_CELL", "/type"],
  ["block.duplicate", { id: "fold", position: inCell }, "PLACEMENT_REFUSED:RESTRICTED_IN_CELL", "/position"],
  ["block.duplicate", { id: "row" }, "PLACEMENT_REFUSED:SELF_PLACED_PARENT", "/id"],
  ["block.duplicate", { id: "u" }, "UNKNOWN_TOOL", "/id"],
  ["text.insert", { id, at: 999, text: "x" }, "RANGE_OUT_OF_BOUNDS", "/at"],
  ["text.insert", { id: "frost", at: 0, text: "x" }, "FIELD_NOT_RICH_TEXT", "/id", "frost-text"],
  ["text.delete", { id, range: { start: 0, end: 4, expectText: "That" } }, "STALE", "/range/expectText"],
  ["text.delete", { id, range: { find: "peas", occurrence: 2 } }, "RANGE_NOT_FOUND", "/range"],
  ["text.replace", { id, field: "txt", with: "x" }, "FIELD_NOT_RICH_TEXT", "/field", "text"],
  ["text.replace", { id: "u", with: "x" }, "FIELD_NOT_RICH_TEXT", "/id", "label"],
  ["text.replace", { id: "row", with: "y" }, "FIELD_NOT_WRITABLE:guarded", "/field"],
  ["text.replace", { id, range: { find: "e", all: true, occurrence: 1 }, with: "" }, "INVALID_ARGS", "/range"],
  ["text.format", { id: "schedule", range: "all", set: { bold: true } }, "FIELD_NOT_RICH_TEXT", "/field"],
  ["text.format", { id, range: "all", unset: ["bolt"] }, "INVALID_ARGS", "/unset", "bold"],
  ["text.format", { id, range: "all", set: { bold: "yes" } }, "INVALID_ARGS", "/set/bold"],
];

const EDITORJS: Refusal[] = [
  ["doc.setTitle", { title: "x" }, "DATA_REJECTED:dialect", "/title", "coscribe convert"],
  ["block.insert", { type: "toggle" }, "DATA_REJECTED:dialect", "/type", "coscribe convert"],
  [
    "block.insert",
    { type: "paragraph", parentId: "lead" },
    "PLACEMENT_REFUSED:TAKES_NO_CHILDREN",
    "/parentId",
    "coscribe convert",
  ],
  ["block.convert", { id: "lead", type: "callout" }, "DATA_REJECTED:dialect", "/type", "coscribe convert"],
  ["text.replace", { id: "amounts", field: "content.9.0", with: "x" }, "FIELD_NOT_RICH_TEXT", "/field", "content.1.0"],
];

export function refusals({ refuse }: Kit) {
  for (const [document, table] of [
    [blok, BLOK],
    [sample("post"), EDITORJS],
  ] as [Loose, Refusal[]][]) {
    test.each(table)("%s %j is %s", async (name, args, kind, path, offered = "") => {
      const error = await refuse(document, c("block.insert", { type: "paragraph" }), c(name, args));
      const [code, reason] = kind.split(":");
      expect(error).toMatchObject({
        code,
        commandIndex: 1,
        path: `/commands/1/args${path}`,
        retryable: code === "STALE",
      });
      expect(error.details?.reason).toBe(reason);
      expect(`${error.message} ${error.hint}`).toContain(offered);
    });
  }

  test("an unknown command gets the nearest name", async () => {
    expect(await refuse(blok, c("text.replce"))).toMatchObject({
      code: "UNKNOWN_COMMAND",
      path: "/commands/0/name",
      message: expect.stringContaining('"text.replace"'),
    });
  });
}
