export { type CheckOptions, type CheckReport, checkApp } from "../check/check.js";
export type { Finding } from "../check/finding.js";
export { type CliOptions, type CliResult, cli } from "./cli.js";
export { type Connection, type ConnectOptions, connect, type Era } from "./connect.js";
