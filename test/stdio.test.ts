import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import { describe, expect, test } from "vitest";
import { connect } from "./support/binary.js";
import { command, folder, p } from "./support/folder.js";

describe.each(["2025", "2026"] as const)("a %s client", (era) => {
  test("reads, edits and undoes through the built binary", async () => {
    const place = folder({ notes: { blocks: [p("a", "Sow peas early"), p("b", "Water them")] } });
    const before = place.text("notes");
    const { call } = await connect(place.env, { era, name: "my client" });
    expect((await call("doc_read", { documentId: "notes" })).blocks[0].text).toBe("Sow peas early");

    const commands = [command("text.replace", { id: "a", range: { find: "peas" }, with: "beans" })];
    const result = await call("doc_execute", { documentId: "notes", commands });
    expect(result).toMatchObject({ ok: true, changed: { updated: ["a"] }, delivery: { durable: true } });
    expect(place.json("notes").blocks[0]).toMatchObject({
      data: { text: [{ text: "Sow beans early" }] },
      lastEditedWith: "agent:local:my-client",
    });

    await call("doc_execute", { documentId: "notes", commands: [command("history.undo")] });
    expect(place.text("notes")).toBe(before);
  });

  test("gets tool definitions and instructions within 3,500 tokens", async () => {
    const { client } = await connect({}, { era });
    const { tools } = await client.listTools();
    expect(countTokens(JSON.stringify(tools)) + countTokens(client.getInstructions())).toBeLessThanOrEqual(3500);
  });
});
