"""Whether taking or regaining the lead costs more in a cluster that holds much."""

import os
import signal
import time
from contextlib import ExitStack, suppress
from statistics import median

import harness
from cluster import Cluster, acknowledged, time_failover
from rig.postgres import Postgres, postgres
from rung.v1.admin_pb2 import GetStatusRequest
from rung.v1.leaderboard_pb2 import SCORE_MODE_INCREMENT, AddScoreRequest

from pressure.client import Client, print_header, print_row, scaled

ROUNDS = 3
PAUSE_SECONDS = 3


def fill(cluster: Cluster, boards: int, tasks: int) -> None:
    client = Client(cluster.leader().grpc_port)
    client.repeat(boards, add_score={"board": "level:{n}", "member": "mia"})
    client.repeat(tasks, schedule={"queue": "timers", "id": "{n}", "delay": {"seconds": 86_400}})


def pause(database: Postgres) -> None:
    """Freezes the database's processes, so that connections hang and do not fail."""
    assert database.primary.process
    query = "SELECT pid FROM pg_stat_activity"
    pids = [database.primary.process.pid, *map(int, database.primary.sql(query).split())]

    def send(how: signal.Signals) -> None:
        for pid in pids:
            with suppress(ProcessLookupError):  # The query's own has gone.
                os.kill(pid, how)

    try:
        send(signal.SIGSTOP)
        time.sleep(PAUSE_SECONDS)
    finally:
        send(signal.SIGCONT)


def time_recovery(cluster: Cluster, database: Postgres) -> float:
    """From the end of a pause of the database to the first write that is acknowledged."""
    cluster.settle()
    boards = Client(cluster.follower().grpc_port).boards
    write = AddScoreRequest(board="probe", member="zoe", score=1, mode=SCORE_MODE_INCREMENT)
    boards.AddScore(write)
    pause(database)
    start = time.monotonic()
    harness.wait_until(lambda: acknowledged(boards, write), "a write after the pause", 30)
    return time.monotonic() - start


def report_handover(scale: float) -> None:
    sizes = [(0, 0), (scaled(4_000_000, scale), scaled(5_000_000, scale))]
    print_header("Without writes, ms", "Handover, median", "Worst", "After a database pause")
    for boards, tasks in sizes:
        with postgres() as database, ExitStack() as stack:
            cluster = Cluster(stack, database, 2)
            fill(cluster, boards, tasks)
            handovers = [time_failover(cluster, signal.SIGTERM) for _ in range(ROUNDS)]
            status = Client(cluster.leader().grpc_port).admin.GetStatus(GetStatusRequest())
            assert (status.boards.keys, status.tasks.pending) == (boards + 1, tasks), status
            seconds = median(handovers), max(handovers), time_recovery(cluster, database)
            print_row(f"{boards:,} boards, {tasks:,} tasks", *(f"{s * 1e3:,.0f}" for s in seconds))
