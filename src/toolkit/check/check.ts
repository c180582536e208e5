import type { Tool as McpTool } from "@modelcontextprotocol/client";
import type { App } from "../app.js";
import { messageOf } from "../errors.js";
import { describeTool } from "../mcp/server.js";
import { connect, type Era } from "../testing/connect.js";
import type { Env } from "../tool.js";
import {
  descriptionFaults,
  exampleFaults,
  installFaults,
  instructionFaults,
  nameFaults,
  safetyFaults,
} from "./definitions.js";
import { docsFaults } from "./docs.js";
import { CHECKS, type Check, type Fault, type Finding } from "./finding.js";
import { eraFaults, parityFaults } from "./parity.js";
import { schemaFaults, sizeFaults } from "./schemas.js";
import { startupFaults } from "./startup.js";
import { subjectOf } from "./subject.js";

const ERAS: Era[] = ["legacy", "modern"];
/** An app with one of these faults still works. */
const WARNINGS: Check[] = ["size", "install"];

type Faults = Iterable<Fault> | AsyncIterable<Fault>;

/** What `checkApp` checks besides the app's definition, and how strictly. */
export interface CheckOptions {
  /** The variables that the app sees. Every tool is turned on, whatever they say. */
  env?: Env;
  /** The built entry point, to start with nothing configured. */
  bin?: string;
  /** Markdown files, or folders of them, whose command lines must exist. */
  docs?: string[];
  /** Makes warnings fail too. */
  strict?: boolean;
  /** The budget of one tool's input schema. Default: 16,000. */
  maxSchemaChars?: number;
  /** How long `bin` may take to list its tools. Default: 10,000. */
  startupMs?: number;
}

/** The result of `checkApp`: each check's outcome, and the problems that they found. */
export interface CheckReport {
  ok: boolean;
  tools: number;
  eras: Era[];
  /** `docs` and `startup` are skipped when they are given nothing to check. */
  checks: Record<Check, "passed" | "warned" | "failed" | "skipped">;
  findings: Finding[];
}

/**
 * Finds what would break for an app's first users. It lists the tools in both protocol eras, and calls none.
 *
 * @example
 * const { ok, findings } = await checkApp(app, { docs: ["README.md"] });
 */
export async function checkApp<Context>(app: App<Context>, options: CheckOptions = {}): Promise<CheckReport> {
  const { bin, docs = [], strict = false } = options;
  const subject = subjectOf(app, options.env);
  // A client refuses a whole list for one bad schema, so these are taken from the definitions.
  const described = async (): Promise<McpTool[]> =>
    Promise.all(subject.runtime.all("mcp").map((tool) => describeTool(tool, false)));
  const parity = async (): Promise<Fault[]> => {
    const lists: McpTool[][] = [];
    for (const era of ERAS) {
      const mcp = await connect(app, { env: subject.env, era });
      lists.push(await mcp.listTools().finally(mcp.close));
    }
    // Compare the commands with one era's list only, since `eraFaults` reports any difference between the eras.
    return [...eraFaults(lists), ...(await parityFaults(subject, lists[0] ?? []))];
  };
  const startup = async (path: string): Promise<Fault[]> =>
    (await Promise.all(ERAS.map((era) => startupFaults(path, era, options.startupMs)))).flat();
  const runs: Record<Check, (() => Faults | Promise<Faults>) | undefined> = {
    names: () => nameFaults(subject),
    descriptions: () => descriptionFaults(subject),
    schemas: async () => schemaFaults(await described()),
    size: async () => sizeFaults(await described(), options.maxSchemaChars),
    examples: () => exampleFaults(subject),
    safety: () => safetyFaults(subject),
    instructions: () => instructionFaults(subject),
    parity,
    docs: docs.length > 0 ? (): Promise<Fault[]> => docsFaults(subject, docs) : undefined,
    startup: bin === undefined ? undefined : (): Promise<Fault[]> => startup(bin),
    install: () => installFaults(subject),
  };

  const [checks, findings] = [{} as CheckReport["checks"], [] as Finding[]];
  for (const check of CHECKS) {
    const level = WARNINGS.includes(check) && !strict ? "warning" : "error";
    const faults: Fault[] = [];
    try {
      for await (const fault of (await runs[check]?.()) ?? []) faults.push(fault);
    } catch (error) {
      faults.push([app.definition.name, `The check could not finish: ${messageOf(error)}`]);
    }
    // Report a fault once, even if it was found in both protocol eras.
    const distinct = new Map(faults.map((fault) => [fault.join("\n"), fault]));
    for (const [at, message] of distinct.values()) findings.push({ check, level, subject: at, message });
    const result = faults.length === 0 ? "passed" : level === "error" ? "failed" : "warned";
    checks[check] = runs[check] ? result : "skipped";
  }
  const ok = findings.every(({ level }) => level === "warning");
  return { ok, tools: subject.tools.length, eras: [...ERAS], checks, findings };
}
