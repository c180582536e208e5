// Stands in for the MCP SDK's Node shims in the bundle. They load Ajv at every start, only to check the answers to
// elicitations; the SDK's other validator does that at a fifth of the size.
export { default as process } from "node:process";
export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";
