import argparse
import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

import harness
from clients.programs import PROGRAMS, Kind, Result, Running, running

from compare.servers import MILLION, fill, native
from compare.table import number

CALLS = ["AddScore", "Rank", "TopN"]
HEADER = [
    *("Call", "Callers", "Rung, calls/s", "Redis, calls/s", "Ratio"),
    *("Rung, server µs", "Redis, server µs", "Ratio", "Stub, calls/s", "Redis's best client"),
]


def measure(
    programs: list[Running], call: str, callers: int, options: argparse.Namespace
) -> list[Result]:
    """The medians of interleaved runs, so that a slow spell of the machine falls on everyone."""
    rounds = [
        [program.measure(call, callers, options.seconds) for program in programs]
        for _ in range(options.repeats)
    ]
    return [
        Result(median(run.per_second for run in runs), median(run.server_cpu_us for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def row(programs: list[Running], call: str, callers: int, options: argparse.Namespace) -> list[str]:
    programs = [each for each in programs if callers == 1 or each.program.kind != "stub"]
    results = measure(programs, call, callers, options)
    fastest: dict[Kind, tuple[Result, str]] = {}
    for result, each in sorted(zip(results, programs, strict=True), key=lambda p: p[0].per_second):
        fastest[each.program.kind] = result, each.program.name

    (rung, _), (redis, redis_client) = fastest["library"], fastest["peer"]
    return [
        *(f"`{call}`", str(callers)),
        *(number(rung.per_second), number(redis.per_second)),
        f"{rung.per_second / redis.per_second:.2f}×",
        *(number(rung.server_cpu_us), number(redis.server_cpu_us)),
        f"{redis.server_cpu_us / rung.server_cpu_us:.2f}×",
        number(fastest["stub"][0].per_second) if "stub" in fastest else "",
        redis_client,
    ]


def table(programs: list[Running], options: argparse.Namespace) -> Iterator[list[str]]:
    yield HEADER
    yield ["---", *["---:"] * (len(HEADER) - 2), "---"]
    for call in options.calls:
        for program in programs:  # Connects, and gives the JIT compiler its time.
            program.measure(call, 10, options.seconds)
        for callers in options.callers:
            yield row(programs, call, callers, options)


def compare(mode: str, options: argparse.Namespace) -> None:
    durable = mode == "durable"
    with harness.rung(durable) as rung, harness.peer("redis-server", durable) as redis:
        for server in rung, redis:
            fill(server, native(server), "board", options.members)
        for language, programs in itertools.groupby(PROGRAMS, lambda program: program.language):
            if language not in options.languages:
                continue
            with ExitStack() as stack:
                started = [
                    stack.enter_context(
                        running(program, redis if program.kind == "peer" else rung, options.members)
                    )
                    for program in programs
                ]
                print(f"\n{language}, {mode}, against {redis.name}:\n")
                for cells in table(started, options):
                    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    languages = list(dict.fromkeys(program.language for program in PROGRAMS))
    modes = ["in-memory", "durable"]
    parser = argparse.ArgumentParser(
        "bench/run clients", description="Single awaited calls, on Rung's libraries and Redis's."
    )
    parser.add_argument("--languages", nargs="+", choices=languages, default=languages)
    parser.add_argument("--modes", nargs="+", choices=modes, default=modes)
    parser.add_argument("--calls", nargs="+", choices=CALLS, default=CALLS)
    parser.add_argument("--callers", nargs="+", type=int, default=[1, 10, 100])
    parser.add_argument("--members", type=int, default=MILLION)
    parser.add_argument("--seconds", type=float, default=0.4, help="the length of one run")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median")
    options = parser.parse_args()
    for mode in options.modes:
        compare(mode, options)


main()
