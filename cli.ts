import { definition } from "./app/definition.js";
import { optionsOf } from "./app/settings.js";
import { appWith } from "./src/toolkit/app.js";

export const app = appWith(definition(optionsOf), [
  {
    name: "toolkit",
    summary: "Check, document and inspect a toolkit app; preview or serve OpenAPI",
    load: () => import("./app/toolkit-commands.js"),
  },
]);
