import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

// Checks the import rules on the project in the working directory.
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const roots = ["index.ts", "cli.ts", "hocuspocus.ts", "app", "commands", "sources", "src", "web"].filter(existsSync);
const cruiser = here("../node_modules/dependency-cruiser/bin/dependency-cruise.mjs");
const args = [cruiser, "--config", here("../.dependency-cruiser.cjs"), ...roots];
process.exitCode = spawnSync(process.execPath, args, { stdio: "inherit" }).status ?? 1;
