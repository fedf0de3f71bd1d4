// What the generated methods are built on.
import type { Caller } from "./caller";
import type { Read } from "./wire/reader";
import type { Write } from "./wire/writer";

export interface CallOptions {
  /**
   * The milliseconds that the call may take, retries included, on top of any `wait`. For a call that
   * streams, the time to its first message; for an iterator, to each page. Default: the client's.
   */
  timeout?: number | undefined;
  /** Whether any node may answer this read. Default: the client's setting. */
  replica?: boolean | undefined;
  /** Ends the call with CANCELLED. */
  signal?: AbortSignal | undefined;
}

/** @internal */
export interface Rpc<Request, Response> {
  path: string;
  write: Write<Request>;
  read: Read<Response>;
  /** The number of its field in a batch's Operation, if it has one. */
  operation: number | undefined;
  readOnly: boolean;
  sliced: boolean;
  takesRequestId: boolean;
}

export class CallGroup {
  /** @internal */
  constructor(
    /** @internal */
    protected readonly caller: Caller,
  ) {}
}
