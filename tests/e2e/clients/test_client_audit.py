"""Increments and rewards through kills, SIGTERMs and failovers: each is applied exactly once.

RUNG_CLIENT_FAULTS sets the number of faults in each test; pytest -s shows the reports.
"""

import itertools
import os
import time
from collections import defaultdict, deque
from contextlib import ExitStack

from board_helpers import scores_on
from harness import wait_until
from nodes import eventually
from queue_helpers import configure, counts, schedule_many
from relay import Relay

FAULTS = int(os.environ.get("RUNG_CLIENT_FAULTS", "2"))
CALLS_IN_FLIGHT = 300
REWARDS = 300 * FAULTS


class Audit:
    """Keeps increments in flight, and a worker paying rewards."""

    def __init__(self, server, connect, relays):
        self.relays = relays
        # Apart, or the one batch whose reply is lost might hold nothing but the worker's reports.
        self.client, self.worker = connect(*relays), connect(*relays)
        self.members = itertools.cycle(f"m{n}" for n in range(7))
        self.in_flight = deque()
        self.totals = defaultdict(list)  # What the replies said, by member.
        configure(server, max_attempts=1_000_000)
        schedule_many(server, REWARDS, payload=b"reward")
        # A task whose delivery is lost in a fault waits out this lease.
        self.worker.work(concurrency=4, lease_ms=1000)

    def stop(self, server):
        self.run()
        server.stop()

    def crash(self, server):
        """Loses replies too. A kill alone seldom falls between a commit and its reply."""
        self.run()
        for relay in self.relays:
            relay.replies.clear()
        self.increment()
        time.sleep(0.05)  # Time for a batch to be committed. Nothing below relies on it.
        server.kill()
        for relay in self.relays:
            relay.cut()

    def run(self):
        """Returns in the midst of traffic, once calls made since the last fault are answered."""
        for _ in range(2 * CALLS_IN_FLIGHT):
            self.increment()
            self.collect(leave=CALLS_IN_FLIGHT)

    def increment(self):
        member = next(self.members)
        self.in_flight.append((member, self.client.add(member)))

    def collect(self, leave):
        while len(self.in_flight) > leave:
            member, call = self.in_flight.popleft()
            self.totals[member].append(self.client.result(call))

    def check(self, server):
        self.collect(leave=0)
        for totals in self.totals.values():
            assert sorted(totals) == list(range(1, len(totals) + 1))
        made = {member: len(totals) for member, totals in self.totals.items()}
        assert eventually(lambda: scores_on(server)) == made

        def drained():
            queue = counts(server)
            return queue.pending + queue.leased == 0

        wait_until(drained, "every reward", timeout=60 + FAULTS)
        assert scores_on(server, "rewards") == {str(n): 1 for n in range(REWARDS)}
        print(
            f"\n{self.client.name}: {FAULTS} faults, {sum(made.values())} increments, "
            f"{REWARDS} rewards in {len(self.worker.tasks('started'))} deliveries"
        )


def faults():
    return itertools.islice(itertools.cycle([Audit.crash, Audit.stop]), FAULTS)


def test_restarts_of_a_lone_server(server, relay, connect):
    audit = Audit(server, connect, [relay])
    for fault in faults():
        fault(audit, server)
        server.start()
    audit.check(server)


def test_failovers(cluster, connect):
    with ExitStack() as stack:
        relays = [stack.enter_context(Relay(node.grpc_port)) for node in cluster.nodes]
        audit = Audit(cluster.leader(), connect, relays)
        for fault in faults():
            fault(audit, leader := cluster.leader())
            cluster.leader(other_than=leader)
            leader.start()
        audit.check(cluster.leader())
