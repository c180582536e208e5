import { DEFAULT_SCHEMA_CHARS } from "../check/schemas.js";
import { plainLine } from "../cli/output/terminal.js";
import { ownInput } from "../signature.js";
import type { Risk } from "../tool.js";
import { hashOf, titleOf } from "./document.js";
import type { Skipped } from "./operations.js";
import { type OpenAPIOptions, standIns, toolsByOperation } from "./tools.js";

/** A summary of the tools that an OpenAPI document would give. */
export interface Preview {
  title: string;
  sha256: string;
  tools: { name: string; risk: Risk; method: string; path: string; tags: string[]; schemaChars: number }[];
  skipped: Skipped[];
  /** The tools whose input schema is over the release check's budget. */
  large: string[];
  /** In the dynamic mode, the tools through which the others are reached. */
  through?: string[];
}

export function previewOf(document: object, options: Omit<OpenAPIOptions, "execute">): Preview {
  const skipped: Skipped[] = [];
  const made = toolsByOperation(document, { ...options, execute(): void {}, onSkip: (skip) => skipped.push(skip) });
  const tools = [...made].map(([{ name, method, path }, tool]) => {
    const { risk, tags = [] } = tool;
    return { name, risk, method, path, tags, schemaChars: JSON.stringify(ownInput(tool)).length };
  });
  return {
    title: titleOf(document),
    sha256: hashOf(document),
    tools,
    skipped,
    large: tools.filter(({ schemaChars }) => schemaChars > DEFAULT_SCHEMA_CHARS).map(({ name }) => name),
    ...(options.mode === "dynamic" && { through: standIns(made, document, options).map(({ name }) => name) }),
  };
}

export function previewText({ title, sha256, tools, skipped, large, through }: Preview): string {
  const width = tools.reduce((most, { name }) => Math.max(most, name.length), 0);
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`), ""] : [];
  const lines = [
    ...section(
      through ? `Reached through ${through.join(", ")}:` : "Tools:",
      tools.map(({ name, risk, method, path }) => `${name.padEnd(width)}  ${risk.padEnd(11)}  ${method} ${path}`),
    ),
    ...section(
      "Skipped:",
      skipped.map(({ operation, reason }) => `${operation}: ${reason}`),
    ),
    ...section(
      "Schemas that cost a model much context:",
      tools.filter(({ name }) => large.includes(name)).map((tool) => `${tool.name}: ${tool.schemaChars} characters`),
    ),
    `${title}. Tools: ${tools.length}. Skipped: ${skipped.length}.`,
    `sha256: ${sha256}`,
  ];
  return lines.map(plainLine).join("\n");
}
