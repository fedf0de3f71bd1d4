// Calls the server that served the page, over the Connect protocol in JSON.
import { messages, type Methods, methods } from "rung-api";

import { visibleText } from "../text/bytes";
import { decode, encode } from "./json";
import { token } from "./token";

/** A message as it is sent: any field may be left out. */
export type Input<T> = T extends Date | Uint8Array
  ? T
  : T extends (infer Item)[]
    ? Input<Item>[]
    : T extends object
      ? { [Name in keyof T]?: Input<T[Name]> }
      : T;

export type Method = keyof Methods;
export type RequestOf<M extends Method> = Input<Methods[M][0]>;
export type ResponseOf<M extends Method> = Methods[M][1];

export class ApiError extends Error {
  /** `code` is Connect's, such as "not_found". */
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, code: string): boolean =>
  error instanceof ApiError && error.code === code;

/** Whether the server is away, leaderless or overloaded, which says nothing about the data. */
export const isOutage = (error: unknown): boolean =>
  ["unavailable", "resource_exhausted", "deadline_exceeded"].some((code) => hasCode(error, code));

const WRITE_RETRY_DELAYS_MS = [250, 500, 1000, 2000, 4000];
const FRAME_HEADER_BYTES = 5;
const END_OF_STREAM = 2;

export interface CallOptions {
  signal?: AbortSignal;
  /** In place of the one that the user signed in with. */
  secret?: string;
}

export async function call<M extends Method>(
  method: M,
  request: RequestOf<M>,
  options: CallOptions = {},
): Promise<ResponseOf<M>> {
  const [requestType, responseType] = methods[method];
  const body = JSON.stringify(encode(requestType, request));
  const response = await post(method, "application/json", body, options);
  const json: unknown = await response.json().catch(connectionLost);
  return decode(responseType, json) as ResponseOf<M>;
}

/** A call that changes something. If it takes a request id, it is retried through a restart. */
export async function write<M extends Method>(
  method: M,
  request: RequestOf<M>,
): Promise<ResponseOf<M>> {
  const repeatable = "requestId" in messages[methods[method][0]];
  const requestId = repeatable ? crypto.getRandomValues(new Uint32Array(4)).join("-") : undefined;
  const delays = repeatable ? [...WRITE_RETRY_DELAYS_MS] : [];
  for (;;) {
    try {
      return await call(method, Object.assign({ requestId }, request));
    } catch (error) {
      if (!hasCode(error, "unavailable")) throw error;
      const delay = delays.shift();
      if (delay === undefined) {
        const advice = "The change may or may not have been made: check before you repeat it.";
        throw new ApiError("unavailable", `${(error as Error).message} ${advice}`);
      }
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }
}

/** The messages of a call that streams its response. */
export async function* stream<M extends Method>(
  method: M,
  request: RequestOf<M>,
  signal?: AbortSignal,
): AsyncGenerator<ResponseOf<M>> {
  const [requestType, responseType] = methods[method];
  const message = new TextEncoder().encode(JSON.stringify(encode(requestType, request)));
  const header = new DataView(new ArrayBuffer(FRAME_HEADER_BYTES));
  header.setUint32(1, message.length);
  const body = new Blob([header, message]);
  const response = await post(method, "application/connect+json", body, { signal });

  const reader = response.body?.getReader();
  let unread = new Uint8Array();
  const take = async (size: number): Promise<Uint8Array> => {
    while (unread.length < size) {
      const chunk = (await reader?.read().catch(connectionLost))?.value;
      if (!chunk) throw new ApiError("unavailable", "The server ended the stream.");
      const joined = new Uint8Array(unread.length + chunk.length);
      joined.set(unread);
      joined.set(chunk, unread.length);
      unread = joined;
    }
    const taken = unread.slice(0, size);
    unread = unread.subarray(size);
    return taken;
  };
  for (;;) {
    const frame = new DataView((await take(FRAME_HEADER_BYTES)).buffer);
    const json: unknown = JSON.parse(new TextDecoder().decode(await take(frame.getUint32(1))));
    if (frame.getUint8(0) & END_OF_STREAM) {
      const { error } = json as { error?: ErrorJson };
      if (error) throw toError(error);
      return;
    }
    yield decode(responseType, json) as ResponseOf<M>;
  }
}

async function post(method: Method, type: string, body: BodyInit, options: CallOptions) {
  const { signal, secret = token.get() } = options;
  const headers = new Headers({ "Content-Type": type, "Connect-Protocol-Version": "1" });
  if (secret) headers.set("Authorization", `Bearer ${secret}`);
  // Relative, so that a proxy may serve the console under a path.
  const path = `rung.v1.${method.replace(".", "Service/")}`;
  const response = await fetch(path, { method: "POST", headers, body, signal }).catch(
    connectionLost,
  );
  if (response.ok) return response;
  const error = (await response.json().catch(() => null)) as ErrorJson | null;
  if (typeof error?.code === "string") throw toError(error);
  // Not one of Connect's errors, so a proxy's own.
  throw new ApiError("unavailable", `The server cannot be reached (HTTP ${response.status}).`);
}

function connectionLost(): never {
  throw new ApiError("unavailable", "The server cannot be reached.");
}

interface ErrorJson {
  code?: string;
  message?: string;
}

function toError({ code = "unknown", message = code }: ErrorJson): ApiError {
  // It may quote a user's names.
  const text = visibleText(message);
  return new ApiError(code, /[.?]$/.test(text) ? text : `${text}.`);
}
