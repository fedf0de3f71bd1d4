export { Rung } from "./client";
export { type Code, RungError } from "./error";
export type { Job } from "./worker/lease";
export type { CallOptions } from "./rpc";
export type { ClientOptions, TlsOptions } from "./options";
export type { Handler, Worker, WorkOptions } from "./worker/worker";
export type * from "./generated/types";
