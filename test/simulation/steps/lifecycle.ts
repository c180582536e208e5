import type { Driver } from "../driver.js";
import { Failure } from "../failure.js";
import { firstDocument, randomChange } from "../gestures.js";
import { expectError, type History } from "../history.js";
import { wordsIn } from "../model.js";
import { checkPending } from "./review.js";
import type { Step } from "./step.js";

async function expectMissing(driver: Driver): Promise<void> {
  const code = await driver.refusal();
  if (code !== "DOCUMENT_NOT_FOUND")
    throw new Failure("answer belies effect", `a read of an id without a file gave ${code ?? "a document"}`);
}

/** Later steps check the rest, by undoing, accepting and restoring what came before. */
async function expectKept(history: History, batches: string[]): Promise<void> {
  const logged = await history.driver.loggedBatches();
  if (String(logged.toSorted()) !== String(batches.toSorted()))
    throw new Failure("views disagree", `the log has [${logged}], and should have [${batches}]`);
  await checkPending(history);
}

export const rename: Step = {
  weight: () => 2,
  async run(history) {
    const { driver, dice } = history;
    history.say("the file is renamed");
    const batches = await driver.loggedBatches();
    const left = await driver.renameFile();
    // Either id may be the first to be looked at.
    const oldFirst = dice.chance(0.5);
    if (oldFirst) await expectMissing(left);
    await driver.changeRoom();
    history.pages.clear();
    await history.expect(history.doc);
    history.checkFile();
    await expectKept(history, batches);
    if (!oldFirst) await expectMissing(left);
  },
};

export const deleteAndPutBack: Step = {
  weight: () => 2,
  async run(history) {
    const { driver, dice, doc: before } = history;
    history.say("the file is deleted");
    const [batches, file] = [await driver.loggedBatches(), driver.readFile()];
    driver.removeFile();
    if (dice.chance(0.8)) await expectMissing(driver);
    const change = driver.live && dice.chance(0.6) ? randomChange(history, before, "person") : undefined;
    if (change) {
      history.say(`Cy, in the room: ${change.names.join(", ")}`);
      expectError(await driver.gesture("Cy", change.commands));
    }
    if (driver.live && !(await driver.pause())) throw new Failure("answer belies effect", "the room seems to save");
    history.say("the file is put back");
    driver.writeFile(file);
    await driver.flush();
    await history.expect(change?.after ?? before);
    history.checkFile();
    await expectKept(history, batches);
  },
};

export const recreate: Step = {
  // Two documents count as one if they have most words in common, or if one has only the block that every file has.
  weight: ({ supply, doc }) => (supply.repeats || wordsIn(doc).length === 0 ? 0 : 0.7),
  async run(history) {
    const { driver, dialect } = history;
    history.say("the file is deleted, and another is written in its place");
    driver.removeFile();
    await expectMissing(driver);
    await driver.pause();
    history.forget();
    const next = firstDocument(history);
    driver.writeFile(dialect.write(next));
    await driver.changeRoom();
    await history.expectWritten(next);
    history.checkFile();
    await expectKept(history, []);
  },
};
