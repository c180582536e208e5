import { app } from "../cli.js";
import { commandsWith } from "../commands/index.js";
import { catalogs } from "../src/dialects/index.js";
import type { Catalog } from "../src/document/catalog.js";
import { ERRORS, WARNINGS } from "../src/document/errors.js";
import { settingsOf } from "../src/toolkit/app.js";
import { NotConfiguredError, ToolError } from "../src/toolkit/errors.js";
import { toJsonSchema } from "../src/toolkit/schema.js";
import { variablesOf } from "../src/toolkit/settings.js";
import { signature } from "./signature.js";

const commands = commandsWith({});
const code = (text?: string): string => (text ? `\`${text}\`` : "");
const prose = (text = ""): string => text.replaceAll("<", "&lt;");

function page(title: string, parts: (string | undefined)[]): string {
  const head = [`# ${title}`, "Generated from the definitions by `npm run docs`."];
  return `${[...head, ...parts].filter(Boolean).join("\n\n")}\n`;
}

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

function typeTable({ types }: Catalog): string {
  const rows = [...types.values()].map(({ name, summary, data, defaults }) => {
    const schema = toJsonSchema(data);
    const required = schema.required?.filter((key) => defaults?.[key] === undefined);
    return [code(name), prose(summary), code(signature({ ...schema, required }))];
  });
  return table(["Type", "Summary", "Data"], rows);
}

export function commandsPage(): string {
  const shapes = new Map([["Rich", "string|[{text, marks?}|{embed}]"]]);
  const sections = commands.flatMap(({ name, summary, guidance, args, result = "{}", example }) => {
    const schema = toJsonSchema(args);
    for (const member of Object.values(schema.properties ?? {})) {
      const title = String(member.title);
      if (/^[A-Z]/.test(title) && !shapes.has(title)) shapes.set(title, signature(member));
    }
    const facts = [`- Arguments: ${code(signature(schema))}`, `- Result: ${code(result)}`];
    const sample = example && `\`\`\`json\n${JSON.stringify({ name, args: example })}\n\`\`\``;
    return [`### ${name}`, prose([summary, guidance].filter(Boolean).join(" ")), facts.join("\n"), sample];
  });
  const general = [
    new ToolError("Something unexpected went wrong."),
    new NotConfiguredError("A needed setting, such as the source, is missing or unusable."),
  ].map((e) => [e.code, [e.exitCode, e.retryable, e.message]] as const);
  const errors = [...general, ...Object.entries(ERRORS)].map(([name, [exitCode, retryable, meaning]]) => [
    code(name),
    meaning,
    String(exitCode),
    retryable ? "Yes" : "No",
  ]);
  const { blok2, editorjs, markdown, tiptap, blocknote } = catalogs();
  return page("Commands, block types and errors", [
    "## Commands",
    "`?` marks an optional key, and a key with no type is a string. `doc_describe` gives the full JSON Schema. A `FilterTree` is the form of `Filter` that has a `conjunction`; [Databases](../guides/actions.md#databases) lists the operators.",
    table(
      ["Shape", "Is"],
      [...shapes].map((pair) => pair.map(code)),
    ),
    ...sections,
    "## Blok block types",
    typeTable(blok2),
    "## Editor.js block types",
    typeTable(editorjs),
    "## Markdown block types",
    typeTable(markdown),
    "## Tiptap block types",
    typeTable(tiptap),
    "## BlockNote block types",
    typeTable(blocknote),
    "## Error codes",
    table(["Code", "Meaning", "[Exit code](../toolkit/command-line.md#errors-and-exit-codes)", "Retryable"], errors),
    "## Warning codes",
    table(
      ["Code", "Meaning"],
      Object.entries(WARNINGS).map(([name, meaning]) => [code(name), meaning]),
    ),
  ]);
}

export function settingsPage(): string {
  const rows = settingsOf(app.definition).map((setting) => [
    code(setting.flag),
    variablesOf(setting).map(code).join(", "),
    prose(setting.description) + (setting.choices ? `: ${setting.choices.map(code).join(", ")}` : ""),
  ]);
  return page("Settings", ["A flag wins over its variable.", table(["Flag", "Variable", "Meaning"], rows)]);
}
