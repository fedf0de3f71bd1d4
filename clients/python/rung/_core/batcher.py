"""Which calls go in which batch, and what becomes of them. No I/O, no clock, and no lock.

One batch is in flight at a time, which keeps calls in order. A batch that has writes is numbered,
so the server runs it once however often it arrives; batch.proto has the protocol. If such a batch
may have run, it is sent again byte for byte. Any other that fails goes back into the line.
"""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from rung._core import errors
from rung._core.convert import Fields
from rung._core.errors import RungError
from rung._core.method import Method, batch_prefix
from rung.v1.batch_pb2 import PipelineRequest, PipelineResponse

MAX_BATCH_CALLS = 1000
MAX_BATCH_BYTES = 1 << 20  # A larger call goes in a batch of its own.
MAX_CALL_BYTES = (4 << 20) - 256  # The server's limit, less room for the batch's number.
MAX_WAITING_CALLS = 100_000
MAX_WAITING_BYTES = 64 << 20

_OLD_SERVER = RungError(
    "FAILED_PRECONDITION", "this server is version 0.1.0, which cannot number batches; upgrade it"
)
_FORGOTTEN = RungError(
    "UNAVAILABLE",
    "the connection broke, and the server has since forgotten this client",
    "IN_DOUBT",
)


def too_large(size: int) -> RungError:
    message = f"the request is {size / 2**20:.1f} MiB; the limit is 4 MiB"
    return RungError("INVALID_ARGUMENT", message)


class Call:
    __slots__ = ("method", "encoded", "deadline", "outcome", "waiter")

    def __init__(self, method: Method, fields: Fields, deadline: float) -> None:
        request = method.request(**fields).SerializeToString()
        if (size := len(request)) > MAX_CALL_BYTES:
            raise too_large(size)
        self.encoded: bytes = batch_prefix(method.operation_number, size) + request
        self.method = method
        self.deadline = deadline
        self.outcome: Any = None  # At the end, the response or a RungError.
        self.waiter: Any = None  # What the caller waits on.


@dataclass(slots=True)
class Batch:
    calls: list[Call]  # Empty in the batch that opens a client id.
    sequence: int  # 0 if it only reads.
    encoded: bytes
    deadline: float  # After this nobody wants the answer.
    in_doubt: bool = False  # Whether an earlier sending may have run.


