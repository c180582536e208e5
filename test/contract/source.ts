import { describe, expect, it } from "vitest";
import type { State } from "../../src/state/state.js";
import { digestOf, type Source, type Stored } from "../../src/store/source.js";
import { p } from "../support/folder.js";
import { intentAt } from "./state.js";

export interface SourceUnderTest {
  source: Source;
  state: State;
  /** Stores a document as another program would. */
  put(id: string, document: object): unknown;
}

const documentOf = (text: string) => ({ blocks: [p("a", text)] });
const bytesOf = (text: string) => Buffer.from(JSON.stringify(documentOf(text)));
const content = (stored: Stored | null) => JSON.parse(String(stored?.bytes));
const intend = async () => true;

/** `fresh` makes an empty source. */
export function sourceContract(name: string, fresh: () => Promise<SourceUnderTest>) {
  const start = async () => {
    const made = await fresh();
    await made.put("doc", documentOf("old"));
    return { ...made, base: await made.source.load("doc") };
  };

  describe(`source contract: ${name}`, () => {
    it("creates a missing document once", async () => {
      const { source } = await fresh();
      expect(await source.load("new")).toBeNull();
      const saved = (await source.save("new", { bytes: bytesOf("é 語 🙂"), base: null, intend })) as Stored;
      expect(await source.save("new", { bytes: bytesOf("again"), base: null, intend })).toBe("stale");
      const loaded = await source.load("new");
      expect([content(loaded), loaded?.version]).toEqual([documentOf("é 語 🙂"), saved.version]);
    });

    it("sees an outside change, and refuses a save made from what came before", async () => {
      const { source, put, base } = await start();
      expect(await source.load("doc", base ?? undefined, true)).toBe(base);
      await put("doc", documentOf("theirs"));
      expect(await source.save("doc", { bytes: bytesOf("ours"), base, intend })).toBe("stale");
      expect(content(await source.load("doc", base ?? undefined))).toEqual(documentOf("theirs"));
    });

    it("saves nothing when the intent is refused", async () => {
      const { source, base } = await start();
      expect(await source.save("doc", { bytes: bytesOf("ours"), base, intend: async () => false })).toBe("stale");
      expect(content(await source.load("doc"))).toEqual(documentOf("old"));
    });

    it.each(["aborted", "applied", "unknown"])("settles a save that was cut off as %s", async (expected) => {
      const { source, put, base } = await start();
      const bytes = bytesOf("ours");
      const proof = await new Promise<string>((resolve, reject) => {
        let given = "";
        const announce = (proof: string) => {
          given = proof;
          if (expected !== "aborted") return intend();
          resolve(proof);
          return new Promise<boolean>(() => {});
        };
        source.save("doc", { bytes, base, intend: announce }).then(() => resolve(given), reject);
      });
      if (expected === "unknown") await put("doc", documentOf("theirs"));
      const intent = intentAt(2);
      const outcomes: string[] = [];
      await source.settle(
        "doc",
        { ...intent, proof, head: { ...intent.head, digest: digestOf(bytes) } },
        async (outcome) => void outcomes.push(outcome),
      );
      expect(outcomes).toEqual([expected]);
    });

    it("lists every document once, in pages", async () => {
      const { source, state, put } = await fresh();
      for (const id of ["a", "b", "c"]) await put(id, documentOf(id));
      const first = await source.list?.({ limit: 2 }, state);
      const second = await source.list?.({ limit: 2, cursor: first?.nextCursor ?? undefined }, state);
      expect([first, second].map((page) => page?.documents.map(({ id }) => id))).toEqual([["a", "b"], ["c"]]);
      expect(second?.nextCursor).toBeFalsy();
    });
  });
}
