import { readdirSync, readFileSync } from "node:fs";

/** The licence texts of the packages that these bundled files come from. */
export function licences(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
      .map((file) => readFileSync(`${folder}/${file}`, "utf8").trim());
    if (texts.length === 0) throw new Error(`${name} ships no licence text, so it cannot be bundled.`);
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  return `${["The bundle holds code from these packages.", ...notices].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
