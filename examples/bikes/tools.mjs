import { audio, content, defineTool, file, image, jsonSchema, resourceLink, z } from "coscribe/toolkit";

const id = z.number().int().describe("The bike's number");
const bike = z.object({ id, name: z.string(), station: z.string() });

const listBikes = defineTool({
  name: "list_bikes",
  title: "List bikes",
  description: "List the fleet, a page at a time.",
  input: z.object({ after: z.number().int().optional().describe("The last bike of the page before") }),
  risk: "read",
  paginate: { items: "bikes", cursor: "after", next: "next" },
  sync: { id: "id" },
  handler: ({ after = 0 }, { api }) => api(`GET /bikes?after=${after}`),
});

const getBike = defineTool({
  name: "get_bike",
  title: "Get a bike",
  description: "Show one bike and its station.",
  input: z.object({ id }),
  output: bike,
  risk: "read",
  positional: ["id"],
  examples: [{ description: "The first bike", args: { id: 1 } }],
  cache: { ttlSeconds: 300 },
  handler: ({ id }, { api }) => api(`GET /bikes/${id}`),
});

const moveBike = defineTool({
  name: "move_bike",
  title: "Move a bike",
  description: "Move a bike to another station.",
  input: jsonSchema({
    type: "object",
    required: ["id", "station"],
    properties: {
      id: { type: "integer", description: "The bike's number" },
      station: { enum: ["park", "harbour"], description: "Where it goes" },
    },
  }),
  risk: "write",
  positional: ["id", "station"],
  handler: ({ id, station }, { api }) => api(`PATCH /bikes/${id}`, { station }),
});

const scrapBike = defineTool({
  name: "scrap_bike",
  title: "Scrap a bike",
  description: "Take a bike out of the fleet for good.",
  input: z.object({ id }),
  risk: "destructive",
  positional: ["id"],
  summary: ({ id }) => `scrap bike ${id}`,
  preview: async ({ id }, { api }) => ({ wouldScrap: (await api(`GET /bikes/${id}`)).name }),
  handler: ({ id }, { api }) => api(`DELETE /bikes/${id}`),
});

const repairBike = defineTool({
  name: "repair_bike",
  title: "Repair a bike",
  description: "Send a bike to the workshop, which takes a while.",
  input: z.object({ id }),
  risk: "write",
  positional: ["id"],
  tags: ["workshop"],
  job: {
    id: "id",
    status: (repair, { api }) => api(`GET /repairs/${encodeURIComponent(repair)}`),
    done: ({ step, of }) => step >= of,
    progress: ({ step, of }) => ({ progress: step, total: of }),
    pollMs: 50,
  },
  handler: ({ id }, { api }) => api("POST /repairs", { bike: id }),
});

const countBikes = defineTool({
  name: "count_bikes",
  title: "Count bikes",
  description: "Go through the whole fleet and count it.",
  risk: "read",
  tags: ["workshop"],
  job: { background: true },
  async handler(_args, { api, progress }) {
    let count = 0;
    for (let after = 0; after !== null; ) {
      const page = await api(`GET /bikes?after=${after}`);
      count += page.bikes.length;
      after = page.next;
      progress(count);
    }
    return { count };
  },
});

const welcomePack = defineTool({
  name: "welcome_pack",
  title: "Get a rider's welcome pack",
  description: "A bike's badge, the sound of its bell, the terms and a link to it.",
  input: z.object({ id }),
  risk: "read",
  positional: ["id"],
  handler: ({ id }) =>
    content([
      image(Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg"><text y="16">${id}</text></svg>`), "image/svg+xml"),
      // Headerless 8 kHz sound: a tenth of a second of a square wave.
      audio(Buffer.alloc(800, "0000a0a0", "hex"), "audio/basic"),
      file(Buffer.from("Bring it back."), "text/plain", "terms.txt"),
      resourceLink(`bikes://fleet/${id}`, `Bike ${id}`),
    ]),
});

const getAccount = defineTool({
  name: "get_account",
  title: "Show the account",
  description: "Show whose fleet this is.",
  risk: "read",
  handler: (_args, { api }) => api("GET /me"),
});

const getWeather = defineTool({
  name: "get_weather",
  title: "Get the weather",
  description: "Ask a forecaster who never answers in time.",
  risk: "read",
  timeoutMs: 100,
  handler: (_args, { api, signal }) => api("GET /weather", undefined, signal),
});

export const tools = [
  listBikes,
  getBike,
  moveBike,
  scrapBike,
  repairBike,
  countBikes,
  welcomePack,
  getAccount,
  getWeather,
];
