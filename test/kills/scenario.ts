import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { DIALECTS } from "../../src/document/model.js";
import { Dice } from "../simulation/dice.js";
import type { Deployment } from "./client.js";
import { checkLeftovers, checkSame, type Paragraphs, paragraphsOf, type Read, storedIn } from "./judge.js";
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
  const root = mkdtempSync(join(tmpdir(), "coscribe-kills-"));
  const [dir, dataDir] = [join(root, "docs"), join(root, "data")];
  for (const folder of [dir, dataDir]) mkdirSync(folder);
  const env = { COSCRIBE_SOURCE: plan.database ?? `files:${dir}`, COSCRIBE_DATA_DIR: dataDir, COSCRIBE_SECRET: SECRET };
  const deployment = deploy(plan.setting, env, story);
  const stopAll = () =>
    Promise.allSettled([...deployment.agents, deployment.server].map((one) => one?.close("SIGKILL")));
  const pool = plan.database ? new pg.Pool({ connectionString: plan.database, max: 1 }) : undefined;
  const read: Read = async (wanted) => {
    if (!pool) return paragraphsOf(storedIn(dir, wanted));
    const { rows } = await pool.query("SELECT id, body FROM coscribe.documents");
    return paragraphsOf(rows.filter(({ id }) => wanted(id)).map(({ id, body }) => [id, body]));
  };
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Violation("hang", "No change was finished for two minutes.")), SILENCE_MS);
    story.on("progress", () => timer?.refresh());
  });
  try {
    const expected = await Promise.race([work(plan, deployment, read), silence]);
    await stopAll();
    checkSame(await read(() => true), expected);
    story.count("locks of killed processes left", checkLeftovers([dir, dataDir]));
  } finally {
    clearTimeout(timer);
    timer = undefined;
    await Promise.all([stopAll(), pool?.end()]);
    rmSync(root, { recursive: true, force: true });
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
async function work(plan: Plan, deployment: Deployment, read: Read) {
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

  const documents = ids.map((documentId, at) => {
    const markdown = whole(FIRST_TYPED)
      [documentId].join("\n\n")
      .replace(/(\S+) -> (\S+)/g, "[$1]($2)");
    story.count(`documents in ${dialects[at]}`);
    return {
      documentId,
      create: true,
      createAs: dialects[at],
      commands: [{ name: "markdown.insert", args: { markdown } }],
    };
  });
  await writers[0].client.write({ documents });
  checkSame(await read(() => true), whole(FIRST_TYPED));

  await server?.running();
  const typist = server && new Typist(ids[0], server, deployment, others[2]);
  await Promise.all([kill(plan, deployment, dice), typist?.run(), ...writers.map((writer) => writer.run())]);
  for (const writer of writers) await writer.finish();
  await server?.close("SIGTERM");
  return whole(typist?.line ?? FIRST_TYPED);
}

async function kill({ kills, setting }: Plan, deployment: Deployment, dice: Dice) {
  const { agents, server, story } = deployment;
  for (let count = 0; count < kills; count++) {
    const isServer = server !== undefined && dice.chance(0.5);
    const victim = isServer ? server : dice.pick(agents);
    // A plain edit has about 12 steps, and more on Postgres, where each query is one. A server has fewer. An early kill
    // is likely to cut off the recovery from the last.
    const most = (dice.chance(0.4) ? 16 : 50) * (setting.onPostgres ? 2 : 1) * (isServer ? 0.5 : 1);
    const steps = dice.between(1, most);
    const by = dice.chance(0.25) ? "the parent" : "itself";
    deployment.victim = victim;
    const product = await victim.running();
    const step = await product.killAt(steps, by);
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
