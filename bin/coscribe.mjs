#!/usr/bin/env node
import { Console } from "node:console";

// Standard output carries the protocol, so whatever a module logs goes to standard error.
globalThis.console = new Console(process.stderr);

const { app } = await import("../dist/cli.js");
await app.main();
