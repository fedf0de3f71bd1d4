"""The tasks that a worker holds, and its rules for them. No I/O, no clock, and no lock."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from threading import Event
from typing import Any

from rung import _codec


class Lease:
    """One delivery, from its arrival until its handler has ended and it has been reported."""

    def __init__(self, delivery: Any, now: float) -> None:
        self.token: str = delivery.token
        self.task = _codec.decode_Task(delivery.task)
        self.seconds: float = delivery.lease.ToMicroseconds() / 1e6
        self.renewed = now
        self.reported = False  # Set as the report is sent, and cleared if it is refused.
        self.signalled = Event()
        self.on_signal: Callable[[], object] = lambda: None

    def renewal_time(self) -> float:
        return self.renewed + self.seconds / 3

    def end_time(self) -> float:
        return self.renewed + self.seconds


class Leases:
    def __init__(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self.running: set[Lease] = set()
        self._unstarted: deque[Lease] = deque()
        # Those that take a handler but, to the server, none of the current stream's credit.
        self._uncounted: set[Lease] = set()
        self.next_renewal_time = math.inf  # No lease needs extending or releasing before this.

    def add(self, lease: Lease) -> None:
        self._unstarted.append(lease)
        self.next_renewal_time = min(self.next_renewal_time, lease.renewal_time())

    def start_next(self) -> Lease | None:
        """A task can arrive before the handler whose credit it took has ended, and then waits."""
        if not self._unstarted or len(self.running) == self._concurrency:
            return None
        self.running.add(lease := self._unstarted.popleft())
        return lease

    def finish(self, lease: Lease) -> None:
        self.running.remove(lease)
        self._uncounted.discard(lease)

    def take_unstarted(self, due_by: float = math.inf) -> list[Lease]:
        """Gives up those that would need extending by then."""
        taken = [lease for lease in self._unstarted if lease.renewal_time() <= due_by]
        self._unstarted = deque(lease for lease in self._unstarted if lease.renewal_time() > due_by)
        self._uncounted.difference_update(taken)
        return taken

    def credit(self) -> int:
        """How many tasks the stream may have leased at a time."""
        return self._concurrency - len(self._uncounted)

    def stream_ended(self) -> None:
        self._uncounted = {*self.running, *self._unstarted}

    def take_renewals(self, now: float) -> list[Lease]:
        """Those to extend now. Some go early, so that leases come to share their calls."""
        due = [lease for lease in self._live() if now - lease.renewed >= lease.seconds / 6]
        self._plan_renewal(now)
        return due

    def renewed(self, outcomes: dict[Lease, bool], sent: float, now: float) -> None:
        """Takes in whether each lease still holds, or nothing if the server did not answer."""
        for lease, holds in outcomes.items():
            if holds:
                lease.renewed = sent
            else:
                self.lose(lease)
        if not outcomes:
            for lease in self._live():
                if lease.end_time() <= now:
                    self.lose(lease)
        self._plan_renewal(now)

    def lose(self, lease: Lease) -> None:
        """Signals its handler, unless that has made its report, which itself ends the lease."""
        if lease.reported or lease.signalled.is_set():
            return
        if lease in self.running:
            self._uncounted.add(lease)
        lease.signalled.set()
        lease.on_signal()

    def _live(self) -> list[Lease]:
        return [lease for lease in self.running if not (lease.reported or lease.signalled.is_set())]

    def _plan_renewal(self, now: float) -> None:
        times = [lease.renewal_time() for lease in (*self._live(), *self._unstarted)]
        # A report may yet be refused, and then its lease needs extending again.
        times += [now + lease.seconds / 6 for lease in self.running if lease.reported]
        self.next_renewal_time = min(times, default=math.inf)
