#!/usr/bin/env node
import app from "./app.mjs";

await app.main();
