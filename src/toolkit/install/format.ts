export type Path = (string | number)[];

/** A settings file's syntax. */
export interface Format {
  /** Throws an error that names the line, and quotes nothing of the file. */
  parse(text: string): unknown;
  /** Sets one value, and leaves the rest of the text as it is. An index one past an array's end appends. */
  set(text: string, path: Path, value: unknown): string;
  /** Takes out the last item of an array, and none of the comments around it. */
  pop(text: string, path: Path): string;
}

export function lineEndOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

/** Removes an array's item from the text, with its comma (-1 if it has none), and its line if nothing else is on it. */
export function without(text: string, [from, to]: [number, number], comma: number): string {
  const kept = (start: number, end: number): string =>
    comma >= start && comma < end ? text.slice(start, comma) + text.slice(comma + 1, end) : text.slice(start, end);
  const [head, tail] = [kept(0, from), kept(to, text.length)];
  const blank = /^[ \t]*\r?\n/.test(tail) ? /(\r?\n)?[ \t]*$/ : /(?<=\S)[ \t]+$/;
  return head.replace(blank, "") + tail;
}
