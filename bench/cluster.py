"""Rung on PostgreSQL: write throughput beside the embedded log, forwarding, lag and failover.

Every node, PostgreSQL and the client share this machine's cores and its one disk, so the figures
show no network, and each node or standby that is added takes processor time from the leader.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from statistics import median, quantiles
from typing import Any

import grpc
import harness
from harness import Server
from rig.postgres import Postgres, postgres
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub

CORES = sorted(os.sched_getaffinity(0))
MEMBERS = 1_000_000
LAG_SECONDS = 6
LOAD_PER_SECOND = 30_000


@contextmanager
def node(*flags: object, pinned: bool = True) -> Iterator[Server]:
    """A rungd that is ready: on the servers' core, as in the other benchmarks, or on any."""
    port, metrics = harness.free_port(), harness.free_port()
    cores = harness.SERVER_CORE if pinned else ",".join(map(str, CORES))
    command = ["taskset", "-c", cores, harness.BIN / "rungd", *flags]
    command += ["--listen", f"127.0.0.1:{port}", "--metrics-listen", f"127.0.0.1:{metrics}"]
    with harness.started("Rung", command, grpc_port=port, metrics_port=metrics) as server:
        log = server.folder / "log"
        harness.wait_until(lambda: "serving gRPC" in log.read_text(), "Rung to catch up", 60)
        yield server


class Cluster:
    """Nodes on one log. The first leads; the others may use any core, as PostgreSQL does."""

    def __init__(self, stack: ExitStack, database: Postgres, size: int) -> None:
        self.stack = stack
        self.conninfo = database.conninfo(database.new_schema())
        self.nodes: list[Server] = []
        for _ in range(size):
            self.add_node()

    def add_node(self) -> None:
        starting = node("--postgres", self.conninfo, pinned=not self.nodes)
        self.nodes.append(self.stack.enter_context(starting))

    def leader(self) -> Server:
        return next(server for server in self.nodes if server.metrics()["is_leader"])

    def follower(self) -> Server:
        return next(server for server in self.nodes if not server.metrics()["is_leader"])

    def settle(self) -> None:
        """Waits for the followers, so that their work is not left for the next run to pay for."""
        goal = self.leader().metrics()["log_position"]
        harness.wait_until(
            lambda: all(server.metrics()["log_position"] >= goal for server in self.nodes),
            "the followers",
        )


def boards_of(server: Server) -> Any:
    return LeaderboardServiceStub(grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}"))


def fill(server: Server) -> None:
    harness.load(server, "grpc", key="board", work="fill", members=MEMBERS, batch=1000)


def scores_per_second(server: Server) -> float:
    eight = {"connections": 8, "in_flight": 8, "operations": 400_000}
    return harness.load(server, "grpc", key="board", batch=100, **eight)["per_second"]


def report_throughput(embedded: Server, clusters: dict[str, Cluster], rounds: int) -> None:
    """Interleaves the runs, so that a slow spell of the machine falls on everyone."""
    baseline: list[float] = []
    runs: dict[str, list[float]] = {label: [] for label in clusters}
    for _ in range(rounds):
        baseline.append(scores_per_second(embedded))
        for label, cluster in clusters.items():
            runs[label].append(scores_per_second(cluster.leader()))
            cluster.settle()
    print("\n| Durable AddScore, batches of 100 | Scores a second | To the embedded log |")
    print("| --- | ---: | ---: |")
    print(f"| Embedded log | {median(baseline):,.0f} | |")
    for label, rates in runs.items():
        print(f"| {label} | {median(rates):,.0f} | {median(rates) / median(baseline):.2f} |")


def report_forwarding(cluster: Cluster, rounds: int) -> None:
    def latency(work: str) -> Callable[[Server], float]:
        one = {"batch": 1, "in_flight": 1, "operations": 1000, "key": "board", "work": work}
        return lambda server: harness.load(server, "grpc", **one)["p50_us"]

    def ranks(batch: int, in_flight: int, operations: int) -> Callable[[Server], float]:
        many = {"batch": batch, "in_flight": in_flight, "operations": operations, "work": "rank"}
        return lambda server: harness.load(server, "grpc", key="board", **many)["per_second"]

    measures = {
        "One Rank, p50 in µs": latency("rank"),
        "One AddScore, p50 in µs": latency("update"),
        "Ranks a second, one a call": ranks(1, 50, 5000),
        "Ranks a second, batches of 100": ranks(100, 8, 200_000),
    }
    print("\n| Forwarding | At the leader | Through a follower | Ratio |")
    print("| --- | ---: | ---: | ---: |")
    for label, measure in measures.items():
        runs = [(measure(cluster.leader()), measure(cluster.follower())) for _ in range(rounds)]
        direct, forwarded = median(run[0] for run in runs), median(run[1] for run in runs)
        print(f"| {label} | {direct:,.0f} | {forwarded:,.0f} | {forwarded / direct:.2f} |")


