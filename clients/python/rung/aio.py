"""The client for asyncio. It has the methods of rung.Client, to be awaited."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from rung import types
from rung._asyncio_calls import Calls
from rung._asyncio_runtime import AsyncLane, AsyncRuntime, was_cancelled
from rung._core.client import BaseClient
from rung._core.convert import Seconds
from rung._core.leases import Lease
from rung._core.reports import Reports
from rung._core.session import Session
from rung._core.settings import Settings
from rung._core.worker import STOP_SECONDS, BaseJob, WorkerLoop

__all__ = ["Client", "Job", "Worker"]


class Job(BaseJob):
    """A task that is leased to a handler. Returning acks it, and raising fails this attempt.

    The methods end it in other ways; call at most one. The handler is cancelled when the task is,
    when its lease is lost, or when the worker's stop runs out of time. The task is then not acked.
    """

    async def snooze(self, delay: Seconds) -> None:
        """Makes the task due again after `delay`, with no attempt spent."""
        await self._reports.release([self._lease], delay)

    async def give_up(self, error: str) -> None:
        """Makes the task a dead letter now."""
        await self._reports.fail(self._lease, error, give_up=True)

    async def complete(
        self,
        *,
        scores: Iterable[types.AddScoreRequest] = (),
        tasks: Iterable[types.ScheduleRequest] = (),
    ) -> types.CompleteResponse:
        """Finishes the task, adds the scores and schedules the tasks: all once, or it raises."""
        return await self._reports.complete(self._lease, scores, tasks)


class Worker:
    """Runs in the background, for as long as the event loop does."""

    def __init__(self, loop: WorkerLoop) -> None:
        self._loop = loop
        self._task = asyncio.create_task(loop.run())

    def stop(self, timeout: Seconds = STOP_SECONDS) -> None:
        """Takes no more tasks, and returns at once. It suits loop.add_signal_handler.

        Handlers that still run after `timeout` are cancelled, and their tasks go back to the queue
        with no attempt spent.
        """
        self._loop.stop(timeout)

    async def wait(self) -> None:
        """Returns once the worker has stopped, or raises the error that stopped it."""
        await asyncio.shield(self._task)
        if self._loop.error:
            raise self._loop.error


class Client(BaseClient, Calls):
    """A client for one event loop, whose concurrent calls share batches."""

    def _set_up(self, settings: Settings) -> None:
        Calls.__init__(self, Session(AsyncRuntime(), AsyncLane, settings))

    def work(
        self,
        queues: str | Iterable[str],
        handler: Callable[[Job], Awaitable[None]],
        *,
        concurrency: int = 1,
        lease: Seconds | None = None,
        name: str | None = None,
    ) -> Worker:
        """Starts to await `handler` for each task that falls due, up to `concurrency` at a time.

        Leases are extended for as long as it runs. `lease` defaults to the queue's. `name`, which
        the records of its tasks show, defaults to HOST:PID.
        """
        asyncio.get_running_loop()  # Raises if there is none, before a worker is registered.
        return Worker(
            WorkerLoop(self._session, queues, partial(_call, handler), concurrency, lease, name)
        )

    async def close(self) -> None:
        """Stops the workers, ends the watches, and waits for the calls under way."""
        await self._session.close()

    async def __aenter__(self) -> Client:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _call(
    handler: Callable[[Job], Awaitable[None]], lease: Lease, reports: Reports
) -> BaseException | None:
    try:
        task = asyncio.ensure_future(handler(Job(lease, reports)))
        lease.on_signal = task.cancel
        await task
    except (Exception, asyncio.CancelledError) as failure:
        if was_cancelled():  # The event loop is ending.
            raise
        return failure
    return None
