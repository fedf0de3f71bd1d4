import { inspect } from "node:util";

import { RungError } from "../error";
import { type Calls, QueueComplete } from "../generated/calls";
import type { CompleteRequest, Delivery, NackRequest } from "../generated/types";
import { Backoff, now } from "../retry";
import type { CallOptions } from "../rpc";
import { withTraceparent } from "../trace";

/** What a handler can do with its task, besides returning (done) and throwing (failed). */
export interface Job {
  /**
   * Aborts when the task is cancelled, its lease is lost, or the worker's time to stop is up. The
   * handler should then end; what it returns or throws no longer counts.
   */
  readonly signal: AbortSignal;
  /** Finishes the task, adds the scores and schedules the tasks: all exactly once, or none. */
  complete(outcome: Pick<CompleteRequest, "scores" | "tasks">): Promise<void>;
  /** Gives the task back, to be due in `delay` milliseconds, with no attempt spent. */
  snooze(delay: number): Promise<void>;
  /** Makes the task dead at once, because no retry could succeed. */
  giveUp(error: string): Promise<void>;
}

/** @internal What a lease needs of its worker. */
export interface Owner {
  readonly calls: Calls;
  /** Reports are retried until this aborts. */
  readonly abandoned: AbortSignal;
  /** Takes back a lease whose handler has not started, and says whether it was one. */
  reclaim(lease: Lease): boolean;
  onLost(lease: Lease): void;
}

const MAX_ERROR_LENGTH = 1024; // The server keeps no more.

/** @internal One delivery: keeps it leased, and reports once how it ended. */
export class Lease implements Job {
  private readonly controller = new AbortController();
  private readonly calls: Calls;
  private readonly tokens: string[];
  private readonly patiently: CallOptions;
  private renewal?: NodeJS.Timeout;
  /** Whether a report is on its way or has been accepted, or the lease is lost. */
  private ended = false;
  private lastReport?: Promise<void>;

  constructor(
    private readonly owner: Owner,
    readonly delivery: Delivery,
  ) {
    this.calls = owner.calls;
    this.tokens = [delivery.token];
    this.patiently = { timeout: Infinity, signal: owner.abandoned };
    this.renewBefore(now() + delivery.lease);
  }

  // Node makes a signal when it is first asked for, and that costs more than the rest of a task.
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  // These are bound, so that a handler can take them out of its argument.
  readonly complete: Job["complete"] = (outcome) => this.report(this.sendOutcome(outcome));
  readonly snooze: Job["snooze"] = (delay) => this.nack({ release: true, delay });
  readonly giveUp: Job["giveUp"] = (error) => this.nack({ giveUp: true, error: textOf(error) });

  /** Reports how the handler ended, unless it has made a report of its own that was accepted. */
  async conclude(failure?: { error: unknown }): Promise<void> {
    await this.lastReport?.catch((error: unknown) => (failure ??= { error }));
    this.stopRenewing();
    if (this.ended) return;
    if (failure) return this.nack({ error: textOf(failure.error) });
    const ack = () => this.calls.ack({ tokens: this.tokens }, this.patiently);
    return this.report(this.insist(ack));
  }

  /** Signals the handler, if it has started, and gives the task back with no attempt spent. */
  async release(): Promise<void> {
    const giveBack = () => this.nack({ release: true });
    // A report that is on its way goes first, and may yet be refused.
    const released = this.ended ? this.lastReport?.catch(giveBack) : giveBack();
    this.lose(new RungError("CANCELLED", "the worker is stopping"));
    await released;
  }

  private async sendOutcome(outcome: CompleteRequest): Promise<void> {
    const { token, task } = this.delivery;
    const request = withTraceparent(QueueComplete, { ...outcome, token }, task.headers.traceparent);
    await this.calls.complete(request, this.patiently);
  }

  private nack(request: NackRequest): Promise<void> {
    const nack = () => this.calls.nack({ ...request, tokens: this.tokens }, this.patiently);
    return this.report(this.insist(nack));
  }

  private report(call: Promise<unknown>): Promise<void> {
    this.ended = true;
    return (this.lastReport = call.then(
      () => this.stopRenewing(),
      (error: unknown) => {
        this.ended = this.signal.aborted;
        throw error;
      },
    ));
  }

  /** Acks and nacks are safe to repeat, so they outlast even a full client or a doubt. */
  private async insist(call: () => Promise<unknown>): Promise<unknown> {
    for (const backoff = new Backoff(); ; await backoff.pause()) {
      try {
        return await call();
      } catch (error) {
        const { code } = error as RungError;
        if (code !== "RESOURCE_EXHAUSTED" && code !== "UNAVAILABLE") throw error;
      }
    }
  }

  private renewBefore(expiry: number): void {
    this.renewal = setTimeout(() => void this.renew(expiry), this.delivery.lease / 3);
  }

  private async renew(expiry: number): Promise<void> {
    if (this.owner.reclaim(this)) return; // Another worker may have room for it.
    const { lease } = this.delivery;
    const asked = now();
    // If the event loop was blocked past the expiry, the task may still be there for the taking.
    const timeout = Math.max(expiry - asked, lease / 3);
    const outcome = await this.calls.extend({ tokens: this.tokens }, { timeout }).then(
      (reply) => reply.outcomes[0],
      () => "unknown",
    );
    if (!this.renewal) return;
    if (outcome === "done") return this.renewBefore(asked + lease);
    if (this.ended || (outcome === "unknown" && now() < expiry)) return this.renewBefore(expiry);
    const cause = outcome === "gone" ? "the task was cancelled" : "the task's lease was lost";
    this.lose(new RungError("ABORTED", cause));
    this.owner.onLost(this);
  }

  private stopRenewing(): void {
    clearTimeout(this.renewal);
    this.renewal = undefined;
  }

  private lose(reason: RungError): void {
    this.ended = true;
    this.stopRenewing();
    this.controller.abort(reason);
  }
}

function textOf(error: unknown): string {
  const text = typeof error === "string" || error instanceof Error ? String(error) : inspect(error);
  return Buffer.from(text.slice(0, MAX_ERROR_LENGTH)).toString(); // Mends a cut surrogate pair.
}
