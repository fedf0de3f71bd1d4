"""Clients that mind their own keys, and note the longest that they are kept waiting."""

import json
import multiprocessing
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import harness
from harness import Server
from rung.v1 import queue_pb2

from pressure.client import Client

READS_PER_SECOND = 250
TASK_DELAY_NS = 4_000_000


@dataclass
class Worst:
    """Known once its `with` block has ended."""

    ms: float = float("nan")


@contextmanager
def background_load(server: Server, **options: object) -> Iterator[Worst]:
    """Runs rung-bench throughout the block. A request's latency counts from when it was due."""
    worst = Worst()
    command = harness.load_command(server, "grpc", operations=10**12, **options)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as load:
        try:
            time.sleep(0.5)
            yield worst
        finally:
            load.send_signal(signal.SIGINT)
        worst.ms = json.loads(load.communicate()[0])["max_us"] / 1e3


@contextmanager
def reader(server: Server) -> Iterator[Worst]:
    # Its board is empty, so it makes no difference when every key is deleted.
    reads = {"key": "bystander", "work": "top", "check": False, "batch": 1, "in_flight": 100}
    with background_load(server, rate=READS_PER_SECOND, **reads) as worst:
        yield worst


def take_tasks(port: int, taken: Any, worst_ms: Any) -> None:
    """Always has one task about to fall due, until its process is killed."""
    os.sched_setaffinity(0, {int(harness.CLIENT_CORE)})
    client = Client(port)
    queue = f"worker:{os.getpid()}"  # An earlier worker may have left its task leased.
    pop = queue_pb2.PopDueRequest(queues=[queue], wait={"nanos": 2 * TASK_DELAY_NS})
    task = queue_pb2.ScheduleRequest(queue=queue, id="next", on_conflict="ON_CONFLICT_KEEP")
    acks: list[Any] = []
    client.queues.PopDue(pop)  # Connects.
    while True:
        task.due_time.FromNanoseconds(time.time_ns() + TASK_DELAY_NS)
        client.execute([*acks, {"schedule": task}])
        acks = []
        for delivery in client.queues.PopDue(pop).deliveries:
            late_ms = (time.time_ns() - delivery.task.due_time.ToNanoseconds()) / 1e6
            worst_ms.value = max(worst_ms.value, late_ms)
            taken.value += 1
            acks.append({"ack": {"tokens": [delivery.token]}})


@contextmanager
def worker(server: Server) -> Iterator[Worst]:
    """In a process of its own, so that it never waits for this one's interpreter."""
    context = multiprocessing.get_context("spawn")
    worst, taken, worst_ms = Worst(), context.RawValue("q"), context.RawValue("d")

    def wait_for_tasks() -> None:
        goal = taken.value + 2
        harness.wait_until(lambda: taken.value >= goal, "the worker to get a task", 30)

    process = context.Process(target=take_tasks, args=(server.grpc_port, taken, worst_ms))
    process.start()
    try:
        wait_for_tasks()
        yield worst
        wait_for_tasks()
        worst.ms = worst_ms.value
    finally:
        process.kill()
        process.join()
