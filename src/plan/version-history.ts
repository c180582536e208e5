import type { Reader } from "../document/model.js";

/** Someone who changed a document. */
export interface Contributor {
  id: string;
  name: string;
  kind: "agent" | "person";
}

export interface Version {
  version: string;
  time: number;
  actors: Contributor[];
}

/** A document's saved versions, as commands see them. It is valid only until the batch has been planned. */
export interface VersionHistory {
  /** The latest saved version. A room may be ahead of it. */
  latest: string;
  /** Newest first. `older` says why earlier ones, where there were any, cannot be rebuilt. */
  list(): { versions: Version[]; older?: string };
  /** Throws `VERSION_NOT_FOUND`, pointing at the argument `path`, unless it can be rebuilt exactly. */
  read(version: string, path: string): Reader;
  /** A version as the open document would hold it, since a room drops what it cannot carry. */
  comparable(version: Reader): Reader;
}
