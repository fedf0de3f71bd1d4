"""The one error that calls raise, and what may be done about each kind."""

from __future__ import annotations

import random
from typing import Any, Literal, get_args

from rung.v1 import error_pb2

# In order of their numbers.
Code = Literal[
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
]
_CODES: dict[int, Code] = dict(enumerate(get_args(Code)))
# gRPC reports a broken connection as any of these, depending on when it broke.
_BROKEN = ("UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN")
_NOTHING_RAN = ("NOT_LEADER", "SHUTTING_DOWN", "BUSY")


class RungError(Exception):
    """A call failed.

    `code` is the gRPC status, and `reason` one of those in error.proto, or empty. If `in_doubt` is
    true, the call was a write and may have been applied all the same.
    """

    def __init__(self, code: Code, message: str, reason: str = "", in_doubt: bool = False) -> None:
        super().__init__(code, message, reason, in_doubt)
        self.code: Code = code
        self.message = message
        self.reason = reason
        self.in_doubt = in_doubt

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def from_reply(error: Any) -> RungError:
    """Converts an Error message."""
    reason = error.info.reason
    return RungError(_CODES.get(error.code, "UNKNOWN"), error.message, reason, reason == "IN_DOUBT")


def from_status(code: int, message: str | None, trailers: Any) -> RungError:
    reason = ""
    for key, value in trailers or ():
        if key == "grpc-status-details-bin":
            for detail in error_pb2.StatusDetails.FromString(value).details:
                reason = error_pb2.ErrorInfo.FromString(detail.value).reason
    name, message = _CODES.get(code, "UNKNOWN"), message or ""
    # A server that is short of buffers resets streams with a code that reads as this.
    reset = name == "RESOURCE_EXHAUSTED" and not reason and "RST_STREAM" in message
    return RungError("UNAVAILABLE" if reset else name, message, reason)


def from_grpc(error: Any) -> RungError:
    """Converts a grpc.RpcError."""
    return from_status(error.code().value[0], error.details(), error.trailing_metadata())


def for_caller(error: RungError, in_doubt: bool) -> RungError:
    """A copy for one caller to raise, since raising an exception changes it."""
    note = "; the write may have been applied" if in_doubt else ""
    return RungError(error.code, error.message + note, error.reason, in_doubt)


def timed_out(cause: RungError | None, in_doubt: bool) -> RungError:
    message = "the deadline passed with no answer" + (f" ({cause.message})" if cause else "")
    return for_caller(RungError("DEADLINE_EXCEEDED", message), in_doubt)


def is_transient(error: RungError) -> bool:
    """Whether the same request may succeed on another try."""
    return error.code in _BROKEN or error.code == "DEADLINE_EXCEEDED" or error.reason == "BUSY"


def may_have_run(error: RungError) -> bool:
    return is_transient(error) and error.reason not in _NOTHING_RAN


def backoff(failures: int) -> float:
    """Seconds to wait after this many failures in a row. The first retry is at once."""
    if failures < 2:
        return 0
    return min(0.005 * (1 << min(failures, 8)), 1) * random.uniform(0.5, 1)
