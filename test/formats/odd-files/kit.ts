import { catalogs } from "../../../src/dialects/index.js";
import type { Dialect } from "../../../src/document/model.js";
import { openFile } from "../../../src/formats/index.js";
import { command } from "../../support/command.js";
import { inMemory, said } from "../../support/in-memory.js";

const CATALOGS = catalogs();

export const opened = (dialect: Dialect, json: unknown, all = CATALOGS) =>
  inMemory(openFile(Buffer.from(typeof json === "string" ? json : JSON.stringify(json)), all[dialect]));
export const reopened = ({ file }: ReturnType<typeof inMemory>) => said(openFile(file.bytes, file.catalog, file.pins));
export const swap = (find: string, text: string) => command("doc.replace", { find, with: text });
