import { Caller } from "./caller";
import { Calls } from "./generated/calls";
import type { ClientOptions } from "./options";
import { type Handler, Worker, type WorkOptions } from "./worker/worker";

/**
 * A client of one Rung server or cluster. Make one, and share it: calls that are made together
 * travel together. It connects when it is first used, and again whenever it needs to.
 */
export class Rung extends Calls {
  private readonly workers = new Set<Worker>();

  constructor(options: ClientOptions = {}) {
    super(new Caller(options));
  }

  /** Runs `handler` on each task of the queues as it falls due, until the worker is stopped. */
  work(queues: string | readonly string[], handler: Handler, options: WorkOptions = {}): Worker {
    this.caller.checkOpen();
    const host = {
      calls: this,
      servers: this.caller.leader.servers,
      onStopped: () => this.workers.delete(worker),
    };
    const worker: Worker = new Worker(host, [queues].flat(), handler, options);
    this.workers.add(worker);
    return worker;
  }

  /** Stops the workers, ends the watches, waits for the calls under way, and disconnects. */
  async close(): Promise<void> {
    // Handlers use the client until they have finished.
    while (this.workers.size > 0) {
      await Promise.allSettled([...this.workers].map((worker) => worker.stop()));
    }
    await this.caller.close();
  }
}
