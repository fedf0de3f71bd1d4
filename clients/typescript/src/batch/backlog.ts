import { RungError } from "../error";
import { isOver, type Limits, overError } from "../retry";
import type { Read } from "../wire/reader";

const MAX_BATCH_CALLS = 1000;
const MAX_BATCH_BYTES = 2 ** 20; // A larger call makes a batch of its own.
const MAX_CALLS = 100_000;
const MAX_BYTES = 64 * 2 ** 20;

export interface Call extends Limits {
  /** Encoded as one of a batch's operations. */
  readonly bytes: Buffer;
  readonly readOnly: boolean;
  readonly read: Read<unknown>;
  readonly resolve: (reply: never) => void;
  readonly reject: (error: unknown) => void;
  settled: boolean;
}

/** The calls that have no answer yet, in order and cut into batches. */
export class Backlog {
  /** The batch that has been taken for sending. Its calls stay in it once they are settled. */
  taken: Call[] = [];
  private waiting: { calls: Call[]; bytes: number }[] = [];
  private calls = 0;
  private bytes = 0;

  add(call: Call): void {
    const size = call.bytes.length;
    if (this.calls >= MAX_CALLS || this.bytes + size > MAX_BYTES) {
      const problem = "the client holds its limit of 100,000 calls or 64 MiB without an answer";
      throw new RungError("RESOURCE_EXHAUSTED", `${problem}; await some before making more`);
    }
    this.calls++;
    this.bytes += size;

    const last = this.waiting.at(-1);
    if (last && last.calls.length < MAX_BATCH_CALLS && last.bytes + size <= MAX_BATCH_BYTES) {
      last.calls.push(call);
      last.bytes += size;
    } else {
      this.waiting.push({ calls: [call], bytes: size });
    }
  }

  hasWaiting(): boolean {
    return this.waiting.length > 0;
  }

  takeBatch(): void {
    this.taken = this.waiting.shift()?.calls ?? [];
  }

  /** Whether every call of the taken batch is settled. */
  takenIsSettled(): boolean {
    return this.taken.every((call) => call.settled);
  }

  resolve(call: Call, reply: unknown): void {
    if (this.settle(call)) call.resolve(reply as never);
  }

  reject(call: Call, error: unknown): void {
    if (this.settle(call)) call.reject(error);
  }

  /** Fails every call that is past its deadline or cancelled. */
  expireAll(time: number, cause: RungError | undefined): void {
    this.expire(this.taken, time, cause);
    for (const batch of this.waiting) batch.calls = this.expire(batch.calls, time, cause);
    this.waiting = this.waiting.filter((batch) => batch.calls.length > 0);
  }

  /** The same for some calls. Returns those that are still to be answered. */
  expire(calls: Call[], time: number, cause: RungError | undefined): Call[] {
    return calls.filter((call) => {
      if (!call.settled && isOver(call, time)) this.reject(call, overError(call, cause));
      return !call.settled;
    });
  }

  private settle(call: Call): boolean {
    if (call.settled) return false;
    this.calls--;
    this.bytes -= call.bytes.length;
    return (call.settled = true);
  }
}
