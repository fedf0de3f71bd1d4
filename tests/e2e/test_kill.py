"""Kills the real server under load, again and again, and audits every acknowledged write.

RUNG_KILLS sets the number of kills. Each client has one request in flight at a time, so after a
kill the server must hold all that the client was told, and at most that one request more.
"""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from harness import wait_until
from rung.v1 import batch_pb2, leaderboard_pb2, queue_pb2, set_pb2, sorted_set_pb2

KILLS = int(os.environ.get("RUNG_KILLS", "6"))


def pages(call, request, field):
    while True:
        reply = call(request)
        yield from getattr(reply, field)
        if not reply.next_page_token:
            return
        request.page_token = reply.next_page_token


def scores(server, key, members):
    request = sorted_set_pb2.SortedSetServiceScoreRequest(key=key, members=members)
    return [item.score for item in server.sorted_sets.Score(request).scores]


class Counter:
    """Counts on three types in one batch with a request id, and retries after each kill."""

    def __init__(self, name):
        self.name = name
        self.count = 0
        self.last_reply = None

    def send(self, server, number):
        request = batch_pb2.ExecuteRequest(request_id=f"{self.name}/{number}")
        on_board = request.operations.add().add_score
        on_board.board, on_board.member, on_board.score = "counts", self.name, 1
        on_board.mode = leaderboard_pb2.SCORE_MODE_INCREMENT
        in_sorted_set = request.operations.add().sorted_set_increment
        in_sorted_set.key, in_sorted_set.amount = "sums", 1
        in_sorted_set.member = self.name.encode()
        in_set = request.operations.add().set_add
        in_set.key = self.name
        in_set.members.append(b"%d" % number)
        return server.batch.Execute(request)

    def step(self, server):
        reply = self.send(server, self.count + 1)
        assert reply.results[0].add_score.entry.score == self.count + 1
        self.count, self.last_reply = self.count + 1, reply

    def audit(self, server):
        rank = server.boards.Rank(leaderboard_pb2.RankRequest(board="counts", member=self.name))
        count = int(rank.entry.score)
        assert count in (self.count, self.count + 1)
        assert scores(server, "sums", [self.name.encode()]) == [count]
        request = set_pb2.SetServiceMembersRequest(key=self.name, page_size=1000)
        members = pages(server.sets.Members, request, "members")
        assert sorted(map(int, members)) == list(range(1, count + 1))
        assert self.send(server, self.count) == self.last_reply
        self.step(server)


class Reader:
    """Only reads a count. What it has seen must never be taken back."""

    def __init__(self, counter):
        self.member = counter.name.encode()
        self.seen = 0

    def step(self, server):
        [count] = scores(server, "sums", [self.member])
        assert count >= self.seen
        self.seen = count

    audit = step


class Ties:
    """Gives everyone the same score, in an order that their names do not show."""

    def __init__(self):
        self.count = 0

    @staticmethod
    def member(number):
        return str(number * 7919 % 1_000_003)

    def step(self, server):
        member = self.member(self.count)
        server.boards.AddScore(leaderboard_pb2.AddScoreRequest(board="ties", member=member))
        self.count += 1

    def audit(self, server):
        request = leaderboard_pb2.TopNRequest(board="ties", n=1000)
        members = [entry.member for entry in pages(server.boards.TopN, request, "entries")]
        assert len(members) in (self.count, self.count + 1)
        self.count = len(members)
        assert members == [self.member(number) for number in range(self.count)]


