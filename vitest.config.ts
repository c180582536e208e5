import { defineConfig } from "vitest/config";

// A stock y-websocket client logs each of Blok's frames as "Unable to compute message".
export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    maxWorkers: 3,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    onConsoleLog: (line) => !line.startsWith("Unable to compute message"),
  },
});
