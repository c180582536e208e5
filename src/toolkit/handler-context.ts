import type { HandlerContext } from "./tool.js";

/** Shared by every copy of the toolkit. */
const CALL = Symbol.for("coscribe.toolkit.call");

/** An app whose own context has one of these names keeps its own. */
const YIELDING = ["colour", "emit", "offers", "progress", "secrets"];

/** A handler's `ctx`. */
export function handlerContext<Context>(own: Context | undefined, call: HandlerContext): Context & HandlerContext {
  const ctx = Object.assign({}, own, call, { [CALL]: call });
  for (const name of YIELDING) if (Object.hasOwn(own ?? {}, name)) Object(ctx)[name] = Object(own)[name];
  return ctx as Context & HandlerContext;
}

/** The toolkit's part of a handler's `ctx`, whatever the app's context has taken the place of. */
export function callOf(ctx: HandlerContext): HandlerContext {
  const call = (ctx as { [CALL]?: HandlerContext })[CALL];
  return call ? { ...call, signal: ctx.signal } : ctx;
}