class Tasks:
    """Schedules, leases and acks, keeping several tasks in each state."""

    PENDING, LEASED = (queue_pb2.TASK_STATE_PENDING, 0), (queue_pb2.TASK_STATE_LEASED, 1)

    def __init__(self):
        self.scheduled = 0
        self.tasks = {}  # State and attempts by id, oldest first.
        self.intended = {}  # The same, if the request in flight has been applied.
        self.tokens = {}

    def step(self, server):
        pending = [id for id, state in self.tasks.items() if state == self.PENDING]
        if len(pending) < 5:
            self.schedule(server)
        elif len(self.tokens) < 5:
            self.lease(server, pending[0])
        else:
            self.ack(server, next(iter(self.tokens)))
        self.tasks = self.intended

    def schedule(self, server):
        self.scheduled += 1
        id = str(self.scheduled)
        self.intended = {**self.tasks, id: self.PENDING}
        server.queues.Schedule(queue_pb2.ScheduleRequest(queue="tasks", id=id))

    def lease(self, server, id):
        self.intended = {**self.tasks, id: self.LEASED}
        request = queue_pb2.PopDueRequest(queues=["tasks"], lease={"seconds": 3600})
        [delivery] = server.queues.PopDue(request).deliveries
        assert delivery.task.id == id
        self.tokens[id] = delivery.token

    def ack(self, server, id):
        self.intended = {other: state for other, state in self.tasks.items() if other != id}
        reply = server.queues.Ack(queue_pb2.AckRequest(tokens=[self.tokens[id]]))
        assert reply.outcomes == [queue_pb2.ACK_OUTCOME_DONE]
        del self.tokens[id]

    def audit(self, server):
        found = {}
        for state, _ in (self.PENDING, self.LEASED):
            request = queue_pb2.ListTasksRequest(queue="tasks", state=state, page_size=1000)
            for task in pages(server.queues.ListTasks, request, "tasks"):
                found[task.id] = (task.state, task.attempts)
        assert found in (self.tasks, self.intended)
        self.tasks = self.intended = found
        self.tokens = {id: token for id, token in self.tokens.items() if id in found}


class Bulk:
    """Rewrites 3 MB in turns of 100 KB, so that long checkpoints follow one another."""

    GROUPS = 30

    def __init__(self):
        self.turns = 0

    def members(self, turn):
        return [b"%d/%d" % (turn % self.GROUPS, i) + b"." * 10_000 for i in range(10)]

    def step(self, server):
        turn = self.turns + 1
        members = [{"member": member, "score": turn} for member in self.members(turn)]
        request = sorted_set_pb2.SortedSetServiceAddRequest(key="bulk", members=members)
        server.sorted_sets.Add(request)
        self.turns = turn

    def audit(self, server):
        if self.turns + 1 in scores(server, "bulk", self.members(self.turns + 1)):
            self.turns += 1
        for turn in range(self.turns - self.GROUPS + 1, self.turns + 1):
            assert scores(server, "bulk", self.members(turn)) == [turn] * 10


def run_until_killed(client, server):
    """Returns how many requests were acknowledged."""
    acknowledged = 0
    try:
        while True:
            client.step(server)
            acknowledged += 1
    except grpc.RpcError as error:
        assert error.code() == grpc.StatusCode.UNAVAILABLE, error
    return acknowledged


def test_every_acknowledged_write_survives_kill_9(start_server):
    server = start_server("--checkpoint-min-bytes", "64KiB")
    counters = [Counter(f"counter{number}") for number in range(3)]
    clients = [Reader(counters[0]), *counters, Ties(), Tasks(), Bulk()]
    for client in clients:
        for _ in range(Bulk.GROUPS):
            client.step(server)

    chance = random.Random(1)
    kills = during_checkpoints = acknowledged = 0
    while kills < KILLS or during_checkpoints == 0:
        assert kills < KILLS + 30, "no kill fell in a checkpoint"
        with ThreadPoolExecutor(len(clients)) as pool:
            runs = [pool.submit(run_until_killed, client, server) for client in clients]
            try:
                time.sleep(chance.uniform(0, 0.3))
                if kills % 2 == 1:
                    wait_until(lambda: server.metric("rung_checkpoint_running"), "a checkpoint")
            finally:
                server.kill()
            acknowledged += sum(run.result() for run in runs)
        server.start()
        kills += 1
        during_checkpoints += "unfinished checkpoint" in server.log()
        for client in clients:
            client.audit(server)
    print(f"{kills} kills, {during_checkpoints} in checkpoints, {acknowledged} replies audited")
