import { defineConfig } from "vitest/config";

/** What `npm run test:quick` runs: the main tests of the core, with no browser, cluster or simulation. */
const QUICK = [
  "test/{contract,dialects,owned-room,room}/**/*.test.ts",
  "test/commands/commands.test.ts",
  "test/engine/{commit-rules,handles}.test.ts",
  "test/formats/foreign-files.test.ts",
  "test/history/undo.test.ts",
  "test/markdown/{markdown,notation,syntax}.test.ts",
  "test/project/docs.test.ts",
  "test/read/reading.test.ts",
  "test/review/proposals.test.ts",
  "test/sources/files.test.ts",
  "test/toolkit/{approval,cli,results,toolkit}.test.ts",
  "test/tools/import-export.test.ts",
];

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "quick" ? QUICK : ["test/**/*.test.ts"],
    globalSetup: "test/global-setup.ts",
    // A worker loads and warms up the source once, for all its files. So `vi.mock` cannot be used; `vi.spyOn` can.
    isolate: false,
    // The third worker uses the time that the others spend waiting for servers. The quick tests hardly wait.
    maxWorkers: mode === "quick" ? 2 : 3,
    // Tests make mostly short-lived objects, and the workers leave no core to threads that would help the collector.
    execArgv: ["--max-semi-space-size=64", "--single-threaded-gc"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // A stock y-websocket client logs each of Blok's frames as "Unable to compute message".
    onConsoleLog: (line) => !line.startsWith("Unable to compute message"),
  },
}));
