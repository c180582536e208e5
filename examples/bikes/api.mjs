// A bike hire service to try the app on. It keeps everything in memory and listens on loopback.
//   node api.mjs
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const KEY = "demo-key-for-bikes";
const PAGE = 2;

export async function startApi() {
  const bikes = new Map(
    ["Red tandem", "Blue cargo", "=Green racer", "Yellow folder", "Grey tourer"].map((name, at) => [
      at + 1,
      { id: at + 1, name, station: at % 2 ? "harbour" : "park" },
    ]),
  );
  const repairs = new Map();
  const requests = [];

  const routes = {
    "GET /me": () => ({ account: "City Bikes", key: KEY, password: "1234" }),
    "GET /bikes"({ query }) {
      const start = Number(query.get("after") ?? 0);
      const page = [...bikes.values()].filter(({ id }) => id > start).slice(0, PAGE);
      return { bikes: page, next: page.length === PAGE ? page.at(-1).id : null };
    },
    "GET /bikes/:id": ({ id }) => bikes.get(id),
    "PATCH /bikes/:id": ({ id, body }) => bikes.has(id) && Object.assign(bikes.get(id), body),
    "DELETE /bikes/:id": ({ id }) => bikes.delete(id) && { scrapped: id },
    "POST /repairs": () => ({ id: repairs.set(repairs.size + 1, 0).size }),
    // A repair moves on each time that someone asks after it.
    "GET /repairs/:id": ({ id }) => repairs.has(id) && { step: repairs.set(id, repairs.get(id) + 1).get(id), of: 3 },
    "GET /stations": ({ query }) => ({ stations: query.get("names").split("|") }),
    "POST /stations": ({ body }) => ({ opened: body.name }),
    "GET /weather": () => new Promise(() => {}),
  };

  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://api");
    const reply = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    requests.push(`${request.method} ${request.url}`);
    const { authorization } = request.headers;
    if (authorization !== `Bearer ${KEY}`) return reply(401, { message: `${authorization} is not valid.` });
    const route = routes[`${request.method} ${pathname.replace(/\d+$/, ":id")}`];
    const body = Number(request.headers["content-length"]) > 0 ? await json(request) : undefined;
    const found = await route?.({ id: Number(pathname.split("/")[2]), query, body });
    return found ? reply(200, found) : reply(404, { message: `There is no ${pathname}.` });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, bikes, requests, close };
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  console.log(`export BIKES_URL=${(await startApi()).url} BIKES_KEY=${KEY}`);
