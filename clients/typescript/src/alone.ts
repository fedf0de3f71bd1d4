// The calls and streams that go by themselves, outside any batch.
import { status, type StatusObject } from "@grpc/grpc-js";

import type { RungError } from "./error";
import { Backoff, isOver, type Limits, now, onAbort, overError, startTimer } from "./retry";
import type { Server, Servers } from "./servers";
import { errorOf, inDoubt, isTransient, mayHaveRun } from "./status";

/** Makes a unary call until it is answered or over. `encode` gives the request for each attempt. */
export async function callAlone(
  servers: Servers,
  { path, readOnly }: { path: string; readOnly: boolean },
  encode: () => Buffer,
  call: Limits,
  traceparent: string | undefined,
): Promise<Buffer> {
  let cause: RungError | undefined;
  for (const backoff = new Backoff(); !isOver(call, now()); await backoff.pause(call.deadline)) {
    let server;
    try {
      server = await servers.connect(call.deadline);
      if (isOver(call, now())) break;
      return await server.call(path, encode(), call.deadline, call.signal, traceparent);
    } catch (error) {
      if (!isTransient(error)) throw call.inDoubt ? inDoubt(error as RungError) : error;
      if (!cause || !isOver(call, now())) cause = error; // One that was cut short says less.
      if (!server) continue;
      call.inDoubt ||= !readOnly && mayHaveRun(error);
      if (error.code === "UNAVAILABLE") servers.avoid(server);
    }
  }
  throw overError(call, cause);
}

/**
 * The messages of a streaming call, which is retried until the first of them arrives. From then on
 * a watch is opened again whenever it breaks, and any other stream fails.
 */
export async function* streamAlone(
  servers: Servers,
  { path, readOnly, watch }: { path: string; readOnly: boolean; watch: boolean },
  request: Buffer,
  { deadline, signal }: Limits,
  closed: AbortSignal,
): AsyncGenerator<Buffer> {
  const call = { deadline, signal, inDoubt: false };
  let cause: RungError | undefined;
  let started = false;
  for (let backoff = new Backoff(); ; await backoff.pause(call.deadline)) {
    if (closed.aborted && watch) return;
    if (closed.aborted) throw overError({ ...call, signal: closed }, cause);
    if (isOver(call, now())) throw overError(call, cause);
    let server;
    try {
      server = await servers.connect(call.deadline);
      for await (const message of messagesOf(server, path, request, call, closed)) {
        [started, call.deadline, backoff] = [true, Infinity, new Backoff()];
        yield message;
      }
      if (!watch) return;
    } catch (error) {
      if (server) call.inDoubt ||= !readOnly && mayHaveRun(error);
      if (!isTransient(error) || (started && !watch)) {
        throw call.inDoubt ? inDoubt(error as RungError) : error;
      }
      if (!cause || !isOver(call, now())) cause = error;
      if (server && error.code === "UNAVAILABLE") servers.avoid(server);
    }
  }
}

/** One attempt. The deadline is for the first message only. */
async function* messagesOf(
  server: Server,
  path: string,
  request: Buffer,
  { deadline, signal }: Limits,
  closed: AbortSignal,
): AsyncGenerator<Buffer> {
  const stream = server.open(path);
  const cancel = () => stream.cancel();
  const ended = new Promise<StatusObject>((resolve) => stream.on("status", resolve));
  const forget = onAbort([signal, closed], cancel);
  const timer = startTimer(deadline - now(), cancel);
  try {
    for await (const message of stream.end(request)) {
      clearTimeout(timer);
      yield message as Buffer;
    }
  } catch {
    // The status says why.
  } finally {
    clearTimeout(timer);
    forget();
    cancel();
  }
  const ending = await ended;
  if (ending.code !== status.OK) throw errorOf(ending);
}
