import { edit, propose, proposeTakeBack, takeBack } from "./agents.js";
import { deleteAndPutBack, recreate, rename } from "./lifecycle.js";
import { checkout, editUnderRoom, stashAndPop, writeBack } from "./outside.js";
import { retype, takeBackInPage, write } from "./people.js";
import { accept, reject, restore } from "./review.js";
import { restartEngine, startServer, stopServer } from "./server.js";
import type { Step } from "./step.js";

export const STEPS: Step[] = [
  edit,
  propose,
  takeBack("undo", 16),
  takeBack("redo", 10),
  proposeTakeBack("undo", 3),
  proposeTakeBack("redo", 3),
  accept,
  reject,
  restore,
  write,
  retype,
  takeBackInPage("undo", 7),
  takeBackInPage("redo", 7),
  checkout,
  stashAndPop,
  writeBack,
  editUnderRoom,
  rename,
  deleteAndPutBack,
  recreate,
  startServer,
  stopServer,
  restartEngine,
];
