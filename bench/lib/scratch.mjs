import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Runs a suite with `folder()`, which makes an empty folder, and `defer(cleanUp)`. Nothing outlives the suite. */
export async function withScratch(suite) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "coscribe-bench-")));
  const cleanUps = [];
  let count = 0;
  const folder = () => {
    const path = join(root, String(++count));
    mkdirSync(path);
    return path;
  };
  try {
    return await suite({ folder, defer: (cleanUp) => cleanUps.push(cleanUp) });
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
    rmSync(root, { recursive: true });
  }
}
