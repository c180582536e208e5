import { definition } from "./app/definition.js";
import { optionsOf } from "./app/settings.js";
import { createApp } from "./src/toolkit/app.js";

export const app = createApp(definition(optionsOf));
