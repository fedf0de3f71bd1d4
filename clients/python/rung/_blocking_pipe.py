"""A Pipeline call that is driven by the thread that waits for it.

gRPC's public API hands each message of a stream to two other threads, which takes longer than a
whole unary call. So this uses the layer below it, as gRPC's own blocking calls do, and takes under
half as long. No other file depends on gRPC's internals.
"""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from time import monotonic
from typing import Any

from grpc._cython import cygrpc
from rung._core import errors, fork
from rung._core.errors import RungError
from rung._core.runtime import PIPELINE_PATH
from rung._core.settings import Headers

# After this long unused, a pipe asks gRPC whether its stream has ended.
_CHECK_AFTER_SECONDS = 0.01
# After this long it first has gRPC read the socket, which takes a millisecond. Older versions do
# that only while a thread waits for them, or else every 5 s.
_POLL_AFTER_SECONDS = 1
_STATUS = "status"


def connectivity(channel: Any) -> int:
    """The public API reports this only to a callback, from a thread of its own."""
    return int(channel._channel.check_connectivity_state(True))


def await_connectivity_change(channel: Any, state: int, timeout: float) -> None:
    channel._channel.watch_connectivity_state(state, time.time() + timeout)


class Alarm:
    """Calls a function at a deadline. Setting a later one, the usual case, wakes no thread."""

    def __init__(self, ring: Callable[[], object]) -> None:
        self._ring = ring
        self._changed = threading.Condition(lock := threading.Lock())
        self._lock = lock
        self._deadline: float | None = None
        self._wake_time: float | None = None  # None while there is no thread.
        self.rang = False

    def set(self, deadline: float | None) -> None:
        with self._lock:
            self._deadline = deadline
            if deadline is None:
                return
            if self._wake_time is None:
                self._wake_time = deadline
                threading.Thread(target=self._run, name="rung-deadline", daemon=True).start()
            elif deadline < self._wake_time:
                self._changed.notify()

    def dismiss(self) -> None:
        with self._lock:
            self._deadline = None
            self._changed.notify()

    def _run(self) -> None:
        with self._lock:
            while self._deadline is not None and (left := self._deadline - monotonic()) > 0:
                self._wake_time = self._deadline
                self._changed.wait(left)
            self._wake_time = None
            if self._deadline is not None:
                self.rang = True
                self._ring()


class BlockingPipe:
    def __init__(self, channel: Any, headers: Headers) -> None:
        self._channel = channel
        opening = (cygrpc.SendInitialMetadataOperation(headers, 0),)
        ending = (
            cygrpc.ReceiveInitialMetadataOperation(0),
            cygrpc.ReceiveStatusOnClientOperation(0),
        )
        self._call = call = channel._channel.segregated_call(
            0,
            PIPELINE_PATH.encode(),
            None,
            None,
            headers,
            None,
            ((opening, None), (ending, _STATUS)),
        )
        self._events_due = 2
        self._error: RungError | None = None  # How the stream ended.
        self._alarm = Alarm(lambda: call.cancel(cygrpc.StatusCode.cancelled, "deadline"))
        self._last_use = monotonic()

    def is_open(self) -> bool:
        idle = monotonic() - self._last_use
        if idle > _POLL_AFTER_SECONDS:
            await_connectivity_change(self._channel, connectivity(self._channel), 0)
        if idle > _CHECK_AFTER_SECONDS:
            self._operate(())  # Its event comes at once, but after that of the stream's end.
        return self._error is None and not self._alarm.rang

    async def exchange(self, request: bytes, deadline: float) -> bytes:
        self._alarm.set(deadline)
        event = self._operate(
            (cygrpc.SendMessageOperation(request, 0), cygrpc.ReceiveMessageOperation(0))
        )
        reply: bytes | None = event.batch_operations[1].message() if event else None
        if reply is None:
            self._drain()
        self._alarm.set(None)
        self._last_use = monotonic()
        if reply is not None:
            return reply
        assert self._error
        raise errors.timed_out(None, in_doubt=False) if self._alarm.rang else self._error

    def close(self) -> None:
        self._alarm.dismiss()
        if self._events_due:
            self._call.cancel(cygrpc.StatusCode.cancelled, "closed")
            self._drain()

    def __del__(self) -> None:
        if not fork.inherited and not sys.is_finalizing():
            self.close()

    def _operate(self, operations: tuple[Any, ...]) -> Any:
        """Returns their event, or None if the stream is over."""
        if not self._events_due or not self._call.operate(operations, operations):
            return None
        self._events_due += 1
        while (event := self._next_event()).tag is not operations:
            pass
        return event

    def _drain(self) -> None:
        while self._events_due:
            self._next_event()

    def _next_event(self) -> Any:
        # If the wait is interrupted, as by Ctrl-C, gRPC destroys the call with all its events.
        due, self._events_due = self._events_due, 0
        event = self._call.next_event()
        self._events_due = due - 1
        if event.tag is _STATUS:
            status = event.batch_operations[1]
            self._error = errors.from_status(
                status.code() or cygrpc.StatusCode.unavailable,
                status.details(),
                status.trailing_metadata(),
            )
        return event
