import { fileURLToPath } from "node:url";
import { createApp, fromOpenAPI, httpError, httpExecutor, readOpenAPI } from "coscribe/toolkit";
import { tools } from "./tools.mjs";

const stations = fromOpenAPI(await readOpenAPI(fileURLToPath(new URL("stations.yaml", import.meta.url))), {
  execute: httpExecutor({ baseUrl: ({ url }) => url, headers: ({ key }) => ({ authorization: `Bearer ${key}` }) }),
});

function context({ BIKES_URL: url, BIKES_KEY: key }) {
  const api = async (route, body, signal) => {
    const [method, path] = route.split(" ");
    const headers = { authorization: `Bearer ${key}` };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body), signal });
    const answer = await response.json();
    if (!response.ok) throw httpError(response.status, answer.message);
    return answer;
  };
  return { url, key, api };
}

export default createApp({
  name: "bikes",
  version: "1.0.0",
  instructions: "The bikes server runs a hire fleet. Find a bike with list_bikes, then move, repair or scrap it.",
  tools: [...tools, ...stations],
  settings: [
    { env: "BIKES_URL", description: "The service's address" },
    { env: "BIKES_KEY", secret: true, description: "The service's key" },
  ],
  context,
  configured: ({ url, key }) => Boolean(url && key),
  login: "Run `node api.mjs`, and set the two variables that it prints.",
  doctor: (checking) => [
    {
      name: "account",
      network: true,
      run: async (signal) => (await (await checking.context()).api("GET /me", undefined, signal)).account,
    },
  ],
  prompts: [
    {
      name: "rebalance",
      description: "Even out the stations",
      render: () => "List the bikes, and move some so that each station has as many.",
    },
  ],
  resourceTemplates: [
    {
      name: "bike",
      uriTemplate: "bikes://fleet/{id}",
      read: async ({ id }, { api }) => (await api(`GET /bikes/${encodeURIComponent(id)}`)).name,
    },
  ],
});