class Batcher:
    def __init__(self, wake: Callable[[Call], None]) -> None:
        """`wake` is told of each call that gets its outcome."""
        self._wake = wake
        self._waiting: OrderedDict[Call, None] = OrderedDict()
        self._waiting_bytes = 0
        self._batch: Batch | None = None  # In flight, or to be sent again.
        self._client_id = ""
        self._sequence = 0  # The last one used, or 0 until the server knows the id.
        self._reads_apart = False  # Keeps the reads at the front out of a numbered batch.

    def add(self, call: Call) -> None:
        size = self._waiting_bytes + len(call.encoded)
        if size > MAX_WAITING_BYTES or len(self._waiting) >= MAX_WAITING_CALLS:
            raise RungError(
                "RESOURCE_EXHAUSTED",
                f"{len(self._waiting):,} calls of {self._waiting_bytes >> 20} MiB are waiting to "
                "be sent; wait for some of them first",
            )
        self._waiting[call] = None
        self._waiting_bytes = size

    def unfinished(self) -> Iterable[Call]:
        """Oldest first."""
        if self._batch:
            yield from (call for call in self._batch.calls if call.outcome is None)
        yield from self._waiting

    def has_work(self) -> bool:
        return bool(self._waiting) or (self._batch is not None and any(self.unfinished()))

    def next_batch(self, now: float, trouble: RungError | None) -> Batch | None:
        """What to send, on a connection that is up. Follow with `answered` or `failed`."""
        if self._batch:
            for call in self._batch.calls:
                if call.deadline <= now:
                    self.time_out(call, trouble)
            if all(call.outcome is not None for call in self._batch.calls):
                self._batch = None
        self._batch = self._batch or self._fill(now, trouble)
        return self._batch

    def answered(self, encoded: bytes) -> RungError | None:
        """Returns the error if the whole batch was refused, for the caller to pass to `failed`."""
        batch, reply = self._batch, PipelineResponse.FromString(encoded)
        assert batch
        if reply.HasField("error"):
            return errors.from_reply(reply.error)
        if reply.sequence != batch.sequence:
            return _OLD_SERVER
        self._batch = None
        if not batch.calls:
            self._sequence = batch.sequence
        unrun = []
        for call, result in zip(batch.calls, reply.results[:], strict=True):
            if result.HasField(call.method.operation):
                self._finish(call, getattr(result, call.method.operation))
            elif result.error.info.reason == "REQUEST_FULL" and call is not batch.calls[0]:
                unrun.append(call)
            else:
                self._finish(call, errors.from_reply(result.error))
        self._put_back(unrun)
        return None

    def failed(self, error: RungError, refused: bool) -> None:
        """The server refused the batch in a reply, or else the stream ended with no reply."""
        batch = self._batch
        assert batch
        if errors.is_transient(error):
            if batch.sequence and batch.calls and (errors.may_have_run(error) or not refused):
                batch.in_doubt = True
            if batch.in_doubt:
                return
        elif error.reason == "CLIENT_UNKNOWN":
            self._sequence = 0
            if batch.in_doubt:
                self._fail_writes(batch.calls, _FORGOTTEN, in_doubt=True)
        elif batch.sequence:
            # The reads may be allowed by themselves.
            self._fail_writes(batch.calls or list(self._waiting), error, batch.in_doubt)
            self._reads_apart = True
        else:
            for call in batch.calls:
                self._finish(call, errors.for_caller(error, in_doubt=False))
        self._batch = None
        self._put_back(batch.calls)

    def time_out(self, call: Call, trouble: RungError | None) -> None:
        """Ends a call that its caller waits for no longer. If it is still unsent, it stays so."""
        sent = call not in self._waiting
        self._withdraw(call, errors.timed_out(trouble, in_doubt=sent and not call.method.reads))

    def _fill(self, now: float, trouble: RungError | None) -> Batch | None:
        may_write = self._sequence > 0 and not self._reads_apart
        self._reads_apart = False
        calls: list[Call] = []
        late = []
        size, writes, deadline = 0, False, now
        for call in self._waiting:
            if call.deadline <= now:
                late.append(call)
                continue
            if calls and (
                len(calls) == MAX_BATCH_CALLS
                or size + len(call.encoded) > MAX_BATCH_BYTES
                or not (may_write or call.method.reads)
            ):
                break
            if call.deadline > deadline:
                deadline = call.deadline
            if not call.method.reads:
                writes = True
                if not self._sequence:
                    break
            calls.append(call)
            size += len(call.encoded)

        for call in late:
            self.time_out(call, trouble)
        for call in calls:
            del self._waiting[call]
        self._waiting_bytes -= size
        encoded = b"".join([call.encoded for call in calls])
        if not writes:
            return Batch(calls, 0, encoded, deadline) if calls else None
        if calls:
            sequence = self._sequence = self._sequence + 1
        else:
            sequence, self._client_id = 1, os.urandom(16).hex()
        number = PipelineRequest(
            client_id=self._client_id, sequence=sequence, answered_below=sequence
        )
        return Batch(calls, sequence, encoded + number.SerializeToString(), deadline)

    def _put_back(self, calls: list[Call]) -> None:
        for call in reversed(calls):
            if call.outcome is None:
                self._waiting[call] = None
                self._waiting.move_to_end(call, last=False)
                self._waiting_bytes += len(call.encoded)

    def _fail_writes(self, calls: list[Call], error: RungError, in_doubt: bool) -> None:
        for call in calls:
            if not call.method.reads:
                self._withdraw(call, errors.for_caller(error, in_doubt))

    def _withdraw(self, call: Call, error: RungError) -> None:
        if call in self._waiting:
            del self._waiting[call]
            self._waiting_bytes -= len(call.encoded)
        self._finish(call, error)

    def _finish(self, call: Call, outcome: Any) -> None:
        if call.outcome is None:
            call.outcome = outcome
            self._wake(call)
