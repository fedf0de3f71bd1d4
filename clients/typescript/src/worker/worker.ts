import { hostname } from "node:os";

import type { StatusObject } from "@grpc/grpc-js";

import { invalid, type RungError } from "../error";
import { type Calls, QueueStreamDue } from "../generated/calls";
import type { StreamDueRequest, Task } from "../generated/types";
import { checkTimeout } from "../options";
import { Backoff, startTimer } from "../retry";
import type { Server, Servers, Stream } from "../servers";
import { errorOf, isTransient } from "../status";
import { checkFields } from "../wire/checks";
import { decode } from "../wire/reader";
import { writer } from "../wire/writer";
import { type Job, Lease, type Owner } from "./lease";

/** Returning finishes the task. Throwing fails this attempt, and the queue retries it. */
export type Handler = (task: Task, job: Job) => unknown;

export interface WorkOptions {
  /** The most handlers that run at a time, up to 1,000. Default: 1. */
  concurrency?: number | undefined;
  /** How soon a task returns if this process dies, in milliseconds. Default: the queue's. */
  lease?: number | undefined;
  /** For the records of its tasks. Default: HOST:PID. */
  name?: string | undefined;
  /** Told once of each outage, which the worker waits out. Default: a process warning. */
  onOutage?: ((error: RungError) => void) | undefined;
}

/** @internal What a worker needs of its client. */
export interface Host {
  calls: Calls;
  servers: Servers;
  onStopped(): void;
}

const WORK_OPTIONS = new Set(["concurrency", "lease", "name", "onOutage"]);
/** As much as the server allows, so that large payloads do not lower the concurrency. */
const MAX_IN_FLIGHT_BYTES = 64 * 2 ** 20;
const DEFAULT_STOP_MS = 30_000;
/** How long reports are still retried once the time to stop is up. */
const LAST_REPORTS_MS = 2000;

/** Takes tasks from a StreamDue stream, and runs a handler on each. */
export class Worker {
  /**
   * Resolves once the worker has stopped. It rejects, after a clean stop, on an error that no retry
   * can cure, such as a wrong token.
   */
  readonly done: Promise<void>;

  private readonly concurrency: number;
  private readonly onOutage: (error: RungError) => void;
  private readonly opening: StreamDueRequest;

  /** The stream that is open, with its `maxInFlight`. */
  private open?: { stream: Stream; credit: number };
  private readonly waiting: Lease[] = []; // Delivered while every slot was taken.
  private readonly running = new Set<Lease>();
  /** They take a slot but none of the stream's credit, being lost or from an earlier stream. */
  private uncounted = new Set<Lease>();
  private reports = 0;

  private phase: "working" | "stopping" | "overdue" | "stopped" = "working";
  private readonly timers: NodeJS.Timeout[] = [];
  private readonly abandoned = new AbortController();
  private readonly owner: Owner;
  private failure?: RungError;
  private wake?: () => void;

