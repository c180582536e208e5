import { fromAddress } from "./address.js";
import { me } from "./person.js";

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** The blocks that stand in the way. */
    readonly blockIds: string[] = [],
  ) {
    super(message);
  }

  /** Whether asking again later may help. */
  get passing(): boolean {
    return this.code === "UNREACHABLE" || this.code === "INTERNAL";
  }
}

/** Rejects with an ApiError and nothing else. */
export async function call<T>(name: string, args: object = {}, signal?: AbortSignal): Promise<T> {
  const body = await fetch(`api/${name}`, {
    method: "POST",
    headers: {
      Authorization: `Bearer ${encodeURIComponent(fromAddress("token") ?? "")}`,
      "Content-Type": "application/json",
    },
    body: JSON.stringify({ ...args, person: me }),
    signal,
  })
    .then(async (response) =>
      // The Host and Origin checks answer in plain text.
      response.status === 403 && !response.headers.get("Content-Type")?.includes("json")
        ? { error: { code: "FORBIDDEN", message: await response.text() } }
        : response.json(),
    )
    .catch(() => ({ error: { code: "UNREACHABLE", message: "The server cannot be reached." } }));
  if (body.error) throw new ApiError(body.error.code, body.error.message, body.error.blockIds);
  return body;
}
