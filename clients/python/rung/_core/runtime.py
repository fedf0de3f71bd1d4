"""The I/O that the core needs, which threads and asyncio each provide.

The core is written once, as coroutines. With threads, the methods here block instead of suspending,
so such a coroutine runs to its end in one step, on the thread that started it.

Times are those of time.monotonic(). Methods that talk to a server raise RungError.
"""

from __future__ import annotations

from collections.abc import Coroutine
from typing import Any, Protocol, TypeVar

from rung._core.settings import Endpoint, Headers

T = TypeVar("T")

PIPELINE_PATH = "/rung.v1.BatchService/Pipeline"


class Mailbox(Protocol[T]):
    """An unbounded queue."""

    def put(self, item: T) -> None: ...

    async def get(self, timeout: float | None = None) -> T | None:
        """Returns None after `timeout` seconds."""


class Stream(Protocol):
    """A streaming call, which one task may read while others send or cancel."""

    def send(self, message: bytes | None) -> None:
        """Does not wait. None half-closes."""

    async def receive(self) -> bytes | None:
        """Returns None once the call has ended with OK."""

    def cancel(self) -> None: ...


class Pipe(Protocol):
    """A call of Pipeline, used by one task at a time. It is of no more use after an error."""

    def is_open(self) -> bool:
        """False if it is known to have ended. A request sent then would needlessly be in doubt."""

    async def exchange(self, request: bytes, deadline: float) -> bytes: ...

    def close(self) -> None: ...


class Link(Protocol):
    """A gRPC channel to one address. Its calls carry the endpoint's headers."""

    def state(self) -> Any:
        """A grpc.ChannelConnectivity. Starts to connect if the channel is idle."""

    async def await_change(self, state: Any, timeout: float) -> None: ...

    async def call(
        self, path: str, request: bytes, timeout: float, headers: Headers = ()
    ) -> bytes: ...

    def stream(self, path: str) -> Stream: ...

    def pipe(self) -> Pipe: ...

    async def close(self) -> None: ...


class Runtime(Protocol):
    def link(self, endpoint: Endpoint) -> Link: ...

    def mailbox(self) -> Mailbox[Any]: ...

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs it in the background, where it does not keep the process alive."""

    async def sleep(self, seconds: float) -> None: ...
