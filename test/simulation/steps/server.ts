import type { Step } from "./step.js";

export const startServer: Step = {
  weight: ({ driver }) => (driver.live ? 0 : 4),
  async run(history) {
    history.say("the server starts");
    await history.driver.startServer();
    await history.expect(history.doc);
  },
};

export const stopServer: Step = {
  weight: ({ driver }) => (driver.live ? 4 : 0),
  async run(history) {
    history.say("the server stops");
    await history.driver.stopServer();
    history.pages.clear();
    await history.expect(history.doc);
  },
};

export const restartEngine: Step = {
  weight: () => 0.5,
  async run(history) {
    history.say("the agents' process restarts");
    await history.driver.restartEngine();
    await history.expect(history.doc);
  },
};
