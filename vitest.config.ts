import { defineConfig } from "vitest/config";

// A stock y-websocket client logs each of Blok's frames as "Unable to compute message".
export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/global-setup.ts",
    // A worker loads and warms up the source once, for all its files. So `vi.mock` cannot be used; `vi.spyOn` can.
    isolate: false,
    maxWorkers: 3,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    onConsoleLog: (line) => !line.startsWith("Unable to compute message"),
  },
});
