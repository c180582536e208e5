import * as z from "zod";
import { RULES } from "../src/dialects/index.js";
import { icon } from "../src/dialects/values.js";
import { withArticle } from "../src/document/article.js";
import { builtInType } from "../src/document/dialect.js";
import { beyondDialect, CoscribeError } from "../src/document/errors.js";
import { type BlockNode, newId } from "../src/document/model.js";
import { type Command, defineCommand, type EffectContext } from "../src/plan/command.js";
import type { Placement } from "../src/plan/place.js";
import { blockId } from "../src/read/refs.js";
import { create, invalid } from "./actions.js";

const MAX_PAGES = 25;

const holdsPage = (nodes: BlockNode[] = []): boolean =>
  nodes.some((node) => node.type === "page" || holdsPage(node.children));

/** `block.insert`, on a server that makes a document for each page block. */
export function insertingPages(insert: Command): Command {
  return {
    ...insert,
    limit: { most: MAX_PAGES, what: "new pages", counts: (args): boolean => args.type === "page" },
    hasEffect: (args): boolean => args.type === "page" || holdsPage(args.children as BlockNode[]),
    async effect(args, context): Promise<string> {
      const { type, data, children } = args as unknown as BlockNode;
      if (type !== "page" || holdsPage(children))
        throw invalid("Insert each page with a block.insert of its own.", "/children");
      if (data?.pageId !== undefined)
        throw invalid("A new page gets its own pageId. Use a page-link for a document that exists.", "/data/pageId");
      const rules = await context.look((doc) => RULES[doc.dialect]);
      if (!builtInType(rules, "page")) throw beyondDialect(rules, "a sub-page", "/type");
      const pageId = newId();
      await context.createDocument(pageId);
      if (!context.dryRun) context.orphan({ kind: "page", pageId });
      return pageId;
    },
    run(draft, args, pageId): object {
      if (args.type !== "page") return insert.run(draft, args, undefined);
      const {
        parentId,
        position,
        demote: _demote,
        ...node
      } = args as unknown as BlockNode & Placement & { demote?: boolean };
      return {
        ...create(draft, { ...node, data: { ...node.data, pageId: String(pageId) } }, { parentId, position }),
        pageId,
      };
    },
  };
}

async function editPage(
  context: EffectContext,
  id: string,
  command: object,
): Promise<{ pageId: string; delivery: object }> {
  const block = await context.look((doc) => doc.get(id));
  if (!block) throw new CoscribeError("BLOCK_NOT_FOUND", `There is no block "${id}".`, { path: "/id" });
  const { pageId } = block.data;
  if (block.type !== "page" || typeof pageId !== "string")
    throw invalid(`Block "${id}" is ${withArticle(block.type)}, and this needs a page.`, "/id");
  return { pageId, delivery: await context.editOther(pageId, [command]) };
}

export function pageCommands(enabled: boolean): Command[] {
  const common = {
    guidance: "It edits the page's own document, so undo it there.",
    result: "{pageId, applied}",
    alone: true,
    writesElsewhere: true,
    unavailable: enabled
      ? undefined
      : { reason: "host", message: "this server does not run with --page-titles page-map." },
  };
  const run = (_draft: unknown, _args: unknown, { pageId }: { pageId: string }): object => ({ pageId, applied: true });
  return [
    defineCommand({
      name: "page.rename",
      summary: "Set the title of the sub-page that a page block stands for.",
      args: z.object({ id: blockId, title: z.string() }),
      example: { id: "diary", title: "Sowing diary" },
      ...common,
      effect: ({ id, title }, context) => editPage(context, id, { name: "doc.setTitle", args: { title } }),
      run,
    }),
    defineCommand({
      name: "page.setIcon",
      summary: "Set the icon of the sub-page that a page block stands for; null clears it.",
      args: z.object({ id: blockId, icon: icon.nullable() }),
      example: { id: "diary", icon: { type: "emoji", value: "📓" } },
      ...common,
      effect: (args, context) => editPage(context, args.id, { name: "doc.setIcon", args: { icon: args.icon } }),
      run,
    }),
  ];
}
