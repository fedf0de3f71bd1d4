import argparse
from collections.abc import Callable
from pathlib import Path

from compare.memory import measure_memory
from compare.pauses import measure_pauses
from compare.speed import Speed
from compare.table import Table, draw

PARTS = ["batches", "durable", "redis-port", "algebra", "single-calls", "10m", "memory", "pauses"]


def main() -> None:
    parser = argparse.ArgumentParser("bench/run", description="Rung beside Redis and Valkey.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--repeats", type=int, default=5, help="runs behind each median")
    parser.add_argument("--chart", type=Path, default=Path("build/benchmarks.svg"))
    arguments = parser.parse_args()

    speed = Speed(arguments.repeats)
    tables = speed.tables()
    parts: dict[str, Callable[[], Table | None]] = {
        "batches": speed.batches,
        "durable": speed.durable,
        "redis-port": speed.redis_port,
        "algebra": speed.algebra,
        "single-calls": speed.single_calls,
        "10m": speed.ten_million,
        "memory": measure_memory,
        "pauses": lambda: measure_pauses(arguments.repeats),
    }
    for part in arguments.only:
        if table := parts[part]():
            tables.append(table)

    print("\n".join(table.markdown() for table in tables if table.rows))
    if speed.cpu.rows:
        draw(speed.cpu, arguments.chart)
        print(f"The chart is in {arguments.chart}")


main()
