import { type Change, randomChange, retyping } from "../gestures.js";
import { expectError, type History } from "../history.js";
import type { Way } from "../ledger.js";
import type { Step } from "./step.js";

const PEOPLE = ["Ada", "Ada", "Bo"];

/** In a room a person works in the page, and otherwise in an editor that saves the file. */
async function make(history: History, person: string, { names, commands, after }: Change): Promise<void> {
  const { driver, pages, doc: before } = history;
  history.say(`${person}, in the ${driver.live ? "room" : "file"}: ${names.join(", ")}`);
  if (driver.live) {
    history.evidence.push(`commands  ${JSON.stringify(commands)}`);
    expectError(await driver.gesture(person, commands));
  } else driver.writeFile(history.dialect.write(after));
  await (driver.live ? history.expect(after) : history.expectWritten(after));
  if (driver.live)
    pages.set(person, { undo: [...(pages.get(person)?.undo ?? []), { before, after: history.doc }], redo: [] });
}

export const write: Step = {
  weight: () => 30,
  async run(history) {
    const change = randomChange(history, history.doc, "person");
    if (change) await make(history, history.dice.pick(PEOPLE), change);
  },
};

export const retype: Step = {
  weight: () => 2,
  async run(history) {
    const person = history.dice.pick(PEOPLE);
    for (const change of retyping(history, history.doc)) await make(history, person, change);
  },
};

const peopleWith = ({ pages }: History, way: Way): string[] =>
  [...pages].filter(([, steps]) => steps[way].length > 0).map(([person]) => person);

export const takeBackInPage = (way: Way, weight: number): Step => ({
  weight: (history) => (peopleWith(history, way).length > 0 ? weight : 0),
  async run(history) {
    const [person, before] = [history.dice.pick(peopleWith(history, way)), history.doc];
    history.say(`${person}, in the page: ${way}`);
    const steps = history.pages.get(person);
    // A step that meets a conflict is dropped, so that the next undo goes past it.
    const step = steps?.[way].pop();
    if (!steps || !step) return;
    const verdict = history.verdict("undo", step.after, step.before);
    const answer = history.note(await history.driver.takeBackInPage(person, way));
    if ((await history.judge(`page ${way}`, [verdict], answer)) && history.changed)
      steps[way === "undo" ? "redo" : "undo"].push({ before, after: history.doc });
  },
});
