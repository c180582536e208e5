/** The HTML tag that is written for each mark in `FLAGS`. */
export const FLAG_TAGS = {
  highlight: "mark",
  bold: "b",
  italic: "i",
  underline: "u",
  strikethrough: "s",
  code: "code",
  sup: "sup",
  sub: "sub",
};

/** The mark that each tag is read as: `FLAG_TAGS` inverted, plus the tags that mean the same. */
export const TAG_FLAGS = new Map([
  ...Object.entries(FLAG_TAGS).map(([flag, tag]) => [tag, flag] as const),
  ...Object.entries({ strong: "bold", em: "italic", del: "strikethrough" }),
]);
