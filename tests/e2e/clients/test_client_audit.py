"""Increments and rewards through kills, SIGTERMs and failovers: each is applied exactly once.

The libraries go through each fault together.
RUNG_CLIENT_FAULTS sets the number of faults in each test; pytest -s shows the reports.
"""

import itertools
import os
import time
from collections import defaultdict, deque
from contextlib import ExitStack
from functools import partial

from board_helpers import scores_on
from driver import DRIVERS
from harness import wait_until
from nodes import eventually
from queue_helpers import configure, counts
from relay import Relay
from rung.v1.batch_pb2 import ExecuteRequest

FAULTS = int(os.environ.get("RUNG_CLIENT_FAULTS", "2"))
CALLS_IN_FLIGHT = 300
REWARDS_PER_FAULT = 200


class Traffic:
    """One library's increments in flight, and its worker paying rewards, on keys of its name."""

    def __init__(self, name, server, connect):
        self.name, self.board, self.queue = name, f"{name}-board", f"{name}-queue"
        # Apart, or the one batch whose reply is lost might hold nothing but the worker's reports.
        self.client, self.worker = connect(), connect()
        self.members = itertools.cycle(f"m{n}" for n in range(7))
        self.in_flight = deque()
        self.totals = defaultdict(list)  # What the replies said, by member.
        self.rewards = []
        configure(server, self.queue, max_attempts=1_000_000)
        # A task whose delivery is lost in a fault waits out this lease.
        self.worker.work(concurrency=4, lease_ms=1000, queue=self.queue)

    def increment(self):
        member = next(self.members)
        self.in_flight.append((member, self.client.add(member, board=self.board)))

    def schedule_rewards(self, server):
        batch = ExecuteRequest()
        for _ in range(REWARDS_PER_FAULT):
            self.rewards.append(id := f"{self.name}{len(self.rewards)}")
            batch.operations.add(schedule={"queue": self.queue, "id": id, "payload": b"reward"})
        server.batch.Execute(batch)

    def collect(self, leave):
        while len(self.in_flight) > leave:
            member, call = self.in_flight.popleft()
            self.totals[member].append(self.client.result(call))

    def check(self, server):
        self.collect(leave=0)
        for totals in self.totals.values():
            assert sorted(totals) == list(range(1, len(totals) + 1)), self.name
        made = {member: len(totals) for member, totals in self.totals.items()}
        assert eventually(lambda: scores_on(server, self.board)) == made, self.name

        def drained():
            queue = counts(server, self.queue)
            return queue.pending + queue.leased == 0

        wait_until(drained, f"every reward of {self.name}", timeout=60 + FAULTS)
        print(
            f"\n{self.name}: {FAULTS} faults, {sum(made.values())} increments, "
            f"{len(self.rewards)} rewards in {len(self.worker.tasks('started'))} deliveries"
        )


class Audit:
    def __init__(self, server, launch, relays):
        self.relays = relays
        self.traffic = [Traffic(name, server, partial(launch, name, *relays)) for name in DRIVERS]

    def stop(self, server):
        self.run(server)
        server.stop()

    def crash(self, server):
        """Loses replies too. A kill alone seldom falls between a commit and its reply."""
        self.run(server)
        for relay in self.relays:
            relay.replies.clear()
        for each in self.traffic:
            each.increment()
        time.sleep(0.1)  # Time for the batches to be committed. Nothing below relies on it.
        server.kill()
        for relay in self.relays:
            relay.cut()

    def run(self, server):
        """Returns in the midst of traffic, once calls made since the last fault are answered."""
        for _, each in itertools.product(range(2 * CALLS_IN_FLIGHT), self.traffic):
            each.increment()
            each.collect(leave=CALLS_IN_FLIGHT)
        started = {each: len(each.worker.tasks("started")) for each in self.traffic}
        for each in self.traffic:
            each.schedule_rewards(server)
        for each in self.traffic:
            each.worker.await_tasks("started", started[each] + 1)
            for _ in range(CALLS_IN_FLIGHT // 10):
                each.increment()

    def check(self, server):
        for each in self.traffic:
            each.check(server)
        rewards = {id: 1 for each in self.traffic for id in each.rewards}
        assert scores_on(server, "rewards") == rewards
        assert counts(server, "receipts").pending == len(rewards)


def faults():
    return itertools.islice(itertools.cycle([Audit.crash, Audit.stop]), FAULTS)


def test_restarts_of_a_lone_server(server, relay, launch):
    audit = Audit(server, launch, [relay])
    for fault in faults():
        fault(audit, server)
        server.start()
    audit.check(server)


def test_failovers(cluster, launch):
    with ExitStack() as stack:
        relays = [stack.enter_context(Relay(node.grpc_port)) for node in cluster.nodes]
        audit = Audit(cluster.leader(), launch, relays)
        for fault in faults():
            fault(audit, leader := cluster.leader())
            cluster.leader(other_than=leader)
            leader.start()
        audit.check(cluster.leader())
