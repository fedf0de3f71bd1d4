import type { status } from "@grpc/grpc-js";

/** A gRPC status code, such as "NOT_FOUND". */
export type Code = Exclude<keyof typeof status, "OK">;

/** How every call fails. */
export class RungError extends Error {
  override readonly name = "RungError";

  constructor(
    readonly code: Code,
    message: string,
    /** One of the reasons in error.proto, such as "WRONG_TYPE", or empty. */
    readonly reason = "",
    /** Whether the call is a write that may have been applied. */
    readonly inDoubt = false,
  ) {
    super(inDoubt ? `${message}; the write may have been applied` : message);
  }
}

/** @internal */
export const invalid = (message: string): RungError => new RungError("INVALID_ARGUMENT", message);
