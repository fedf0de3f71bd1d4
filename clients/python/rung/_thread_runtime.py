"""The core's I/O for threads: every coroutine here blocks, and none suspends."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Coroutine
from time import monotonic
from typing import Any, Generic, TypeVar

import grpc
from rung import _blocking_pipe
from rung._core import errors
from rung._core.batcher import Call
from rung._core.errors import RungError
from rung._core.lane import Lane
from rung._core.settings import Endpoint, Headers

T = TypeVar("T")

_STATES = {state.value[0]: state for state in grpc.ChannelConnectivity}


def run(work: Coroutine[Any, Any, T]) -> T:
    """Runs one of the core's coroutines on this thread."""
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a coroutine suspended without an event loop")


class ThreadLane(Lane):
    """Has no thread of its own.

    One caller sends everybody's batches until its own call is answered, and then passes the turn to
    the caller that has waited longest.
    """

    _next_sender: Call | None = None

    async def call(self, call: Call) -> Any:
        with self._lock:
            self._batcher.add(call)
            if self._stepping:
                call.waiter = threading.Lock()
                call.waiter.acquire()
            else:
                self._stepping, self._next_sender = True, call
        try:
            if call.waiter:
                call.waiter.acquire(timeout=max(call.deadline - monotonic(), 0))
            while (
                self._next_sender is call and call.outcome is None and monotonic() < call.deadline
            ):
                await self._step(call.deadline)
        finally:
            self._leave(call)
        if isinstance(call.outcome, RungError):
            raise call.outcome
        return call.outcome

    def _leave(self, call: Call) -> None:
        with self._lock:
            if call.outcome is None:
                self._batcher.time_out(call, self._trouble())
            if self._next_sender is call:
                self._next_sender = next(iter(self._batcher.unfinished()), None)
                self._stepping = self._next_sender is not None
                if self._next_sender:
                    self._wake(self._next_sender)

    def _wake(self, call: Call) -> None:
        if call.waiter and call.waiter.locked():
            call.waiter.release()


class ThreadMailbox(Generic[T]):
    def __init__(self) -> None:
        self._items: queue.SimpleQueue[T] = queue.SimpleQueue()

    def put(self, item: T) -> None:
        self._items.put(item)

    async def get(self, timeout: float | None = None) -> T | None:
        try:
            return self._items.get(timeout=timeout)
        except queue.Empty:
            return None


class ThreadStream:
    def __init__(self, method: Any, endpoint: Endpoint) -> None:
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._call = method(iter(self._outbox.get, None), metadata=endpoint.headers)

    def send(self, message: bytes | None) -> None:
        self._outbox.put(message)

    async def receive(self) -> bytes | None:
        try:
            return next(self._call, None)
        except grpc.RpcError as error:
            raise errors.from_grpc(error) from None

    def cancel(self) -> None:
        self._call.cancel()
        self._outbox.put(None)  # Ends the thread in which gRPC waits for the next message.


class ThreadLink:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._channel = (
            grpc.secure_channel(endpoint.target, endpoint.credentials, endpoint.options)
            if endpoint.credentials
            else grpc.insecure_channel(endpoint.target, endpoint.options)
        )

    def state(self) -> Any:
        return _STATES[_blocking_pipe.connectivity(self._channel)]

    async def await_change(self, state: Any, timeout: float) -> None:
        _blocking_pipe.await_connectivity_change(self._channel, state.value[0], timeout)

    async def call(self, path: str, request: bytes, timeout: float, headers: Headers = ()) -> bytes:
        headers += self._endpoint.headers
        try:
            reply: bytes = self._channel.unary_unary(path)(request, timeout, headers)
        except grpc.RpcError as error:
            raise errors.from_grpc(error) from None
        return reply

    def stream(self, path: str) -> ThreadStream:
        return ThreadStream(self._channel.stream_stream(path), self._endpoint)

    def pipe(self) -> _blocking_pipe.BlockingPipe:
        return _blocking_pipe.BlockingPipe(self._channel, self._endpoint.headers)

    async def close(self) -> None:
        self._channel.close()


class ThreadRuntime:
    def link(self, endpoint: Endpoint) -> ThreadLink:
        return ThreadLink(endpoint)

    def mailbox(self) -> ThreadMailbox[Any]:
        return ThreadMailbox()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        threading.Thread(target=run, args=[work], name="rung-worker", daemon=True).start()

    async def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))