  /** @internal */
  constructor(
    private readonly host: Host,
    queues: string[],
    private readonly handler: Handler,
    options: WorkOptions,
  ) {
    checkFields(options, "WorkOptions", WORK_OPTIONS);
    const {
      concurrency = 1,
      lease,
      name = `${hostname()}:${process.pid}`,
      onOutage = warn,
    } = options;
    if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > 1000) {
      throw invalid("concurrency must be a whole number from 1 to 1,000");
    }
    if (typeof handler !== "function") throw invalid("handler must be a function");
    this.concurrency = concurrency;
    this.onOutage = onOutage;
    this.owner = {
      calls: host.calls,
      abandoned: this.abandoned.signal,
      reclaim: (lease) => this.reclaim(lease),
      onLost: (lease) => this.onLost(lease),
    };
    this.opening = { queues, lease, worker: name, maxInFlightBytes: MAX_IN_FLIGHT_BYTES };
    writer.encode(this.opening, QueueStreamDue.write); // Refuses a bad option now.
    this.done = this.run();
  }

  /**
   * Takes no more tasks, and waits for the handlers. After `timeout` milliseconds (default: 30,000)
   * it signals those that still run, and gives their tasks back with no attempt spent.
   */
  stop({ timeout = DEFAULT_STOP_MS }: { timeout?: number | undefined } = {}): Promise<void> {
    if (this.phase === "stopped") return this.done;
    this.timers.push(
      startTimer(checkTimeout(timeout), () => this.interrupt()),
      startTimer(timeout + LAST_REPORTS_MS, () => this.abandoned.abort()),
    );
    if (this.phase === "working") {
      this.phase = "stopping";
      this.send({ stop: true });
      this.open?.stream.end(); // The server ends the stream after its last delivery.
      this.advance();
    }
    return this.done;
  }

  private async run(): Promise<void> {
    await this.receive().catch((error: unknown) => this.fail(error as RungError));
    await this.until(
      () => this.reports === 0 && (this.running.size === 0 || this.phase === "overdue"),
    );
    this.phase = "stopped";
    this.timers.forEach(clearTimeout);
    this.abandoned.abort(); // Or a late report from an overdue handler would be retried for ever.
    this.host.onStopped();
    if (this.failure) throw this.failure;
  }

  /** Opens one stream after another, until the worker is told to stop. */
  private async receive(): Promise<void> {
    const working = () => this.phase === "working";
    let [backoff, failures] = [new Backoff(), 0];
    for (; working(); await backoff.pause()) {
      await this.until(() => !working() || this.running.size < this.concurrency);
      try {
        const server = await this.host.servers.connect();
        if (!working()) return;
        await this.receiveFrom(server, () => ([backoff, failures] = [new Backoff(), 0]));
      } catch (error) {
        if (!isTransient(error)) throw error;
        // One broken stream is no outage.
        if (++failures === 2 && working()) this.onOutage(error);
      }
    }
  }

  private async receiveFrom(server: Server, onMessage: () => void): Promise<void> {
    const stream = server.open(QueueStreamDue.path);
    this.uncounted = new Set([...this.running, ...this.waiting]);
    this.open = { stream, credit: this.credit() };
    this.send({ ...this.opening, maxInFlight: this.open.credit });
    stream.on("data", (message: Buffer) => {
      onMessage();
      for (const delivery of decode(message, QueueStreamDue.read).deliveries) {
        this.waiting.push(new Lease(this.owner, delivery));
      }
      this.advance();
    });
    const ending = await new Promise<StatusObject>((resolve) => stream.on("status", resolve));
    this.open = undefined;
    if (this.phase !== "working") return;
    this.host.servers.avoid(server);
    throw errorOf(ending);
  }

  private reclaim(lease: Lease): boolean {
    const place = this.waiting.indexOf(lease);
    if (place < 0) return false;
    this.waiting.splice(place, 1);
    this.uncounted.delete(lease);
    this.track(lease.release());
    this.advance();
    return true;
  }

  private onLost(lease: Lease): void {
    if (this.running.has(lease)) this.uncounted.add(lease);
    this.advance();
  }

  /** Starts or releases the tasks that wait, and asks the server for as many as can be run. */
  private advance(): void {
    if (this.phase !== "working") {
      for (const lease of this.waiting.splice(0)) this.track(lease.release());
    }
    while (this.running.size < this.concurrency) {
      const lease = this.waiting.shift();
      if (!lease) break;
      void this.handle(lease);
    }
    const credit = this.credit();
    if (this.phase === "working" && this.open && this.open.credit !== credit) {
      this.open.credit = credit;
      this.send({ maxInFlight: credit });
    }
    this.wake?.();
  }

  private credit(): number {
    return Math.max(this.concurrency - this.uncounted.size, 1); // Zero would mean no change.
  }

  private async handle(lease: Lease): Promise<void> {
    this.running.add(lease);
    const failure = await Promise.resolve()
      .then(() => this.handler(lease.delivery.task, lease))
      .then(
        () => undefined,
        (error: unknown) => ({ error }),
      );
    this.running.delete(lease);
    this.uncounted.delete(lease);
    this.track(lease.conclude(failure));
    this.advance();
  }

  private interrupt(): void {
    this.phase = "overdue";
    this.open?.stream.cancel();
    for (const lease of this.running) this.track(lease.release());
    this.advance();
  }

  private track(report: Promise<void>): void {
    this.reports++;
    report
      .catch((error: unknown) => {
        if (!this.abandoned.signal.aborted) this.fail(error as RungError);
      })
      .finally(() => {
        this.reports--;
        this.wake?.();
      });
  }

  private fail(error: RungError): void {
    this.failure ??= error;
    void this.stop();
  }

  private send(message: StreamDueRequest): void {
    this.open?.stream.write(writer.encode(message, QueueStreamDue.write));
  }

  private async until(condition: () => boolean): Promise<void> {
    while (!condition()) await new Promise<void>((resolve) => (this.wake = resolve));
  }
}

function warn(error: RungError): void {
  process.emitWarning(`a worker is waiting for the server: ${error.message}`, "RungWarning");
}
