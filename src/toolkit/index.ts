export * as z from "zod";
export type { AnalyticsAdapter, AnalyticsEvent } from "./analytics.js";
export { jsonSchema } from "./any-schema.js";
export { type App, createApp } from "./app.js";
export type { Check } from "./checks.js";
export type { AppDefinition } from "./definition.js";
export {
  ApiError,
  AuthError,
  httpError,
  NotConfiguredError,
  NotFoundError,
  RateLimitError,
  ToolError,
  UsageError,
} from "./errors.js";
export type { Prompt } from "./mcp/prompts.js";
export type { Resource, ResourceTemplate } from "./mcp/resources.js";
export { readOpenAPI } from "./openapi/document.js";
export { type AuthProvider, type Executor, type HttpExecutorOptions, httpExecutor } from "./openapi/executor.js";
export type { Operation } from "./openapi/operations.js";
export type { ApiRequest } from "./openapi/request.js";
export { fromOpenAPI, type OpenAPIOptions } from "./openapi/tools.js";
export { audio, content, file, image, resourceLink } from "./results/content.js";
export type { Setting, Settings } from "./settings.js";
export {
  type CallContext,
  defineTool,
  type HandlerContext,
  type Risk,
  type Tool,
  type ToolDefinition,
  toolkit,
} from "./tool.js";
