import { commandsWith } from "../commands/index.js";
import { toJsonSchema } from "../src/toolkit/schema.js";
import { signature } from "./signature.js";

/**
 * The everyday commands' arguments, in shorthand, with each named shape given once. It is written to
 * src/tools/cheat-sheet.json ahead of time, because loading the commands for it takes a fifth of a start.
 */
export function cheatSheet(): string[] {
  const shapes = new Map<string, string>([["Rich", "string or segments"]]);
  const lines = commandsWith({})
    .filter((command) => command.everyday)
    .map((command) => {
      const schema = toJsonSchema(command.args);
      for (const member of Object.values(schema.properties ?? {})) {
        const title = String(member.title);
        if (/^[A-Z]/.test(title) && !shapes.has(title)) shapes.set(title, signature(member));
      }
      return `${command.name} ${signature(schema)}`;
    });
  return [
    ...lines,
    ...[...shapes].map(([title, shape]) => `${title} = ${shape}`),
    "data of common types: paragraph, quote, toggle {text:Rich}; header {text, level}; list {text, style:unordered|ordered|checklist, checked?}; code {code, language}; image {url, caption?}; divider {}",
  ];
}
