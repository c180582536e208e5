import * as z from "zod";
import { blockId } from "./refs.js";
import { maxTokens } from "./tokens.js";

export const readArgs = z.strictObject({
  format: z.enum(["rows", "markdown", "headings"]).optional().describe("Default rows; markdown is cheapest"),
  section: blockId.optional().describe("A heading's id: only its section"),
  tags: z.boolean().optional().describe("false omits markdown's {#id} tags"),
  maxTokens: maxTokens.optional().describe("Default 10000"),
  rootId: blockId.optional().describe("Only this block's descendants"),
  depth: z.number().int().min(0).optional().describe("Levels to go below the top one"),
  ids: z.array(blockId).max(1000).optional().describe("Only these blocks, in full"),
  detail: z.enum(["outline", "full"]).optional().describe("full adds data with marks"),
  limit: z.number().int().min(1).max(1000).optional().describe("Rows, default 200"),
  cursor: z.string().optional().describe("The last result's next"),
  textLimit: z.number().int().min(0).optional().describe("Characters of each row's text, default 120"),
});

export type ReadArgs = z.output<typeof readArgs>;
