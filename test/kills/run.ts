import { startPostgres } from "../../scripts/services.mjs";
import { type Plan, play, type Setting } from "./scenario.js";
import { Story, Violation } from "./story.js";

const FOLDER: Setting = { name: "stdio on a folder", transport: "stdio" };
const ROOMS: Setting = { name: "rooms on a folder", transport: "stdio", hasRooms: true };
const POSTGRES: Setting = { name: "HTTP on Postgres", transport: "http", onPostgres: true };
const POSTGRES_ROOMS: Setting = { name: "rooms on Postgres", transport: "stdio", onPostgres: true, hasRooms: true };

/** A seed's setting is the one at its remainder. */
export const SETTINGS = [FOLDER, ROOMS, POSTGRES, POSTGRES_ROOMS, FOLDER, ROOMS, POSTGRES, FOLDER];
const KILLS = 10;

/** Plays one scenario. `kind` is set if it failed. */
export async function runScenario(plan: Plan) {
  const story = new Story();
  story.tell(`Seed ${plan.seed}: ${plan.setting.name}`);
  const kind = await play(plan, story).then(
    () => undefined,
    (error: Error) => {
      story.tell(error instanceof Violation ? error.message : String(error.stack));
      return error instanceof Violation ? error.kind : "the scenario failed";
    },
  );
  return { kind, text: story.lines.join("\n"), counts: { ...story.counts } };
}

/**
 * Kills processes of the built product, ten times for each seed. A seed fixes the changes and the steps at which kills
 * fall, but not how the processes interleave, so a failure may need several runs to show again.
 */
export async function runKills(seeds: number[], { traced = false }: { traced?: boolean } = {}) {
  const counts: Record<string, number> = {};
  const reports: { seed: number; kind?: string; text: string }[] = [];
  const settingOf = (seed: number) => SETTINGS[seed % SETTINGS.length];
  const postgres = seeds.some((seed) => settingOf(seed).onPostgres) ? await startPostgres() : undefined;
  try {
    for (const seed of seeds) {
      const setting = settingOf(seed);
      const database = setting.onPostgres ? await postgres?.database() : undefined;
      const { kind, text, counts: own } = await runScenario({ seed, setting, kills: KILLS, database });
      for (const [name, count] of Object.entries(own)) counts[name] = (counts[name] ?? 0) + count;
      if (kind || traced) reports.push({ seed, kind, text });
    }
  } finally {
    await postgres?.remove();
  }
  return { counts, reports };
}
