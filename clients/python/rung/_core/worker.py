"""Runs a handler for each task of some queues.

One loop owns the worker's state. Handlers and calls run in the background, and post events to it.
"""

from __future__ import annotations

import logging
import math
import os
import socket
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import partial
from time import monotonic
from typing import Any

from rung import _codec, types
from rung._core import errors
from rung._core.convert import Seconds, to_timeout
from rung._core.errors import RungError
from rung._core.feed import Event, Feed
from rung._core.leases import Lease, Leases
from rung._core.reports import Reports
from rung._core.runtime import Mailbox
from rung._core.session import Session
from rung.v1.queue_pb2 import ACK_OUTCOME_DONE

STOP_SECONDS = 30
_MAX_CONCURRENCY = 1000  # The most credit that a stream can have.
_UNWIND_SECONDS = 1  # How long a stop waits for the handlers that it has signalled.

logger = logging.getLogger("rung")


class BaseJob:
    """A task that is leased to a handler."""

    def __init__(self, lease: Lease, reports: Reports) -> None:
        self._lease, self._reports = lease, reports
        self.task: types.Task = lease.task
        self.id: str = lease.task.id
        self.payload: bytes = lease.task.payload


# Runs the user's handler, and returns what that raised.
RunHandler = Callable[[Lease, Reports], Awaitable[BaseException | None]]


