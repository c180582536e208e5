import { once } from "node:events";
import { DIALECTS } from "../../src/document/model.js";
import { Dice } from "../simulation/dice.js";
import type { Deployment } from "./client.js";
import { bodyOf } from "./documents.js";
import { checkSame, type Paragraphs } from "./judge.js";
import { type Place, scratchPlace } from "./place.js";
import { Agent, Product, Supervisor } from "./processes.js";
import { type Story, Violation } from "./story.js";
import { FIRST_TYPED, SECRET, Typist } from "./typist.js";
import { Writer } from "./writer.js";

export interface Setting {
  name: string;
  transport: "stdio" | "http";
  onPostgres?: boolean;
  hasRooms?: boolean;
}

export interface Plan {
  seed: number;
  setting: Setting;
  kills: number;
  /** An empty database, for a setting on Postgres. */
  database?: string;
}

/** Longer than any wait of the product's own. */
const SILENCE_MS = 120_000;

/** Plays one scenario, and throws a `Violation` if the product fails in it. */
export async function play(plan: Plan, story: Story) {
  const place = scratchPlace(plan.database);
  const deployment = deploy(plan.setting, { ...place.env, COSCRIBE_SECRET: SECRET }, story);
  const stopAll = () =>
    Promise.allSettled([...deployment.agents, deployment.server].map((one) => one?.close("SIGKILL")));
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Violation("hang", "No change was finished for two minutes.")), SILENCE_MS);
    story.on("progress", () => timer?.refresh());
  });
  try {
    const expected = await Promise.race([work(plan, deployment, place), silence]);
    checkSame(await place.read(() => true), expected);
    story.count("locks of killed processes left", place.checkLeftovers());
  } finally {
    clearTimeout(timer);
    timer = undefined;
    await stopAll();
    await place.remove();
  }
}

function deploy({ transport, hasRooms }: Setting, env: Record<string, string>, story: Story): Deployment {
  const agent = (name: string) =>
    new Supervisor(name, () => new Agent(transport, env), transport === "http" ? "stderr" : undefined);
  const serve = (earlier?: Product) => {
    const port = earlier ? new URL(earlier.url).port : "0";
    return new Product(["serve", "--port", port, "--markdown", "--no-page"], env);
  };
  const server = hasRooms ? new Supervisor("the server", serve, "stdout") : undefined;
  return { agents: [agent("agent 1"), agent("agent 2")], server, story, isEnding: false };
}

/** Makes the documents and changes them while processes are killed. Returns what they must hold. */
async function work(plan: Plan, deployment: Deployment, { read, put }: Place) {
  const { server, story } = deployment;
  // Each party has dice of its own, so that its choices do not depend on who was quicker.
  const [dice, ...others] = [0, 1, 2, 3].map((party) => new Dice(4 * plan.seed + party));
  const dialects = dice.shuffled(DIALECTS);
  const ids = ["shared-1", "shared-2", "own-a0", "own-b0"].map((id, at) =>
    dialects[at] === "markdown" ? `${id}.md` : id,
  );
  const writers = ["a", "b"].map(
    (name, at) => new Writer(name, ids.slice(0, 2), ids[2 + at], deployment, others[at], server ? undefined : read),
  );
  const whole = (typed: string) => {
    const all: Paragraphs = { [ids[0]]: [typed] };
    for (const [id, lines] of writers.flatMap(({ model }) => Object.entries(model)))
      all[id] = [...(all[id] ?? []), ...lines];
    return all;
  };

  // The first call sets the state up.
  await writers[0].client.list();
  for (const [at, id] of ids.entries()) {
    await put(id, bodyOf(dialects[at], whole(FIRST_TYPED)[id]));
    story.count(`documents in ${dialects[at]}`);
  }
  story.tell(`The documents are in ${dialects.slice(0, ids.length).join(", ")}`);

  await server?.running();
  const typist = server && new Typist(ids[0], server, deployment, others[2]);
  await Promise.all([kill(plan, deployment, dice), typist?.run(), ...writers.map((writer) => writer.run())]);
  for (const writer of writers) await writer.finish();
  await Promise.all([server?.close("SIGTERM"), ...deployment.agents.map((agent) => agent.close("SIGKILL"))]);
  return whole(typist?.line ?? FIRST_TYPED);
}

async function kill({ kills, setting }: Plan, deployment: Deployment, dice: Dice) {
  const { agents, server, story } = deployment;
  for (let count = 0; count < kills; count++) {
    const isServer = server !== undefined && dice.chance(0.5);
    const victim = isServer ? server : dice.pick(agents);
    // An early kill cuts off the recovery from the last one, or a server's opening of its rooms.
    const isEarly = dice.chance(0.3);
    // Half of all steps take or release a lock, which would leave few kills for the saves between them.
    const skipsLocks = dice.chance(0.7);
    // A plain edit has six steps beside those, and about 25 on Postgres, where each query is one. A server has fewer.
    const steps = dice.between(1, (setting.onPostgres ? 100 : skipsLocks ? 20 : 36) / (isServer ? 2 : 1));
    const by = dice.chance(0.25) ? "the parent" : "itself";
    deployment.victim = victim;
    const product = await victim.running();
    if (!isEarly) await Promise.resolve(server?.running()).then(() => once(story, "progress"));
    const step = await product.killAt({ steps, skipsLocks, by });
    const calls = [...victim.calls];
    story.tell(`${victim.name} is killed by ${by}, at step ${steps}: ${step}`);
    story.count("kills");
    story.count(`kills of ${isServer ? "a server" : "an agent"} in "${setting.name}"`);
    story.count("kills during a write", Number(calls.some(({ writes }) => writes)));
    story.count("kills during a retry", Number(calls.some(({ writes, isRetry }) => writes && isRetry)));
    await product.ended;
  }
  deployment.isEnding = true;
}
