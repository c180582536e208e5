// Coscribe inside an Express app that has its own sign-in.
//   API_TOKEN=secret node examples/express.mjs <folder of documents>
import { createHash, timingSafeEqual } from "node:crypto";
import { createServer } from "coscribe";
import express from "express";

const { API_TOKEN, PORT = 3000 } = process.env;
if (!API_TOKEN) throw new Error("Set API_TOKEN.");
const digest = (text) => createHash("sha256").update(text).digest();

const coscribe = createServer({
  transport: { kind: "http" },
  source: { kind: "files", dir: process.argv[2] ?? "." },
  auth: {
    kind: "custom",
    // Look up your own session or API key here.
    authenticate(request) {
      const known = timingSafeEqual(digest(request.headers.get("authorization") ?? ""), digest(`Bearer ${API_TOKEN}`));
      return known ? { principal: "editor", scopes: ["doc.read", "doc.write"] } : null;
    },
  },
  authorize: (_principal, documentId) => !documentId.startsWith("private/"),
});

const app = express();
// Coscribe comes first, since express.json() would turn bytes that are not UTF-8 into U+FFFD.
app.use(coscribe.nodeHandler);
app.use(express.json());
app.get("/", (_request, response) => response.send("The rest of the app."));

const server = app.listen(Number(PORT), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}/mcp`),
);
process.once("SIGTERM", () => coscribe.stop().then(() => server.close()));
