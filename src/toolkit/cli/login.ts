import { variablesOf } from "../settings.js";
import { type Tool, toolkit } from "../tool.js";
import type { Cli } from "./builtin.js";

export function commands<Context>({ runtime: { app } }: Cli<Context>): Tool<Context>[] {
  const login = toolkit<Context>().defineTool({
    name: "login",
    title: "Say how to connect an account",
    description: "Say how to connect an account. It asks for nothing and stores nothing.",
    risk: "read",
    standalone: true,
    handler() {
      const variables = (app.settings ?? []).filter(({ secret }) => secret).flatMap((own) => variablesOf(own)[0] ?? []);
      const usual =
        variables.length > 0 ? `Set ${variables.join(", ")}.` : `${app.title ?? app.name} needs no account.`;
      return { login: app.login ?? usual, check: `${app.name} doctor` };
    },
    render: ({ login, check }) => `${login}\nCheck the setup with \`${check}\`.`,
  });
  return [login];
}
