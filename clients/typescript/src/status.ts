// Turns what gRPC and the server report into errors, and tells which are worth a retry.
import { status, type StatusObject } from "@grpc/grpc-js";

import { type Code, RungError } from "./error";
import { readError, readErrorInfo, readStatusDetails } from "./generated/codecs";
import { decode, type Reader } from "./wire/reader";

/** What gRPC itself reports when a connection breaks or an attempt is cut short. */
const INTERRUPTIONS: Code[] = ["UNAVAILABLE", "CANCELLED", "INTERNAL", "DEADLINE_EXCEEDED"];
const NOTHING_RAN = ["NOT_LEADER", "SHUTTING_DOWN", "BUSY"];
/** How gRPC reports a stream that a server which is short of buffers has reset. */
const RESET_TEXT = "Bandwidth exhausted";

export function isTransient(error: unknown): error is RungError {
  if (!(error instanceof RungError)) return false;
  return INTERRUPTIONS.includes(error.code) || error.reason === "BUSY";
}

/** Whether a request that was sent, and ended with this error, may have run. */
export function mayHaveRun(error: unknown): boolean {
  return isTransient(error) && !NOTHING_RAN.includes(error.reason);
}

/** The same failure, for a write that an earlier attempt may have applied. */
export function inDoubt({ code, message, reason }: RungError): RungError {
  return new RungError(code, message, reason, true);
}

/** For the status that ends a call. OK counts as a broken stream, for those that should not end. */
export function errorOf({ code, details, metadata }: StatusObject): RungError {
  if (code === status.OK) return new RungError("UNAVAILABLE", "the server ended the stream");
  const trailer = metadata.get("grpc-status-details-bin").at(0);
  const info = Buffer.isBuffer(trailer) && decode(trailer, readStatusDetails).details.at(0);
  const reason = info ? decode(info.value, readErrorInfo).reason : "";
  const reset = code === status.RESOURCE_EXHAUSTED && details.startsWith(RESET_TEXT);
  return new RungError(reset ? "UNAVAILABLE" : (status[code] as Code), details, reason);
}

/** For an Error inside a batch's reply. */
export function readFailure(reader: Reader): RungError {
  const { code, message, info } = readError(reader, reader.delimiter());
  return new RungError(status[code] as Code, message, info?.reason);
}
