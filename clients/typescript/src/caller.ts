import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";

import { callAlone, streamAlone } from "./alone";
import { Batcher } from "./batch/batcher";
import { ExecuteCalls, PipelineStream } from "./batch/transport";
import { RungError } from "./error";
import { checkOptions, checkTimeout, type ClientOptions } from "./options";
import { type Limits, now } from "./retry";
import type { CallOptions, Rpc } from "./rpc";
import { Servers } from "./servers";
import { traceparentFor, withTraceparent } from "./trace";
import { checkFields } from "./wire/checks";
import { decode } from "./wire/reader";
import { writer } from "./wire/writer";

const DEFAULT_TIMEOUT_MS = 10_000;
/** How many times the client's timeout a call gets that works in slices. */
const SLICED_TIMEOUTS = 30;
const MAX_CALLS_ALONE = 10_000; // As many as the server takes on one connection.
const CALL_OPTIONS = new Set(["timeout", "replica", "signal"]);

/** The fields that decide how a request travels, where it has them. */
interface Routing {
  requestId?: string;
  wait?: number;
}

interface Route {
  servers: Servers;
  batcher: Batcher;
}

/** Sends each call on its way: in a batch or alone, to the leader or to any replica. */
export class Caller {
  readonly leader: Route;
  private readonly replicas: Route;
  private readonly alone = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();
  private closed = false;

  constructor(private readonly options: ClientOptions) {
    checkOptions(options);
    const [leader, replicas] = [new Servers(options, false), new Servers(options, true)];
    this.leader = { servers: leader, batcher: new Batcher(leader, new PipelineStream()) };
    this.replicas = { servers: replicas, batcher: new Batcher(replicas, new ExecuteCalls()) };
    setMaxListeners(0, this.closing.signal);
  }

  call<Request, Response>(
    rpc: Rpc<Request, Response>,
    request: Request,
    options?: CallOptions,
  ): Promise<Response> {
    return new Promise((resolve, reject) => {
      const routing = request as Routing | null;
      if (rpc.operation === undefined || rpc.sliced || routing?.requestId || routing?.wait) {
        resolve(this.callAlone(rpc, request, options));
        return;
      }
      const traced = withTraceparent(rpc, request, traceparentFor(rpc, this.options));
      this.route(rpc, options).batcher.add({
        deadline: this.admit(rpc, options),
        signal: options?.signal,
        inDoubt: false,
        bytes: writer.encode(traced, rpc.write, rpc.operation),
        readOnly: rpc.readOnly,
        read: rpc.read,
        resolve,
        reject,
        settled: false,
      });
    });
  }

  async *pages<Request extends { pageToken?: string }, Response extends { nextPageToken: string }>(
    rpc: Rpc<Request, Response>,
    request: Request,
    options?: CallOptions,
  ): AsyncGenerator<Response> {
    do {
      const page = await this.call(rpc, request, options);
      request = { ...request, pageToken: page.nextPageToken };
      yield page;
    } while (request.pageToken);
  }

  async *stream<Request, Response>(
    rpc: Rpc<Request, Response>,
    request: Request,
    options?: CallOptions,
    watch = false,
  ): AsyncGenerator<Response> {
    const limits = this.limits(rpc, options, 0);
    const { servers } = this.route(rpc, options);
    const bytes = writer.encode(request, rpc.write);
    const messages = streamAlone(servers, { ...rpc, watch }, bytes, limits, this.closing.signal);
    for await (const message of messages) yield decode(message, rpc.read);
  }

  /** Waits for the end of a stream that writes, and gives its last message. */
  async last<Request, Response>(
    rpc: Rpc<Request, Response>,
    request: Request,
    options?: CallOptions,
  ): Promise<Response> {
    let last: Response | undefined;
    for await (const message of this.stream(rpc, request, options)) last = message;
    return last as Response;
  }

  watch<Request, Response>(
    rpc: Rpc<Request, Response>,
    request: Request,
    options?: CallOptions,
  ): AsyncGenerator<Response> {
    return this.stream(rpc, request, options, true);
  }

  checkOpen(): void {
    if (this.closed) throw new RungError("FAILED_PRECONDITION", "the client is closed");
  }

  /** Ends the streams, and waits for the calls under way. */
  async close(): Promise<void> {
    this.closed = true;
    this.closing.abort();
    await Promise.allSettled(this.alone);
    for (const { batcher, servers } of [this.leader, this.replicas]) {
      await batcher.close();
      servers.close();
    }
  }

  private async callAlone<Request, Response>(
    rpc: Rpc<Request, Response>,
    request: Request,
    options: CallOptions | undefined,
  ): Promise<Response> {
    if (this.alone.size >= MAX_CALLS_ALONE) {
      const problem = "the client holds its limit of 10,000 calls that cannot share a batch";
      throw new RungError("RESOURCE_EXHAUSTED", `${problem}; await some before making more`);
    }
    const { requestId, wait = 0 } = request as Routing;
    const limits = this.limits(rpc, options, wait);
    const needsId = rpc.takesRequestId && !rpc.readOnly && !requestId;
    const copy = needsId ? { ...request, requestId: randomUUID() } : { ...request };
    const bytes = writer.encode(copy, rpc.write);

    // A retry waits only for the time that is left, unless an id obliges it to be the same request.
    const waitEnd = now() + wait;
    const encode =
      wait > 0 && !rpc.takesRequestId
        ? () => writer.encode({ ...copy, wait: Math.max(waitEnd - now(), 0) }, rpc.write)
        : () => bytes;

    const { servers } = this.route(rpc, options);
    const reply = callAlone(servers, rpc, encode, limits, traceparentFor(rpc, this.options));
    this.alone.add(reply);
    try {
      return decode(await reply, rpc.read);
    } finally {
      this.alone.delete(reply);
    }
  }

  private route(rpc: { readOnly: boolean }, options: CallOptions | undefined): Route {
    return rpc.readOnly && (options?.replica ?? this.options.replica) ? this.replicas : this.leader;
  }

  private limits(rpc: { sliced: boolean }, options: CallOptions | undefined, wait: number): Limits {
    return { deadline: this.admit(rpc, options) + wait, signal: options?.signal, inDoubt: false };
  }

  /** Checks that a call may start, and returns its deadline. */
  private admit(rpc: { sliced: boolean }, options: CallOptions | undefined): number {
    this.checkOpen();
    if (options !== undefined) checkFields(options, "CallOptions", CALL_OPTIONS);
    if (options?.timeout !== undefined) return now() + checkTimeout(options.timeout);
    const timeout = this.options.timeout ?? DEFAULT_TIMEOUT_MS;
    return now() + (rpc.sliced ? SLICED_TIMEOUTS * timeout : timeout);
  }
}
