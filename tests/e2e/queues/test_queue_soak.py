"""Workers and the server are killed at random, and then every task is accounted for.

Half of the tasks are in ordered groups, whose order the workers check at each delivery.

RUNG_SOAK_KILLS sets how many times the server is killed.
"""

import multiprocessing
import os
import random
import time
from collections import Counter, defaultdict
from itertools import count

import grpc
from harness import wait_until
from queue_helpers import DueStream, configure, counts, list_tasks, span
from rung.v1 import leaderboard_pb2 as boards
from rung.v1 import leaderboard_pb2_grpc, queue_pb2_grpc
from rung.v1 import queue_pb2 as pb

KILLS = int(os.environ.get("RUNG_SOAK_KILLS", "3"))
PROCESSES = multiprocessing.get_context("spawn")


class Client:
    """Runs in a process of its own, and notes what it is told in a file that all of them share."""

    def __init__(self, address, journal):
        options = [
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 100),
        ]
        channel = grpc.insecure_channel(address, options)
        self.queues = queue_pb2_grpc.QueueServiceStub(channel)
        self.boards = leaderboard_pb2_grpc.LeaderboardServiceStub(channel)
        self.journal = os.open(journal, os.O_WRONLY | os.O_APPEND)

    def note(self, event, id, detail=0):
        os.write(self.journal, f"{event} {id} {detail}\n".encode())

    def insist(self, method, request):
        """Repeats a call until it is answered. Returns None if the answer is a refusal."""
        while True:
            try:
                return method(request, wait_for_ready=True)
            except grpc.RpcError as error:
                if error.code() in (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.FAILED_PRECONDITION):
                    return None
                assert error.code() == grpc.StatusCode.UNAVAILABLE, error

    def produce(self, stop):
        for number in count():
            if stop.is_set():
                return
            id = str(number)
            kind = random.choices(["reward", "plain", "poison"], [5, 4, 1])[0]
            delay = 3600 if random.random() < 0.05 else random.random() / 5
            payload = f"{kind} {time.time() + delay}".encode()
            request = pb.ScheduleRequest(
                queue="q", id=id, payload=payload, delay=span(delay), request_id=id
            )
            request.priority = random.randint(1, 5)
            if delay < 1 and random.random() < 0.5:
                request.group, request.payload = random.choice("abcd"), f"{kind} 0".encode()
                request.ClearField("delay")
            self.note("accepted", self.insist(self.queues.Schedule, request).task.id)
            self.note(kind, id)
            if random.random() < 0.1:
                id = str(random.randint(max(number - 50, 0), number))
                cancel = pb.CancelRequest(queue="q", id=id, request_id=f"cancel {number}")
                if found := self.insist(self.queues.Cancel, cancel):
                    self.note(
                        "forgotten" if found.task.state == pb.TASK_STATE_DONE else "cancelled", id
                    )

    def work(self):
        while True:
            try:
                random.choice([self.work_by_pop, self.work_by_stream])()
            except grpc.RpcError:
                time.sleep(0.05)

    def work_by_pop(self):
        def ack(token):
            return self.insist(self.queues.Ack, pb.AckRequest(tokens=[token])).outcomes[0]

        request = pb.PopDueRequest(queues=["q"], max_tasks=4, wait=span(1))
        for _ in range(10):
            for delivery in self.queues.PopDue(request).deliveries:
                self.run(delivery, ack)

    def work_by_stream(self):
        def ack(token):
            stream.send(acks=[token])
            return stream.take(1, "outcomes")[0].outcome

        stream = DueStream(self.queues, max_in_flight=4)
        for _ in range(20):
            self.run(stream.take(1)[0], ack)
        stream.call.cancel()

    def run(self, delivery, ack):
        task = delivery.task
        kind, asked_for = task.payload.split()
        self.note(
            "early" if time.time() < float(asked_for) else "delivered", task.id, task.attempts
        )
        if task.group:
            self.check_group(delivery)
        if kind == b"poison" or random.random() < 0.1:
            self.insist(self.queues.Nack, pb.NackRequest(tokens=[delivery.token]))
        elif kind == b"reward":
            self.pay(delivery)
        elif ack(delivery.token) == pb.ACK_OUTCOME_DONE:
            self.note("acked", task.id, task.attempts)

    def check_group(self, delivery):
        """A group's tasks have rising ids. Notes where this delivery stands among its group's."""
        task = delivery.task
        leased = pb.ListTasksRequest(queue="q", state=pb.TASK_STATE_LEASED, group=task.group)
        self.note("in_flight", task.group, len(self.insist(self.queues.ListTasks, leased).tasks))
        pending = pb.ListTasksRequest(queue="q", group=task.group, page_size=1000)
        waiting = self.insist(self.queues.ListTasks, pending).tasks
        self.note("overtaken", task.group, sum(int(other.id) < int(task.id) for other in waiting))

    def pay(self, delivery):
        task = delivery.task
        score = {"board": "paid", "member": task.id, "score": 1, "mode": "SCORE_MODE_INCREMENT"}
        method, payment = random.choice(
            [
                (self.boards.AddScores, boards.AddScoresRequest(ack=delivery.token)),
                (self.queues.Complete, pb.CompleteRequest(token=delivery.token)),
            ]
        )
        payment.scores.add(**score)
        for _ in range(random.randint(1, 2)):
            if self.insist(method, payment):
                self.note("acked", task.id, task.attempts)


