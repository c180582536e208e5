import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Loose } from "../support/folder.js";
import { Violation } from "./story.js";

const PROTOCOL = "2026-07-28";
const SHOWS_APPS = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
const HTTP = [
  "--http",
  "127.0.0.1:0",
  "--markdown",
  "--authorize",
  "test/kills/allow-all.mjs",
  "--rate-limit",
  "100000",
];

/** When to kill a process. `count-steps.cjs` says what a step is. */
interface Order {
  /** It dies just before its step of this number, counted from now. */
  steps: number;
  skipsLocks?: boolean;
  /** The parent's signal arrives a moment later, so it can also fall inside a step. */
  by: "itself" | "the parent";
}

/** One process of the built product. Paths are from the project's root. */
export class Product {
  /** Resolves once the process is gone, and rejects if it ended of its own accord. */
  readonly ended: Promise<void>;
  isGone = false;
  url = "";
  protected readonly child: ChildProcess;
  #isDoomed = false;

  constructor(args: string[], env: Record<string, string>) {
    this.child = spawn(process.execPath, ["--require", "./test/kills/count-steps.cjs", "bin/coscribe.mjs", ...args], {
      env,
      stdio: ["pipe", "pipe", "pipe", "ipc"],
    });
    let log = "";
    this.child.stderr?.on("data", (chunk) => {
      log += chunk;
    });
    this.child.stdin?.on("error", () => {});
    this.ended = once(this.child, "close").then(([code, signal]) => {
      this.isGone = true;
      if (!this.#isDoomed || (code !== 0 && signal !== "SIGKILL"))
        throw new Violation("a process failed", `${args[0]} ended with ${signal ?? code}: ${log}`);
    });
    this.ended.catch(() => {});
  }

  /** Whether it has named its address, and nothing is about to end it. */
  get isServing(): boolean {
    return this.url !== "" && !this.#isDoomed;
  }

  /** Kills the process at a step, and names that step. */
  async killAt(order: Order): Promise<string> {
    this.#isDoomed = true;
    this.child.send(order);
    const [step] = (await Promise.race([once(this.child, "message"), this.ended])) ?? ["not told"];
    this.child.kill("SIGKILL");
    return step;
  }

  stop(signal: NodeJS.Signals): Promise<void> {
    this.#isDoomed = true;
    this.child.kill(signal);
    return this.ended;
  }

  /** Waits for the line in which the process names its address. */
  async listening(stream: "stdout" | "stderr"): Promise<void> {
    const line = once(createInterface(this.child[stream] as Readable), "line");
    this.url = /http:\/\/[^"]+/.exec(String(await Promise.race([line, this.ended])))?.[0] ?? "";
  }
}

/** An MCP server, which is spoken to in bare JSON-RPC: an official client would take a fifth of the run's time. */
export class Agent extends Product {
  readonly #waiting = new Map<number, (answer: Loose) => void>();
  #calls = 0;

  constructor(transport: "stdio" | "http", env: Record<string, string>) {
    super([...(transport === "http" ? HTTP : ["mcp"]), "--review-in-client"], env);
    createInterface(this.child.stdout as Readable).on("line", (line) => {
      const answer = JSON.parse(line);
      this.#waiting.get(answer.id)?.(answer);
    });
  }

  /** The tool's result, or undefined if the process was killed before it answered. */
  async call(client: string, name: string, args: object): Promise<Loose> {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": PROTOCOL,
      "io.modelcontextprotocol/clientCapabilities": SHOWS_APPS,
      "io.modelcontextprotocol/clientInfo": { name: client, version: "1.0.0" },
    };
    const id = ++this.#calls;
    const body = JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args, _meta } });
    const sent = this.url ? this.#post(name, body).catch(() => this.ended) : this.#write(id, body);
    const answer = await Promise.race([sent, this.ended]);
    if (answer && !answer.result) throw new Violation("a protocol error", answer);
    return answer?.result;
  }

  #write(id: number, body: string): Promise<Loose> {
    this.child.stdin?.write(`${body}\n`);
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  async #post(name: string, body: string): Promise<Loose> {
    const headers = {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": PROTOCOL,
      "mcp-method": "tools/call",
      "mcp-name": name,
    };
    const sent = request(this.url, { method: "POST", headers }).on("error", () => {});
    const [response] = await once(sent.end(body), "response");
    return JSON.parse(await text(response));
  }
}

export interface Call {
  writes: boolean;
  isRetry: boolean;
}

/** Keeps a process running, as an MCP client or a service manager does: one that was killed is started again. */
export class Supervisor<T extends Product> {
  /** The calls that wait for this process. */
  readonly calls = new Set<Call>();
  #current: T | undefined;
  #ready: Promise<unknown> | undefined;
  #isClosed = false;

  constructor(
    readonly name: string,
    private readonly start: (earlier: T | undefined) => T,
    private readonly announcesOn?: "stdout" | "stderr",
  ) {}

  get isRunning(): boolean {
    return this.#current?.isGone === false;
  }

  /** The process, unless it is still starting or is to be killed. */
  get serving(): T | undefined {
    return this.#current?.isServing ? this.#current : undefined;
  }

  async running(): Promise<T> {
    if (this.#isClosed) throw new Error("The scenario is over.");
    if (!this.isRunning) {
      const earlier = this.#current;
      this.#current = this.start(earlier);
      // This throws if the earlier one was not killed, but failed.
      this.#ready = Promise.all([earlier?.ended, this.announcesOn && this.#current.listening(this.announcesOn)]);
    }
    const current = this.#current as T;
    await this.#ready;
    return current;
  }

  async close(signal: NodeJS.Signals): Promise<void> {
    this.#isClosed = true;
    await this.#current?.stop(signal);
  }
}
