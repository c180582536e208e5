import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { type Format, lineEndOf, type Path, without } from "./format.js";

export const jsonc: Format = {
  parse(text: string): unknown {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (!first) return value === undefined ? {} : value;
    throw new Error(`${printParseErrorCode(first.error)} in line ${text.slice(0, first.offset).split("\n").length}`);
  },
  set(text: string, path: Path, value: unknown): string {
    const [indent = "  "] = /^[ \t]+(?=")/m.exec(text) ?? [];
    const eol = lineEndOf(text);
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent[0] === " " ? indent.length : 4, eol };
    const whole = parse(text) === undefined ? `${text}${/[^\n]$/.test(text) ? eol : ""}{}${eol}` : text;
    // A new key goes first: after the last one, it would come between that and its comment.
    return applyEdits(whole, modify(whole, path, value, { formattingOptions, getInsertionIndex: () => 0 }));
  },
  pop(text: string, path: Path): string {
    const root = parseTree(text);
    const list = root && findNodeAtLocation(root, path);
    const last = list?.children?.at(-1);
    if (!list || !last) return text;
    const commaAfter = (item: Node | undefined): number => {
      if (!item) return -1;
      const scanner = createScanner(text, true);
      scanner.setPosition(item.offset + item.length);
      scanner.scan();
      return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : -1;
    };
    const comma = Math.max(commaAfter(last), commaAfter(list.children?.at(-2)));
    return without(text, [last.offset, last.offset + last.length], comma);
  },
};
