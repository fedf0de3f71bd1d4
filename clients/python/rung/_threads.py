"""The client for threads."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable, Iterable
from functools import partial

from rung import types
from rung._core import fork
from rung._core.client import BaseClient
from rung._core.convert import Seconds
from rung._core.leases import Lease
from rung._core.reports import Reports
from rung._core.session import Session
from rung._core.settings import Settings
from rung._core.worker import STOP_SECONDS, BaseJob, WorkerLoop
from rung._thread_calls import Calls
from rung._thread_runtime import ThreadLane, ThreadRuntime, run


class Job(BaseJob):
    """A task that is leased to a handler. Returning acks it, and raising fails this attempt.

    The methods end it in other ways; call at most one.
    """

    @property
    def cancelled(self) -> threading.Event:
        """Set when the task is cancelled, its lease is lost, or the worker's stop runs out of time.

        The handler should then end soon. However it does, the task is not acked.
        """
        return self._lease.signalled

    def snooze(self, delay: Seconds) -> None:
        """Makes the task due again after `delay`, with no attempt spent."""
        run(self._reports.release([self._lease], delay))

    def give_up(self, error: str) -> None:
        """Makes the task a dead letter now."""
        run(self._reports.fail(self._lease, error, give_up=True))

    def complete(
        self,
        *,
        scores: Iterable[types.AddScoreRequest] = (),
        tasks: Iterable[types.ScheduleRequest] = (),
    ) -> types.CompleteResponse:
        """Finishes the task, adds the scores and schedules the tasks: all once, or it raises."""
        return run(self._reports.complete(self._lease, scores, tasks))


class Worker:
    """Runs in the background, and does not keep the process alive: call `wait`."""

    def __init__(self, loop: WorkerLoop) -> None:
        self._loop = loop
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name="rung-worker", daemon=True).start()

    def stop(self, timeout: Seconds = STOP_SECONDS) -> None:
        """Takes no more tasks, and returns at once. A signal handler may call it.

        Handlers that still run after `timeout` are signalled, and their tasks go back to the queue
        with no attempt spent.
        """
        self._loop.stop(timeout)

    def wait(self) -> None:
        """Returns once the worker has stopped, or raises the error that stopped it."""
        fork.check()
        self._stopped.wait()
        if self._loop.error:
            raise self._loop.error

    def _run(self) -> None:
        run(self._loop.run())
        self._stopped.set()


class Client(BaseClient, Calls):
    """A client for any number of threads, whose concurrent calls share batches."""

    def _set_up(self, settings: Settings) -> None:
        Calls.__init__(self, Session(ThreadRuntime(), ThreadLane, settings))

    def work(
        self,
        queues: str | Iterable[str],
        handler: Callable[[Job], None],
        *,
        concurrency: int = 1,
        lease: Seconds | None = None,
        name: str | None = None,
    ) -> Worker:
        """Starts to call `handler` for each task that falls due, on up to `concurrency` threads.

        Leases are extended for as long as it runs. `lease` defaults to the queue's. `name`, which
        the records of its tasks show, defaults to HOST:PID.
        """
        if inspect.iscoroutinefunction(handler):
            raise TypeError(_NEEDS_ASYNCIO)
        return Worker(
            WorkerLoop(self._session, queues, partial(_call, handler), concurrency, lease, name)
        )

    def close(self) -> None:
        """Stops the workers, ends the watches, and waits for the calls under way."""
        run(self._session.close())

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_NEEDS_ASYNCIO = "an async handler needs rung.aio.Client"


async def _call(
    handler: Callable[[Job], object], lease: Lease, reports: Reports
) -> BaseException | None:
    try:
        if inspect.isawaitable(handler(Job(lease, reports))):
            raise TypeError(_NEEDS_ASYNCIO)  # Its work is not done, so the task must not be acked.
    except BaseException as failure:
        return failure
    return None
