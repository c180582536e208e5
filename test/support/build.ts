import { execFileSync } from "node:child_process";

/** Tests that start the binary must see today's source. */
export default function setup() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