class WorkerLoop:
    def __init__(
        self,
        session: Session,
        queues: str | Iterable[str],
        run_handler: RunHandler,
        concurrency: int,
        lease: Seconds | None,
        name: str | None,
    ) -> None:
        session.check_usable()
        if not isinstance(concurrency, int) or not 1 <= concurrency <= _MAX_CONCURRENCY:
            raise ValueError(f"concurrency must be from 1 to {_MAX_CONCURRENCY:,}")
        self._session, self._run_handler = session, run_handler
        self._events: Mailbox[Event] = session.runtime.mailbox()
        self._startable: Mailbox[Lease | None] = session.runtime.mailbox()  # None ends a runner.
        self._leases = Leases(concurrency)
        self._reports = Reports(session)
        # Concurrency alone limits what is leased, and the channel's pings stand in for heartbeats.
        opening = _codec.encode_StreamDueRequest(
            queues=queues,
            lease=lease,
            max_in_flight_bytes=64 << 20,
            heartbeat_interval=3600,
            worker=name or f"{socket.gethostname()}:{os.getpid()}",
        )
        self._feed = Feed(session, opening, self._leases, self._events.put)
        self._runners = self._releases = 0
        self._renewing = False
        self._stop_deadline = math.inf
        self._interrupted: set[Lease] | None = None  # Set once that deadline has passed.
        self.error: BaseException | None = None  # What stopped the worker, if not `stop`.
        session.workers.add(self.stop)

    def stop(self, timeout: Seconds = STOP_SECONDS) -> None:
        """Takes no lock, so that a signal handler may call it."""
        self._events.put(partial(self._on_stop, monotonic() + to_timeout(timeout)))

    async def run(self) -> None:
        try:
            while (wake_time := self._advance(monotonic())) is not None:
                timeout = None if wake_time == math.inf else max(wake_time - monotonic(), 0)
                if event := await self._events.get(timeout):
                    try:
                        event()
                    except RungError as error:
                        self._on_error(error)
        except Exception as error:
            self.error = error
        finally:
            self._reports.abandoned = True
            self._feed.cancel()
            for _ in range(self._runners):
                self._startable.put(None)
            self._session.workers.discard(self.stop)

    def _advance(self, now: float) -> float | None:
        """Does what is due. Returns when more will be, or None once the worker has stopped."""
        if self._stop_deadline == math.inf:
            while lease := self._leases.start_next():
                self._startable.put(lease)
            self._feed.update_credit()
            wake_time = math.inf
        elif (stop_time := self._advance_stop(now)) is None:
            return None
        else:
            wake_time = stop_time
        # One at a time, since starting a thousand threads can take as long as a lease.
        if self._runners < len(self._leases.running):
            self._runners += 1
            self._session.runtime.spawn(self._run_handlers())
            wake_time = now
        if not self._renewing and self._leases.next_renewal_time <= now:
            self._give_back(self._leases.take_unstarted(now))  # Another worker may have room.
            if due := self._leases.take_renewals(now):
                self._renewing = True
                self._session.runtime.spawn(self._renew(due))
        return wake_time if self._renewing else min(wake_time, self._leases.next_renewal_time)

    def _advance_stop(self, now: float) -> float | None:
        unwanted = self._leases.take_unstarted()
        if now >= self._stop_deadline and self._interrupted is None:
            self._interrupted = {lease for lease in self._leases.running if not lease.reported}
            for lease in self._interrupted:
                self._leases.lose(lease)
            unwanted += self._interrupted
        self._give_back(unwanted)

        reporting = self._leases.running - (self._interrupted or set())
        if self._feed.is_open() or self._releases or reporting:
            if self._interrupted is None:
                return self._stop_deadline
            if now < (last_time := self._stop_deadline + self._session.settings.timeout):
                return last_time
            logger.warning("a worker stopped unheard; its tasks will wait out their leases")
        elif self._leases.running and now < self._stop_deadline + _UNWIND_SECONDS:
            return self._stop_deadline + _UNWIND_SECONDS
        return None

    def _give_back(self, leases: list[Lease]) -> None:
        if leases:
            self._releases += 1
            self._session.runtime.spawn(self._release(leases))

    def _on_stop(self, deadline: float) -> None:
        self._stop_deadline = min(self._stop_deadline, deadline)
        self._feed.stop()

    def _on_error(self, error: RungError) -> None:
        if not self.error:
            logger.error("a worker is stopping: %s", error)
            self.error = error
        self._on_stop(monotonic())

    def _on_renewed(self, outcomes: dict[Lease, bool], sent: float) -> None:
        self._renewing = False
        self._leases.renewed(outcomes, sent, monotonic())

    def _on_released(self) -> None:
        self._releases -= 1

    # The rest run in the background.

    async def _run_handlers(self) -> None:
        while lease := await self._startable.get():
            failure = None
            if not lease.signalled.is_set():
                failure = await self._run_handler(lease, self._reports)
            if not lease.reported:
                await self._send(self._report(lease, failure))
            elif failure and not lease.signalled.is_set():
                logger.warning("task %r raised after its report", lease.task.id, exc_info=failure)
            self._events.put(partial(self._leases.finish, lease))

    async def _report(self, lease: Lease, failure: BaseException | None) -> None:
        if lease.signalled.is_set():
            # Even if the handler returned: it may have done so early, because of the signal.
            await self._reports.release([lease])
        elif failure:
            logger.warning(
                "task %r of %r failed", lease.task.id, lease.task.queue, exc_info=failure
            )
            lines = traceback.format_exception_only(type(failure), failure)
            await self._reports.fail(lease, "".join(lines).strip())
        else:
            await self._reports.ack(lease)

    async def _release(self, leases: list[Lease]) -> None:
        await self._send(self._reports.release(leases))
        self._events.put(self._on_released)

    async def _renew(self, leases: list[Lease]) -> None:
        sent, outcomes = monotonic(), {}
        # Even a late extension counts, unless another worker has taken the task.
        timeout = min(max(lease.end_time() - sent, lease.seconds / 6) for lease in leases)
        fields = {"tokens": [lease.token for lease in leases]}
        try:
            response = await self._session.call(_codec.QueueService_Extend, fields, timeout)
            holds = (outcome == ACK_OUTCOME_DONE for outcome in response.outcomes)
            outcomes = dict(zip(leases, holds, strict=True))
        except RungError as error:
            self._note(error)
            if error.code != "DEADLINE_EXCEEDED":
                await self._session.runtime.sleep(min(timeout, 0.1))
        self._events.put(partial(self._on_renewed, outcomes, sent))

    async def _send(self, report: Coroutine[Any, Any, None]) -> None:
        try:
            await report
        except RungError as error:
            self._note(error)

    def _note(self, error: RungError) -> None:
        """Stops the worker on an error that every later call would get too."""
        if error.code == "RESOURCE_EXHAUSTED":
            logger.warning("a worker's call was refused: %s", error.message)
        elif not errors.is_transient(error):
            self._events.put(partial(self._on_error, error))
