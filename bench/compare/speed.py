"""Server CPU for each operation, and the rates and latencies that go with it."""

import random
import subprocess
import time
from collections.abc import Iterator

import harness
from harness import Server

from compare.agreement import check_agreement, check_sorted_sets
from compare.servers import MILLION, all_servers, fill, member, native
from compare.table import Table

NAMES = {"update": "AddScore / ZADD", "rank": "Rank / ZREVRANK", "top": "TopN / ZREVRANGE of 10"}
# The Redis protocol takes a connection for each call in flight, so gRPC is given as many.
SINGLE_CALLS = {"batch": 1, "in_flight": 50, "connections": 50}
REDIS_COMMANDS = {
    "ZADD": ["ZADD", "zset", "__rand_int__", "m:__rand_int__"],
    "ZREVRANK": ["ZREVRANK", "zset", "m:__rand_int__"],
}


class Speed:
    def __init__(self, repeats: int) -> None:
        self.repeats = repeats
        self.seed = 1
        self.cpu = Table("Server CPU for one operation, µs", "times")
        self.rate = Table("Operations a second", None)
        self.unary = Table("Server CPU for one gRPC call, µs", "share")
        self.latency = Table("Latency of one AddScore / ZADD at 5,000 a second, µs", None)

    def tables(self) -> list[Table]:
        return [self.cpu, self.rate, self.unary, self.latency]

    def turns(self, servers: list[Server]) -> Iterator[Server]:
        """Interleaves the runs, so that a slow spell of the machine falls on everyone."""
        for _ in range(self.repeats):
            # A repeated seed would set the scores that are there already, which costs less.
            self.seed += 1
            yield from servers

    def load(self, server: Server, **options: object) -> dict[str, float]:
        return harness.load(server, native(server), seed=self.seed, **options)

    def record(self, label: str, server: Server, report: dict[str, float]) -> None:
        self.cpu.add(label, server.name, report["cpu_us"])
        self.rate.add(label, server.name, report["per_second"])

    def measure(self, servers: list[Server], label: str, **options: object) -> None:
        for server in self.turns(servers):
            self.record(label, server, self.load(server, **options))

    def measure_latency(self, servers: list[Server], mode: str) -> None:
        for server in self.turns(servers):
            paced = {"rate": 5000, "operations": 25_000, "spin": True}
            report = self.load(server, key="board", **SINGLE_CALLS, **paced)
            for name, figure in {"p50": "p50_us", "p99": "p99_us", "p99.9": "p999_us"}.items():
                self.latency.add(f"{mode}, {name}", server.name, report[figure])

    def batches(self) -> None:
        with all_servers() as servers:
            fill_all(servers, "board", MILLION)
            fill_all(servers, "tied", MILLION, scores="tied")
            batches: dict[str, object] = {"operations": 300_000, "in_flight": 4}
            for work, name in NAMES.items():
                self.measure(servers, f"{name}, batches of 100", key="board", work=work, **batches)
            hundred = batches | {"top": 100, "operations": 50_000}
            for label, options in {
                f"{NAMES['top']}, one in ten a score": batches | {"work": "mixed"},
                "TopN / ZREVRANGE of 100": hundred | {"work": "top"},
                "TopN / ZREVRANGE of 100, one in ten a score": hundred | {"work": "mixed"},
            }.items():
                self.measure(servers, label, key="board", **options)
            for work in ("update", "rank"):
                name = NAMES[work]
                self.measure(
                    servers, f"{name}, skewed", key="board", work=work, access="skewed", **batches
                )
                self.measure(
                    servers, f"{name}, 99% tied", key="tied", work=work, scores="tied", **batches
                )
            for key in ("board", "tied"):
                check_agreement(servers, key, MILLION, raced=True)

    def single_calls(self) -> None:
        port = harness.free_port()
        command = [harness.BIN / "empty_server", f"127.0.0.1:{port}"]
        calls: dict[str, object] = {**SINGLE_CALLS, "operations": 30_000, "key": "board"}
        with all_servers() as servers, harness.started("", command, grpc_port=port) as empty:
            fill_all(servers, "board", MILLION)
            for work, name in NAMES.items():
                self.measure(servers, f"{name}, one a call", work=work, **calls)
                if work == "update":  # From here on, Rung gets more requests than its peers.
                    check_agreement(servers, "board", MILLION, raced=True)
                for count, how in (1, "one connection"), (50, "50 connections"):
                    label, spread = f"{name.split()[0]}, {how}", calls | {"connections": count}
                    for rung in self.turns(servers[:1]):
                        ours = self.load(rung, work=work, **spread)
                        bare = self.load(empty, check=False, **spread)
                        self.unary.add(label, "Rung", ours["cpu_us"])
                        self.unary.add(label, "An empty call", bare["cpu_us"])
            self.measure_latency(servers, "In memory")

    def durable(self) -> None:
        with all_servers(durable=True) as servers:
            fill_all(servers, "board", MILLION)
            eight = {"connections": 8, "in_flight": 8, "operations": MILLION}
            self.measure(servers, f"{NAMES['update']}, batches, durable", key="board", **eight)
            check_agreement(servers, "board", MILLION, raced=True)
            self.measure_latency(servers, "Durable")

    def ten_million(self) -> None:
        with all_servers() as servers:
            fill_all(servers, "board", 10 * MILLION)
            large = {"key": "board", "members": 10 * MILLION, "operations": 200_000, "in_flight": 4}
            for work in ("update", "rank"):
                self.measure(servers, f"{NAMES[work]}, 10M members", work=work, **large)
            check_agreement(servers, "board", 10 * MILLION, raced=True)

    def redis_port(self) -> None:
        with all_servers() as servers:
            for server in servers:
                fill(server, "redis", "zset", MILLION)
            check_sorted_sets(servers, "zset", MILLION)
            for name, command in REDIS_COMMANDS.items():
                for depth, count, how in (
                    (100, 300_000, "pipelines of 100"),
                    (1, 40_000, "one a trip"),
                ):
                    for server in self.turns(servers):
                        report = redis_benchmark(server, command, depth, count)
                        self.record(f"Redis port: {name}, {how}", server, report)
            for server in servers:
                assert server.redis().zcard("zset") == MILLION
                # The fill gave one score in a thousand this low, and redis-benchmark no others.
                assert server.redis().zcount("zset", 0, MILLION) > MILLION / 4

    def algebra(self) -> None:
        with all_servers() as servers:
            for server in servers:
                fill_range(server, "a", first=0)
                fill_range(server, "b", first=MILLION // 2)
            for command, size in {"ZINTERSTORE": 500_000, "ZUNIONSTORE": 1_500_000}.items():
                for server in self.turns(servers):
                    server.redis().delete("out")
                    time.sleep(0.5)  # Rung frees it on another thread.
                    before = server.cpu_seconds()
                    assert server.redis().execute_command(command, "out", 2, "a", "b") == size
                    cpu = server.cpu_seconds() - before
                    label = f"{command} of two 1M sets, half shared, a member read"
                    self.cpu.add(label, server.name, cpu / 2)
                check_sorted_sets(servers, "out", 1_500_000)


def fill_all(servers: list[Server], key: str, members: int, **options: object) -> None:
    for server in servers:
        fill(server, native(server), key, members, **options)
    check_agreement(servers, key, members, raced=False)


def fill_range(server: Server, key: str, first: int) -> None:
    """A sorted set of the million members from `first` on."""
    client, scores = server.redis(), random.Random(first)
    for start in range(first, first + MILLION, 1000):
        client.zadd(key, {member(n): scores.randrange(10**9) for n in range(start, start + 1000)})


def redis_benchmark(server: Server, command: list[str], depth: int, count: int) -> dict[str, float]:
    """Reports as harness.load does."""
    flags = map(str, ["-p", server.redis_port, "-P", depth, "-n", count, "-r", MILLION, "-q"])
    before, start = server.cpu_seconds(), time.perf_counter()
    client = ["taskset", "-c", harness.CLIENT_CORE, "redis-benchmark", *flags, *command]
    subprocess.run(client, check=True, capture_output=True)
    cpu, seconds = server.cpu_seconds() - before, time.perf_counter() - start
    return {"cpu_us": cpu * 1e6 / count, "per_second": count / seconds}
