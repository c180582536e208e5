import * as z from "zod";
import { CoscribeError } from "../../src/document/errors.js";
import type { JsonObject } from "../../src/document/json.js";
import { ancestors, type Block, newId } from "../../src/document/model.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import type { Draft } from "../../src/plan/draft.js";
import { blockId } from "../../src/read/refs.js";
import { blockOf, cannot, invalid } from "../actions.js";
import { Database } from "./model.js";

const text = z.string().min(1).max(10_000);

function commentOf(draft: Draft, id: string, commentId: string, path: string): Block {
  const database = new Database(draft, id);
  const comment = blockOf(draft, commentId, "database-comment", path);
  if (ancestors(draft, commentId).find(({ type }) => type === "database")?.id === database.id) return comment;
  throw invalid(`Comment "${commentId}" is not in this database.`, path);
}

/** A thread's first comment, which a reply's id also names. */
function threadOf(draft: Draft, id: string, threadId: string): Block {
  const comment = commentOf(draft, id, threadId, "/threadId");
  return ancestors(draft, threadId).findLast(({ type }) => type === "database-comment") ?? comment;
}

function ownComment(draft: Draft, id: string, commentId: string): Block {
  const comment = commentOf(draft, id, commentId, "/commentId");
  if (comment.data.authorId === draft.author?.id) return comment;
  throw new CoscribeError("FIELD_NOT_WRITABLE", "That comment is someone else's.", {
    path: "/commentId",
    details: { reason: "other-person" },
  });
}

function addComment(draft: Draft, parent: string, fields: JsonObject): object {
  const data = { ...fields, createdAt: draft.author?.now, authorId: draft.author?.id, authorName: draft.author?.name };
  const commentId = newId();
  draft.add(
    { id: commentId, type: "database-comment", parent, data, tunes: {}, meta: {} },
    draft.children(parent).at(-1) ?? null,
  );
  return { commentId };
}

export function commentCommands(enabled: boolean): Command[] {
  const common = {
    comment: true,
    unavailable: enabled ? undefined : { reason: "host", message: "this server runs with --no-comments." },
  };
  return [
    defineCommand({
      name: "database.addComment",
      summary: "Start a thread on a row, or on one of its properties.",
      args: z.object({ id: blockId, rowId: blockId, text, propertyId: z.string().optional() }),
      result: "{commentId}",
      example: { id: "tasks", rowId: "weed", text: "Mind the seedlings." },
      ...common,
      run(draft, args) {
        const database = new Database(draft, args.id);
        return addComment(draft, database.row(args.rowId).id, {
          text: args.text,
          propertyId: args.propertyId && database.property(args.propertyId).id,
        });
      },
    }),
    defineCommand({
      name: "database.replyToComment",
      summary: "Reply in a thread.",
      args: z.object({ id: blockId, threadId: blockId, text }),
      result: "{commentId}",
      example: { id: "tasks", threadId: "remark", text: "Done on Friday." },
      ...common,
      run: (draft, args) => addComment(draft, threadOf(draft, args.id, args.threadId).id, { text: args.text }),
    }),
    defineCommand({
      name: "database.resolveComment",
      summary: "Mark a thread as resolved.",
      args: z.object({ id: blockId, threadId: blockId }),
      example: { id: "tasks", threadId: "remark" },
      ...common,
      run(draft, args) {
        const { id, data } = threadOf(draft, args.id, args.threadId);
        draft.update(id, { data: { ...data, resolved: true } });
        return {};
      },
    }),
    defineCommand({
      name: "database.editComment",
      summary: "Change the text of a comment of your own.",
      args: z.object({ id: blockId, commentId: blockId, text }),
      example: { id: "tasks", commentId: "remark", text: "Hoe, do not dig." },
      ...common,
      run(draft, args) {
        const { id, data } = ownComment(draft, args.id, args.commentId);
        if (data.text !== args.text)
          draft.update(id, { data: { ...data, text: args.text, editedAt: draft.author?.now } });
        return {};
      },
    }),
    defineCommand({
      name: "database.deleteComment",
      summary: "Delete a comment of your own, unless others have replied to it.",
      args: z.object({ id: blockId, commentId: blockId }),
      example: { id: "tasks", commentId: "remark" },
      ...common,
      run(draft, args) {
        const { id } = ownComment(draft, args.id, args.commentId);
        const answered = draft.children(id).some((reply) => draft.block(reply).data.authorId !== draft.author?.id);
        if (answered)
          throw cannot("has-replies", "Others have replied to it. Resolve the thread instead.", "/commentId");
        draft.remove(id);
        return {};
      },
    }),
  ];
}
