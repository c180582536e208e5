export type Path = (string | number)[];

/** A settings file's syntax. */
export interface Format {
  /** Throws an error that names the line, and quotes nothing of the file. */
  parse(text: string): unknown;
  /** Sets one value, and leaves the rest of the text as it is. An index one past an array's end appends. */
  set(text: string, path: Path, value: unknown): string;
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function lineEndOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}
