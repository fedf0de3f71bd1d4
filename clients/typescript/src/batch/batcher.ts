import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";

import { RungError } from "../error";
import { readPipelineResponse, writePipelineRequest } from "../generated/codecs";
import { Backoff, now } from "../retry";
import type { Server, Servers } from "../servers";
import { inDoubt, isTransient, mayHaveRun, readFailure } from "../status";
import { decode, Reader } from "../wire/reader";
import { delimited, writer } from "../wire/writer";
import { Backlog, type Call } from "./backlog";
import type { Transport } from "./transport";

const TICK_MS = 20;
/** How long an unused stream stays open, and so keeps the process alive. */
const LINGER_MS = 100;

// Tags in PipelineResponse and ExecuteResponse, and in Result.
const [RESULT, REFUSAL, RESULT_ERROR] = [delimited(1), delimited(2), delimited(200)];

/**
 * Sends calls in batches, and retries them until they are answered or past their deadlines.
 *
 * One batch is in flight at a time, which keeps calls in order. A batch with writes is numbered,
 * and while it may have run it is only ever sent again byte for byte, so the server runs it once.
 */
export class Batcher {
  private readonly backlog = new Backlog();
  private sending?: Promise<void>;
  private ticker?: NodeJS.Timeout; // Watches all the deadlines, for less than a timer each.
  private idleSince = 0;
  private lastFailure?: RungError;

  /** The id under which the server knows this client, and the number of its latest batch. */
  private session?: { clientId: string; sequence: number };
  /** The taken batch as it was sent, while it holds writes that may have run. */
  private doubtful?: Buffer;

  constructor(
    private readonly servers: Servers,
    private readonly transport: Transport,
  ) {}

  add(call: Call): void {
    this.backlog.add(call);
    this.sending ??= this.sendAll();
    this.ticker ??= setInterval(() => this.tick(), TICK_MS);
  }

  /** Waits for the calls under way. */
  async close(): Promise<void> {
    await this.sending;
    this.rest();
  }

  private async sendAll(): Promise<void> {
    do {
      await nextTurn(); // Callers that are ready add their calls first.
      this.backlog.takeBatch();
      await this.sendTaken();
    } while (this.backlog.hasWaiting());
    this.sending = undefined;
    this.idleSince = now();
  }

  private async sendTaken(): Promise<void> {
    this.doubtful = undefined;
    for (const backoff = new Backoff(); !this.backlog.takenIsSettled();) {
      let server;
      try {
        server = await this.servers.connect();
        await this.attempt(server);
        this.lastFailure = undefined;
      } catch (error) {
        if (isTransient(error)) {
          this.lastFailure = error;
          this.transport.disconnect();
          if (server) this.servers.avoid(server);
        } else {
          this.onRefusal(error as RungError);
        }
        if (!this.backlog.takenIsSettled()) await backoff.pause();
      }
    }
  }

  private async attempt(server: Server): Promise<void> {
    const { backlog } = this;
    const wasInDoubt = this.doubtful !== undefined;
    if (!wasInDoubt) backlog.taken = backlog.expire(backlog.taken, now(), this.lastFailure);
    if (backlog.takenIsSettled()) return;
    const calls = backlog.taken;
    const writes = calls.some((call) => !call.readOnly);
    if (writes && !this.session) return this.openSession(server);

    const batch = this.doubtful ?? this.encode(calls, writes);
    this.setDoubt(writes ? batch : undefined);
    try {
      this.answer(calls, await this.transport.exchange(server, batch));
    } catch (error) {
      if (!wasInDoubt && !mayHaveRun(error)) this.setDoubt(undefined);
      throw error;
    }
    this.setDoubt(undefined);
  }

  // A server takes an unknown id only with sequence 1. Keeping writes out of that batch means that
  // none can run twice, however late it is repeated.
  private async openSession(server: Server): Promise<void> {
    const session = { clientId: randomUUID(), sequence: 1 };
    const opening = writer.encode({ ...session, answeredBelow: 1 }, writePipelineRequest);
    const reply = await this.transport.exchange(server, opening);
    this.answer([], reply);
    if (decode(reply, readPipelineResponse).sequence !== 1) {
      const problem = "the server is rungd 0.1.0, which cannot apply a retried write exactly once";
      throw new RungError("FAILED_PRECONDITION", `${problem}; upgrade it`);
    }
    this.session = session;
  }

  private encode(calls: Call[], numbered: boolean): Buffer {
    const parts = calls.map((call) => call.bytes);
    if (numbered && this.session) {
      const { clientId } = this.session;
      const sequence = ++this.session.sequence;
      const numbering = { clientId, sequence, answeredBelow: sequence };
      parts.push(writer.encode(numbering, writePipelineRequest));
    }
    return Buffer.concat(parts);
  }

  /** Settles each call with its result, or throws if the whole batch was refused. */
  private answer(calls: Call[], reply: Buffer): void {
    const reader = new Reader(reply);
    for (let index = 0; reader.position < reply.length;) {
      const tag = reader.varint();
      if (tag === REFUSAL) throw readFailure(reader);
      if (tag !== RESULT) {
        reader.skip(tag);
        continue;
      }
      const call = calls[index++];
      const end = reader.delimiter();
      if (reader.varint() === RESULT_ERROR) {
        const error = readFailure(reader);
        // A call that did not fit stays unsettled, and so leads the next batch.
        if (error.reason !== "REQUEST_FULL" || index === 1) this.backlog.reject(call, error);
      } else {
        this.backlog.resolve(call, call.read(reader, reader.delimiter()));
      }
      reader.position = end;
    }
  }

  /** Handles an error that sending the same batch again would not cure. */
  private onRefusal(error: RungError): void {
    if (error.reason === "CLIENT_UNKNOWN") {
      this.session = undefined;
      if (!this.doubtful) return;
      error = new RungError("UNAVAILABLE", "the server has forgotten this client", "IN_DOUBT");
    }
    // The reads get another try without the writes, which may be all that the server objects to.
    const { taken } = this.backlog;
    const writes = taken.filter((call) => !call.readOnly);
    const refused = writes.length > 0 ? writes : taken;
    for (const call of refused) this.backlog.reject(call, call.inDoubt ? inDoubt(error) : error);
    this.setDoubt(undefined);
  }

  private setDoubt(batch: Buffer | undefined): void {
    this.doubtful = batch;
    for (const call of this.backlog.taken) call.inDoubt = batch !== undefined && !call.readOnly;
  }

  private tick(): void {
    if (this.sending) {
      const awaited = !this.backlog.takenIsSettled();
      this.backlog.expireAll(now(), this.lastFailure);
      if (awaited && this.backlog.takenIsSettled()) this.transport.disconnect();
    } else if (now() - this.idleSince >= LINGER_MS) {
      this.rest();
    }
  }

  private rest(): void {
    clearInterval(this.ticker);
    this.ticker = undefined;
    this.transport.disconnect();
  }
}
