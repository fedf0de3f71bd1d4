"""The core's I/O for asyncio."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Coroutine
from contextlib import suppress
from time import monotonic
from typing import Any, Generic, TypeVar

import grpc
from rung._core import errors
from rung._core.batcher import Call
from rung._core.errors import RungError
from rung._core.lane import Lane
from rung._core.runtime import PIPELINE_PATH
from rung._core.settings import Endpoint, Headers

T = TypeVar("T")

# The least time between two searches for calls that are past their deadline.
_EXPIRY_SECONDS = 0.02


class AsyncLane(Lane):
    """A task sends batches for as long as there are calls, and one timer serves all deadlines."""

    _loop: asyncio.AbstractEventLoop | None = None
    _timer: asyncio.TimerHandle | None = None
    _timer_time = math.inf

    async def call(self, call: Call) -> Any:
        if not (self._stepping and self._loop):
            self._loop = same_loop(self._loop)
        self._batcher.add(call)
        call.waiter = self._loop.create_future()
        if call.deadline < self._timer_time:
            self._set_timer(call.deadline)
        if not self._stepping:
            self._stepping = True
            self._runtime.spawn(self._send_batches())
        try:
            await call.waiter
        except asyncio.CancelledError:
            self._batcher.time_out(call, None)
            raise
        if isinstance(call.outcome, RungError):
            raise call.outcome
        return call.outcome

    def close(self) -> None:
        super().close()
        if not self._stepping:
            self._set_timer(math.inf)

    async def _send_batches(self) -> None:
        try:
            while self._batcher.has_work():
                await self._step(math.inf)
                # The callers just answered may have more for the next batch.
                await asyncio.sleep(0)
        finally:
            self._stepping = False

    def _wake(self, call: Call) -> None:
        if not call.waiter.done():
            call.waiter.set_result(None)

    def _set_timer(self, time: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._timer_time = None, time
        if self._loop and time < math.inf:
            self._timer = self._loop.call_later(time - monotonic(), self._expire)

    def _expire(self) -> None:
        now = monotonic()
        for call in [call for call in self._batcher.unfinished() if call.deadline <= now]:
            self._batcher.time_out(call, self._trouble())
        earliest = min((call.deadline for call in self._batcher.unfinished()), default=math.inf)
        self._set_timer(max(earliest, now + _EXPIRY_SECONDS))


def same_loop(first: asyncio.AbstractEventLoop | None) -> asyncio.AbstractEventLoop:
    """Returns the running loop, which must be `first` if there is one."""
    loop = asyncio.get_running_loop()
    if first not in (None, loop):
        raise RuntimeError("a rung.aio.Client belongs to the event loop of its first call")
    return loop


def was_cancelled() -> bool:
    """Tells the cancellation of this task from that of something that it awaited."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def _write(call: Any, message: bytes | None) -> None:
    # A write fails only if the call has ended, and then the next read says why.
    with suppress(grpc.RpcError, asyncio.InvalidStateError):
        await (call.done_writing() if message is None else call.write(message))


async def _read(call: Any) -> bytes | None:
    try:
        message = await call.read()
    except grpc.RpcError as error:
        raise errors.from_grpc(error) from None
    except asyncio.CancelledError:
        if was_cancelled():
            raise
        raise RungError("CANCELLED", "the stream was cancelled") from None
    return message if isinstance(message, bytes) else None


class AsyncPipe:
    def __init__(self, call: Any) -> None:
        self._call = call

    def is_open(self) -> bool:
        return not self._call.done()

    async def exchange(self, request: bytes, deadline: float) -> bytes:
        try:
            async with asyncio.timeout(deadline - monotonic()):
                await _write(self._call, request)
                reply = await _read(self._call)
        except TimeoutError:
            raise errors.timed_out(None, in_doubt=False) from None
        if reply is None:
            raise RungError("UNAVAILABLE", "the server ended the stream")
        return reply

    def close(self) -> None:
        self._call.cancel()


class AsyncStream:
    def __init__(self, call: Any) -> None:
        self._call = call
        self._outbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._writer = asyncio.create_task(self._write_all())

    def send(self, message: bytes | None) -> None:
        self._outbox.put_nowait(message)

    async def receive(self) -> bytes | None:
        return await _read(self._call)

    def cancel(self) -> None:
        self._call.cancel()
        self._writer.cancel()

    async def _write_all(self) -> None:
        while (message := await self._outbox.get()) is not None:
            await _write(self._call, message)
        await _write(self._call, None)


class AsyncLink:
    def __init__(self, endpoint: Endpoint) -> None:
        self._headers = endpoint.headers
        self._loop = asyncio.get_running_loop()
        self._channel = (
            grpc.aio.secure_channel(endpoint.target, endpoint.credentials, endpoint.options)
            if endpoint.credentials
            else grpc.aio.insecure_channel(endpoint.target, endpoint.options)
        )

    def state(self) -> Any:
        same_loop(self._loop)
        return self._channel.get_state(try_to_connect=True)

    async def await_change(self, state: Any, timeout: float) -> None:
        # gRPC's own wait cannot be cancelled, so each that timed out would pile up in an outage.
        failing = state is grpc.ChannelConnectivity.TRANSIENT_FAILURE
        await asyncio.sleep(timeout if failing else min(timeout, 0.002))

    async def call(self, path: str, request: bytes, timeout: float, headers: Headers = ()) -> bytes:
        method = self._channel.unary_unary(path)
        try:
            reply: bytes = await method(request, timeout=timeout, metadata=self._headers + headers)
        except grpc.RpcError as error:
            raise errors.from_grpc(error) from None
        return reply

    def stream(self, path: str) -> AsyncStream:
        return AsyncStream(self._channel.stream_stream(path)(metadata=self._headers))

    def pipe(self) -> AsyncPipe:
        return AsyncPipe(self._channel.stream_stream(PIPELINE_PATH)(metadata=self._headers))

    async def close(self) -> None:
        await self._channel.close()


class AsyncMailbox(Generic[T]):
    def __init__(self) -> None:
        self._items: asyncio.Queue[T] = asyncio.Queue()

    def put(self, item: T) -> None:
        self._items.put_nowait(item)

    async def get(self, timeout: float | None = None) -> T | None:
        if timeout is None or not self._items.empty():
            return await self._items.get()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                return await self._items.get()
        return None


class AsyncRuntime:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()  # The loop holds its tasks only weakly.

    def link(self, endpoint: Endpoint) -> AsyncLink:
        return AsyncLink(endpoint)

    def mailbox(self) -> AsyncMailbox[Any]:
        return AsyncMailbox()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
