"""Clients that spread their calls over a cluster's nodes, and check all that they are told."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import grpc
from contents import top
from harness import wait_until
from nodes import CODE, rewrite_ballast
from queue_helpers import configure, counts, span
from rung.v1 import batch_pb2, queue_pb2
from rung.v1 import leaderboard_pb2 as boards

# Short, so that when a frozen leader wakes it has calls waiting that began after the takeover.
TIMEOUT = 0.5
RETRY_PAUSE = 0.01
INCREMENT = {"score": 1, "mode": boards.SCORE_MODE_INCREMENT}


class Actor:
    """Has one call in flight. A step that gets no answer is run again."""

    pause = 0.003

    def __init__(self, nodes):
        self.nodes = nodes
        self.answered = self.unanswered = 0

    def run(self, stop):
        while not stop.wait(self.pause):
            try:
                self.step(random.choice(self.nodes))
                self.answered += 1
            except grpc.RpcError as error:
                if error.code() not in (CODE.UNAVAILABLE, CODE.DEADLINE_EXCEEDED):
                    raise
                self.unanswered += 1
                stop.wait(RETRY_PAUSE)


class Incrementer(Actor):
    """Counts on two boards in one batch, which it repeats under one request id until answered."""

    def __init__(self, nodes, name):
        super().__init__(nodes)
        self.name = name
        self.acknowledged = 0
        self.seen = {}  # The count that each Reader last read.

    def step(self, client):
        number = self.acknowledged + 1
        request = batch_pb2.ExecuteRequest(request_id=f"{self.name}/{number}")
        for board in "counts", "twins":
            request.operations.add(add_score={"board": board, "member": self.name, **INCREMENT})
        results = client.batch.Execute(request, timeout=TIMEOUT).results
        assert [result.add_score.entry.score for result in results] == [number, number]
        self.acknowledged = number


def read_counts(client):
    operations = [{"top_n": {"board": board}} for board in ("counts", "twins")]
    reply = client.batch.Execute(batch_pb2.ExecuteRequest(operations=operations), timeout=TIMEOUT)
    assert all(result.HasField("top_n") for result in reply.results), reply
    first, second = ({e.member: e.score for e in r.top_n.entries} for r in reply.results)
    assert first == second, "half of a batch shows"
    return Counter(first)


class Reader(Actor):
    """A default read is no older than any write or read that finished before it began."""

    def __init__(self, node, incrementers):
        super().__init__([node])
        self.incrementers = incrementers
        for writer in incrementers:
            writer.seen[self] = 0

    def step(self, client):
        floors = [max(writer.acknowledged, *writer.seen.values()) for writer in self.incrementers]
        found = read_counts(client)
        for writer, floor in zip(self.incrementers, floors, strict=True):
            assert floor <= found[writer.name] <= writer.acknowledged + 1
            writer.seen[self] = found[writer.name]


class ReplicaReader(Actor):
    """A replica read may be old, but it shows whole requests, and none that will be taken back."""

    pause = 0.02

    def __init__(self, nodes, once):
        super().__init__(nodes)
        self.once = once

    def step(self, client):
        read_counts(client.replica)
        newest = client.replica.boards.TopN(
            boards.TopNRequest(board="once"), timeout=TIMEOUT
        ).entries
        self.once.shown.update(entry.member for entry in newest)


class OneShotWriter(Actor):
    """Never repeats a write, so no retry can make up for a lost one."""

    def __init__(self, nodes):
        super().__init__(nodes)
        self.sent = 0
        self.shown = set()

    def step(self, client):
        self.sent += 1
        score = {**INCREMENT, "score": self.sent}
        request = boards.AddScoreRequest(board="once", member=str(self.sent), **score)
        client.boards.AddScore(request, timeout=TIMEOUT)
        self.shown.add(request.member)


class Producer(Actor):
    def __init__(self, nodes):
        super().__init__(nodes)
        self.accepted = 0

    def step(self, client):
        id = str(self.accepted)
        delay = span(self.accepted % 10 / 50)
        request = queue_pb2.ScheduleRequest(queue="q", id=id, delay=delay, request_id=f"task/{id}")
        client.queues.Schedule(request, timeout=TIMEOUT)
        self.accepted += 1


class Worker(Actor):
    """Pays for each task in the call that finishes it."""

    def __init__(self, nodes):
        super().__init__(nodes)
        self.deliveries = []

    def step(self, client):
        request = queue_pb2.PopDueRequest(queues=["q"], max_tasks=10, wait=span(0.1))
        self.pay(client, client.queues.PopDue(request, timeout=TIMEOUT).deliveries)

    def pay(self, client, deliveries):
        self.deliveries += deliveries
        for delivery in deliveries:
            score = {"board": "paid", "member": delivery.task.id, **INCREMENT}
            request = boards.AddScoresRequest(scores=[score], ack=delivery.token)
            try:
                client.boards.AddScores(request, timeout=TIMEOUT)
            except grpc.RpcError as error:
                if error.code() != CODE.FAILED_PRECONDITION:  # Another worker has it now.
                    raise


class StreamWorker(Worker):
    def step(self, client):
        opening = queue_pb2.StreamDueRequest(queues=["q"], heartbeat_interval=span(0.1))
        stream = client.queues.StreamDue(iter([opening]), timeout=2 * TIMEOUT)
        try:
            for _ in range(3):
                self.pay(client, next(stream).deliveries)
        finally:
            stream.cancel()


class Ballast(Actor):
    """Makes one checkpoint follow another."""

    pause = 0.03

    def step(self, client):
        rewrite_ballast(client, self.answered + self.unanswered, timeout=TIMEOUT)


class AuditedLoad:
    def __init__(self, cluster):
        self.cluster, nodes = cluster, list(cluster.nodes)
        configure(cluster.leader(), lease=span(0.5), max_attempts=1000)
        self.incrementers = [Incrementer(nodes, f"counter{number}") for number in range(3)]
        self.once, self.producer = OneShotWriter(nodes), Producer(nodes)
        self.workers = [Worker(nodes), StreamWorker(nodes)]
        self.readers = [Reader(node, self.incrementers) for node in nodes]
        self.actors = [*self.incrementers, self.once, self.producer, *self.workers, *self.readers]
        self.actors += [ReplicaReader(nodes, self.once), Ballast(nodes)]

    def __enter__(self):
        self.stops = {actor: Event() for actor in self.actors}
        self.pool = ThreadPoolExecutor(len(self.actors))
        self.runs = {a: self.pool.submit(a.run, stop) for a, stop in self.stops.items()}
        return self

    def __exit__(self, *_):
        for stop in self.stops.values():
            stop.set()
        self.pool.shutdown()

    def wait_until(self, condition, what):
        """Gives up at once, with its failure, if an actor's check has failed."""

        def checked():
            for run in self.runs.values():
                if run.done():
                    run.result()
            return condition()

        return wait_until(checked, what)

    def await_progress(self):
        """Until every actor has had an answer to a call that began after now."""
        goals = {actor: actor.answered + 2 for actor in self.actors}
        for actor, goal in goals.items():
            self.wait_until(lambda a=actor, n=goal: a.answered >= n, type(actor).__name__)

    def finish(self, actors):
        for actor in actors:
            self.stops[actor].set()
        for actor in actors:
            self.runs[actor].result()

    def audit(self):
        """Ends the load, and compares what the clients were told with what the cluster holds."""
        leader = self.cluster.leader()
        self.finish([actor for actor in self.actors if actor not in self.workers])
        # One more step settles a last write that may have gone unanswered.
        for actor in *self.incrementers, self.producer:
            actor.step(leader)

        def drained():
            queue = counts(leader)
            return queue.pending == queue.leased == queue.dead == 0

        self.wait_until(drained, "the last tasks")
        self.finish(self.workers)

        assert read_counts(leader) == {w.name: w.acknowledged for w in self.incrementers}
        once = top(leader, "once")
        assert not self.once.shown - set(once), "a write was shown, and then lost"
        assert all(score == int(member) for member, score in once.items()), "applied twice"
        assert top(leader, "paid") == {str(id): 1 for id in range(self.producer.accepted)}
        deliveries = [delivery for worker in self.workers for delivery in worker.deliveries]
        assert len({d.token for d in deliveries}) == len(deliveries), "a token was used again"
        attempts = {(d.task.id, d.task.attempts) for d in deliveries}
        assert len(attempts) == len(deliveries), "a delivery was forgotten"

    def report(self):
        return (
            f"{sum(w.acknowledged for w in self.incrementers)} increments,"
            f" {self.once.answered} writes without retry, {self.producer.accepted} tasks,"
            f" {sum(reader.answered for reader in self.readers)} default reads,"
            f" {sum(actor.unanswered for actor in self.actors)} calls unanswered"
        )
