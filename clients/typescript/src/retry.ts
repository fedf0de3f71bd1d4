import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";

import { RungError } from "./error";

/** Milliseconds on a clock that never steps. Every deadline is one of these. */
export const now = (): number => performance.now();

/** How long a call may go on, and whether it may have taken effect so far. */
export interface Limits {
  readonly deadline: number;
  readonly signal: AbortSignal | undefined;
  inDoubt: boolean;
}

export function isOver(call: Limits, time: number): boolean {
  return time >= call.deadline || call.signal?.aborted === true;
}

/** The error of a call that is over. `cause` is why its last attempt failed, if one did. */
export function overError(call: Limits, cause: RungError | undefined): RungError {
  if (call.signal?.aborted) {
    return new RungError("CANCELLED", "the call was cancelled", "", call.inDoubt);
  }
  const message = `the deadline passed (${cause?.message ?? "the server did not answer in time"})`;
  return new RungError("DEADLINE_EXCEEDED", message, "", call.inDoubt);
}

/** The pauses between attempts: none at first, then doubling up to half a second, with jitter. */
export class Backoff {
  private longest = 0;

  async pause(deadline = Infinity): Promise<void> {
    const pause = Math.min(this.longest * (0.5 + Math.random() / 2), deadline - now());
    this.longest = Math.min(this.longest * 2 || 10, 500);
    if (pause > 0) await sleep(pause);
  }
}

/** Runs `action` when one of the signals aborts, until the function that is returned is called. */
export function onAbort(signals: (AbortSignal | undefined)[], action: () => void): () => void {
  if (signals.some((signal) => signal?.aborted)) action();
  for (const signal of signals) signal?.addEventListener("abort", action);
  return () => {
    for (const signal of signals) signal?.removeEventListener("abort", action);
  };
}

/** As setTimeout, which would fire at once if given Infinity, or anything over 24 days. */
export function startTimer(delay: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(Math.max(delay, 0), 2 ** 31 - 1));
}
