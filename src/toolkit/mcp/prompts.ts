import { ProtocolError, ProtocolErrorCode, type Server } from "@modelcontextprotocol/server";

/** A request that a person picks in their client, often as a slash command. */
export interface Prompt {
  name: string;
  title?: string;
  description: string;
  arguments?: { name: string; description?: string; required?: boolean }[];
  render(args: Record<string, string | undefined>): string | Promise<string>;
}

export function servePrompts(server: Server, prompts: Prompt[]): void {
  server.setRequestHandler("prompts/list", () => ({
    prompts: prompts.map(({ render: _render, ...listed }) => listed),
  }));
  server.setRequestHandler("prompts/get", async ({ params: { name, arguments: args = {} } }) => {
    const prompt = prompts.find((candidate) => candidate.name === name);
    const missing = prompt?.arguments?.find((argument) => argument.required && !args[argument.name]?.trim());
    if (!prompt || missing) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        missing ? `The prompt ${name} needs ${missing.name}.` : `There is no prompt "${name}".`,
      );
    }
    return {
      description: prompt.description,
      messages: [{ role: "user", content: { type: "text", text: await prompt.render(args) } }],
    };
  });
}