def run_client(role, address, journal, *arguments):
    getattr(Client(address, journal), role)(*arguments)


def payments(server):
    request = boards.TopNRequest(board="paid", n=1000)
    while True:
        page = server.boards.TopN(request)
        yield from ((entry.member, entry.score) for entry in page.entries)
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def soak(server, journal):
    def start(role, *arguments):
        arguments = (role, server.address, journal, *arguments)
        process = PROCESSES.Process(target=run_client, args=arguments, daemon=True)
        process.start()
        return process

    def await_traffic():
        goal = journal.stat().st_size + random.randint(500, 4000)
        wait_until(lambda: journal.stat().st_size > goal, "traffic")

    stop = PROCESSES.Event()
    producer = start("produce", stop)
    workers = [start("work") for _ in range(3)]
    try:
        wait_until(lambda: "acked" in journal.read_text(), "the first ack")
        for _ in range(KILLS):
            await_traffic()
            victim = workers.pop(0)
            assert victim.is_alive()
            victim.kill()
            workers.append(start("work"))
            await_traffic()
            server.restart()
        await_traffic()
        stop.set()
        producer.join(30)
        assert producer.exitcode == 0
    finally:
        for process in (producer, *workers):
            process.kill()
            process.join()


def test_every_task_is_accounted_for(start_server, tmp_path):
    server = start_server("--checkpoint-min-bytes", "16KiB")
    configure(server, lease=span(0.3), max_attempts=3, min_backoff=span(0.01))
    configure(server, ordered=True)
    configure(server, dedupe_window=span(86_400))  # So that finished tasks can be listed.
    journal = tmp_path / "journal"
    journal.touch()
    soak(server, journal)
    wait_until(lambda: counts(server).leased == 0, "the last leases to run out")

    events = defaultdict(lambda: defaultdict(list))
    for event, id, attempt in map(str.split, journal.read_text().splitlines()):
        events[event][id].append(int(attempt))
    paid = dict(payments(server))
    fates = {
        "pending": [task.id for task in list_tasks(server, pb.TASK_STATE_PENDING)],
        "dead": [task.id for task in list_tasks(server, pb.TASK_STATE_DEAD)],
        "cancelled": list(events["cancelled"]),
        "done": [task.id for task in list_tasks(server, pb.TASK_STATE_DONE)],
    }
    fates["done"] += events["forgotten"]
    done = set(fates["done"])
    print({fate: len(ids) for fate, ids in fates.items()}, "of", len(events["accepted"]))

    assert Counter(id for ids in fates.values() for id in ids) == Counter(list(events["accepted"]))
    assert paid == dict.fromkeys(done & set(events["reward"]), 1), "a reward is paid exactly once"
    assert not events["early"]
    assert max(map(max, events["in_flight"].values())) == 1, "a group runs one task at a time"
    assert max(map(max, events["overtaken"].values())) == 0, "a group's tasks run in order"
    for id, attempts in events["delivered"].items():
        assert len(set(attempts)) == len(attempts), f"a delivery of {id} was forgotten"
    for id, acked in events["acked"].items():
        assert id in done
        assert acked == [max(events["delivered"][id])], f"{id} was delivered after its ack"
