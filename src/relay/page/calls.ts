import * as z from "zod";
import { type Authorize, type Caller, checkAccess, isAllowed } from "../../handles/access.js";
import type { Handles } from "../../handles/handles.js";
import { signTicket } from "../../room/tickets.js";
import type { Call } from "./api.js";

export interface CallOptions {
  handles: Handles;
  authorize?: Authorize;
  secret: string;
  principal: string;
  mayWrite: boolean;
}

const documentId = z.string().min(1).max(512);
/** Tells one browser from another. It and the name are the person's own claim. */
const person = z.object({ id: z.string().regex(/^[\w-]{1,32}$/), name: z.string().trim().min(1).max(40) });

/** What the page can ask of the server. */
export function pageCalls({ handles, authorize, secret, principal, mayWrite }: CallOptions): Map<string, Call> {
  const call =
    <Shape extends z.ZodRawShape>(
      shape: Shape,
      run: (args: z.infer<z.ZodObject<Shape>>, caller: Caller) => Promise<object>,
    ): Call =>
    (input: unknown, signal: AbortSignal): Promise<object> => {
      const { name } = z.object({ person }).parse(input).person;
      return run(z.object(shape).parse(input), { principal, clientName: name, mayWrite, session: null, signal });
    };

  return new Map(
    Object.entries({
      list: call({ cursor: z.string().optional() }, ({ cursor }, caller) =>
        handles.list(caller, { limit: 100, cursor }),
      ),
      ticket: call({ documentId, person }, async ({ documentId: doc, person: { id } }, caller) => {
        await checkAccess(authorize, caller, doc, false);
        const write = mayWrite && (await isAllowed(authorize, caller, doc, true));
        return { ticket: await signTicket({ secret, user: `person:${principal}:${id}`, doc, write }), write };
      }),
    }),
  );
}
