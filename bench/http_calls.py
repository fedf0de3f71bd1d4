"""What one AddScore costs the server over HTTP, beside a gRPC call and Redis's single ZADD.

bench/run http [--members N] [--seconds N] [--repeats N]
"""

import argparse
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median

import harness
from harness import Server

from compare.servers import MILLION, fill

CONNECTIONS = 50


def load_over_http(server: Server, url: str, seconds: int, *script: object) -> dict[str, float]:
    """Runs wrk. `script` is the arguments of add_score.lua."""
    command: list[object] = ["taskset", "-c", harness.CLIENT_CORE, "wrk", "-t1", f"-c{CONNECTIONS}"]
    command += [f"-d{seconds}", "-s", Path(__file__).with_name("add_score.lua"), url, "--", *script]
    before = server.cpu_seconds()
    printed = subprocess.check_output(list(map(str, command)), text=True)
    cpu_seconds = server.cpu_seconds() - before
    requests, failed, duration = map(float, printed.splitlines()[-1].split())
    if failed:
        raise RuntimeError(f"some requests failed:\n{printed}")
    return {"cpu_us": cpu_seconds * 1e6 / requests, "per_second": requests / duration}


def main() -> None:
    parser = argparse.ArgumentParser("bench/run http", description=__doc__)
    parser.add_argument("--members", type=int, default=MILLION)
    parser.add_argument("--seconds", type=int, default=2, help="about how long each run is")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median")
    arguments = parser.parse_args()
    members, seconds = arguments.members, arguments.seconds

    address = f"127.0.0.1:{harness.free_port()}"
    calls = {"key": "board", "members": members, "batch": 1}
    calls |= {"in_flight": CONNECTIONS, "connections": CONNECTIONS}
    runs: dict[str, list[dict[str, float]]] = defaultdict(list)
    with (
        harness.rung(False, ["--http-listen", address]) as rung,
        harness.peer("redis-server", False) as redis,
    ):
        fill(rung, "grpc", "board", members)
        fill(redis, "redis", "board", members)
        zadd = f"{redis.name}, ZADD"
        for _ in range(arguments.repeats):
            runs[zadd].append(harness.load(redis, "redis", operations=60_000 * seconds, **calls))
            for label, form in ("HTTP, Protobuf", "proto"), ("HTTP, JSON", "json"):
                seed = sum(map(len, runs.values()))
                report = load_over_http(rung, f"http://{address}", seconds, form, members, seed)
                runs[label].append(report)
            runs["gRPC"].append(harness.load(rung, "grpc", operations=20_000 * seconds, **calls))
        if rung.redis().zcard("board") != members:
            raise RuntimeError("the requests did not go to the members that were there")

    cpu = {label: median(run["cpu_us"] for run in its) for label, its in runs.items()}
    print("| One AddScore a request | Server CPU, µs | To ZADD | To gRPC | A second |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for label, its in runs.items():
        rate = median(run["per_second"] for run in its)
        ratios = f"{cpu[label] / cpu[zadd]:.2f} | {cpu[label] / cpu['gRPC']:.2f}"
        print(f"| {label} | {cpu[label]:.1f} | {ratios} | {rate:,.0f} |")


main()
