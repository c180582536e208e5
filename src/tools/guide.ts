import { instructions } from "./instructions.js";

/** The `coscribe://guide` resource: the instructions, plus details too long to send on every turn. */
export function guide(prefix: string, makesPages: boolean): string {
  return `# Using Coscribe

${instructions(prefix, makesPages)}

## From a question to the text

1. ${prefix}_search {query} finds sections in all documents. Each result's \`read\` is the call that opens it.
2. ${prefix}_read {documentId, format: "headings"} gives the outline, with the size of each section.
3. ${prefix}_read {documentId, format: "markdown", section} gives one section. Without section it gives the page.

A result with \`next\` was cut at its token budget: send \`next\` as \`cursor\` to read on. The resource
coscribe://documents/{id} is the first page of the third call.

## The Markdown

\`{#id}\` is a block's id. Lines of \`:::\` open and close a container, such as a callout or a column. These tags stand for
what Markdown lacks; keep them when you send the text back:

- \`<u>\`, \`<sup>\`, \`<sub>\`, \`<mark>\`, \`<span color="red" background="yellow">\`, \`<note text="…">\`, \`<a href="…" target="…">\`
- \`$x$\` is an equation, \`<page id="…"/>\` a page mention, \`<html code="…"/>\` stored HTML and \`<br>\` a line break.

A Markdown file is shown as its own source with tags, and what you send is written as you send it.

${prefix}_describe lists every command and block type.
`;
}
