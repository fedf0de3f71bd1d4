// The two ways that a batch travels.
import type { StatusObject } from "@grpc/grpc-js";

import { RungError } from "../error";
import { BatchExecute, BatchPipeline } from "../generated/calls";
import type { Server, Stream } from "../servers";
import { errorOf } from "../status";

/** Carries one batch at a time. */
export interface Transport {
  exchange(server: Server, batch: Buffer): Promise<Buffer>;
  /** Fails the exchange under way, if any, and lets the process exit. It can be used again. */
  disconnect(): void;
}

/** A call for each batch, so that batches can go to different nodes. */
export class ExecuteCalls implements Transport {
  private current?: AbortController;

  exchange(server: Server, batch: Buffer): Promise<Buffer> {
    this.current = new AbortController();
    return server.call(BatchExecute.path, batch, Infinity, this.current.signal);
  }

  disconnect(): void {
    this.current?.abort();
  }
}

/** One stream for batch after batch, which costs both sides less than calls do. */
export class PipelineStream implements Transport {
  private open?: { server: Server; stream: Stream };
  private awaited?: { resolve(reply: Buffer): void; reject(error: RungError): void };

  exchange(server: Server, batch: Buffer): Promise<Buffer> {
    if (this.open?.server !== server) {
      this.disconnect();
      this.open = { server, stream: this.start(server) };
    }
    this.open.stream.write(batch);
    return new Promise((resolve, reject) => (this.awaited = { resolve, reject }));
  }

  disconnect(): void {
    if (this.awaited) this.open?.stream.cancel();
    else this.open?.stream.end();
    this.fail(new RungError("CANCELLED", "the server did not answer in time"));
  }

  private start(server: Server): Stream {
    const stream = server.open(BatchPipeline.path);
    stream.on("data", (reply: Buffer) => {
      if (this.open?.stream !== stream) return;
      this.awaited?.resolve(reply);
      this.awaited = undefined;
    });
    stream.on("status", (ending: StatusObject) => {
      if (this.open?.stream === stream) this.fail(errorOf(ending));
    });
    return stream;
  }

  private fail(error: RungError): void {
    this.awaited?.reject(error);
    this.awaited = this.open = undefined;
  }
}
