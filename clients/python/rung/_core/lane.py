"""Carries a Batcher's batches to a server."""

from __future__ import annotations

from abc import ABC, abstractmethod
from threading import Lock
from time import monotonic
from typing import Any

from rung._core import errors
from rung._core.batcher import Batcher, Call
from rung._core.errors import RungError
from rung._core.links import Links
from rung._core.runtime import Link, Pipe, Runtime

_EXECUTE_PATH = "/rung.v1.BatchService/Execute"
_CONNECT_SECONDS = 0.1  # How often a lane with no connection checks that it still has calls.


class Lane(ABC):
    """A subclass decides how callers wait, and which of them calls `step`: one at a time."""

    def __init__(self, runtime: Runtime, links: Links, replica: bool) -> None:
        self._runtime, self._links, self._replica = runtime, links, replica
        self._lock = Lock()  # Guards the batcher. Never held across an await.
        self._batcher = Batcher(self._wake)
        self._stepping = False  # Whether someone has the turn to call `step`.
        self._link: Link | None = None
        self._pipe: Pipe | None = None
        self._failures = 0
        self._last_failure: RungError | None = None
        self._retry_time = 0.0

    @abstractmethod
    async def call(self, call: Call) -> Any:
        """Returns the response, or raises RungError, by the call's deadline."""

    @abstractmethod
    def _wake(self, call: Call) -> None: ...

    def is_busy(self) -> bool:
        return self._stepping

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
            self._pipe = None

    def _trouble(self) -> RungError | None:
        return self._links.trouble or self._last_failure

    async def _step(self, deadline: float) -> None:
        """Sends one batch and takes in its reply, or gets nearer to doing so."""
        if self._failures and (pause := min(self._retry_time, deadline) - monotonic()) > 0:
            return await self._runtime.sleep(min(pause, _CONNECT_SECONDS))
        if not (self._pipe and self._pipe.is_open()) and not await self._connect(deadline):
            return
        with self._lock:
            batch = self._batcher.next_batch(monotonic(), self._trouble())
        if batch is None:
            return

        try:
            reply = await self._exchange(batch.encoded, min(deadline, batch.deadline))
        except RungError as error:
            return self._fail(error, refused=False)
        except BaseException:
            self._fail(RungError("CANCELLED", "another call was interrupted"), refused=False)
            raise
        with self._lock:
            refusal = self._batcher.answered(reply)
        if refusal:
            return self._fail(refusal, refused=True)
        self._failures, self._last_failure = 0, None

    async def _connect(self, deadline: float) -> bool:
        self.close()
        self._link = await self._links.connected(min(deadline, monotonic() + _CONNECT_SECONDS))
        # A stream would stay on one node, so replica reads go as calls of Execute.
        if self._link and not self._replica:
            self._pipe = self._link.pipe()
        return self._link is not None

    async def _exchange(self, request: bytes, deadline: float) -> bytes:
        if self._pipe:
            return await self._pipe.exchange(request, deadline)
        assert self._link
        # Without a number, the two kinds of batch are the same on the wire, as are their replies.
        return await self._link.call(_EXECUTE_PATH, request, deadline - monotonic())

    def _fail(self, error: RungError, refused: bool) -> None:
        with self._lock:
            self._batcher.failed(error, refused)
        transient = errors.is_transient(error)
        if transient or not refused:
            assert self._link
            self.close()
            self._links.avoid(self._link)
        if transient and error.code != "DEADLINE_EXCEEDED":
            self._failures += 1
            self._last_failure = error
            self._retry_time = monotonic() + errors.backoff(self._failures)