def lags_ms(cluster: Cluster) -> list[float]:
    """From each write's acknowledgement to the reply of the first replica read that shows it."""
    leader, follower = boards_of(cluster.leader()), boards_of(cluster.follower())
    write = pb.AddScoreRequest(board="probe", member="mia", score=1, mode=pb.SCORE_MODE_INCREMENT)
    read, replica = pb.TopNRequest(board="probe"), [("rung-read", "replica")]
    lags = []
    end = time.monotonic() + LAG_SECONDS
    while time.monotonic() < end:
        time.sleep(random.uniform(0, 0.02))  # Or the writes would keep step with the follower.
        written = leader.AddScore(write).entry
        start = time.monotonic()
        while written not in follower.TopN(read, metadata=replica).entries:
            time.sleep(0.0002)
        lags.append((time.monotonic() - start) * 1e3)
    return lags


def lags_under_load(cluster: Cluster) -> tuple[float, list[float]]:
    """Also returns the scores a second that the load reached."""
    paced = {"rate": LOAD_PER_SECOND // 100, "batch": 100, "in_flight": 32, "operations": 10**12}
    command = harness.load_command(cluster.leader(), "grpc", key="board", **paced)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as load:
        try:
            lags = lags_ms(cluster)
        finally:
            load.send_signal(signal.SIGINT)
        return json.loads(load.communicate()[0])["per_second"], lags


def report_lag(cluster: Cluster) -> None:
    quiet = lags_ms(cluster)
    rate, busy = lags_under_load(cluster)
    runs = {"Quiet": quiet, f"Beside {rate:,.0f} scores a second": busy}
    print("\n| Replica lag, ms | p50 | p99 | Writes timed |\n| --- | ---: | ---: | ---: |")
    for label, lags in runs.items():
        p99 = quantiles(lags, n=100, method="inclusive")[-1]
        print(f"| {label} | {median(lags):.1f} | {p99:.1f} | {len(lags)} |")


def acknowledged(boards: Any, write: pb.AddScoreRequest) -> bool:
    """False while the cluster has no leader."""
    try:
        boards.AddScore(write, timeout=10)
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.UNAVAILABLE:
            raise
        return False
    return True


def time_failover(cluster: Cluster, how: signal.Signals) -> float:
    """From the signal to the first write that another leader acknowledges, through a follower."""
    cluster.settle()
    leader, witness = cluster.leader(), cluster.follower()
    boards, write = boards_of(witness), pb.AddScoreRequest(board="probe", member="zoe")
    epoch = witness.metrics()["log_epoch"]

    def written() -> bool:
        write.score, write.mode = time.time(), pb.SCORE_MODE_SET
        # Asked first, because a leader that is stopping may still answer for a moment.
        return witness.metrics()["log_epoch"] != epoch and acknowledged(boards, write)

    boards.AddScore(write)
    time.sleep(random.uniform(0, 0.25))  # Anywhere between two heartbeats.
    start = time.monotonic()
    leader.process.send_signal(how)
    harness.wait_until(written, "a new leader", 30)
    seconds = time.monotonic() - start
    leader.process.wait()
    cluster.nodes.remove(leader)
    cluster.add_node()
    return seconds


def report_failover(cluster: Cluster, rounds: int) -> None:
    print("\n| Seconds without writes | Median | Worst |\n| --- | ---: | ---: |")
    for label, how in {"`kill -9`": signal.SIGKILL, "SIGTERM": signal.SIGTERM}.items():
        times = [time_failover(cluster, how) for _ in range(rounds)]
        print(f"| {label} of the leader | {median(times):.3f} | {max(times):.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds

    with postgres() as single, postgres() as replicated, ExitStack() as stack:
        replicated.add_standby()
        version = single.primary.sql("SHOW server_version").split()[0]
        print(
            f"PostgreSQL {version}, a board of {MEMBERS:,}, and everything on {len(CORES)} cores."
        )
        three = Cluster(stack, replicated, 3)
        with ExitStack() as others:
            embedded = others.enter_context(node("--data-dir", single.folder / "embedded"))
            clusters = {
                "PostgreSQL: 1 node, no standby": Cluster(others, single, 1),
                "PostgreSQL: 3 nodes, 1 synchronous standby": three,
            }
            for server in embedded, *(cluster.leader() for cluster in clusters.values()):
                fill(server)
            three.settle()
            report_throughput(embedded, clusters, rounds)
        print("\nThe rest is with 3 nodes and 1 synchronous standby.")
        report_forwarding(three, rounds)
        report_lag(three)
        report_failover(three, rounds)


if __name__ == "__main__":
    main()
