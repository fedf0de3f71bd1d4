"""Measures what the history costs in writes and restarts, and what restoring one board costs.

Each figure is a ratio within this run. The store holds one board and one large sorted set.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import harness
from harness import Server

BOARD = "board"
NO_HISTORY = ["--history", "0"]


def cli(rung: Server, *arguments: str) -> None:
    command = [str(harness.BIN / "rung"), "--server", f"127.0.0.1:{rung.grpc_port}", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def writes_per_second(flags: list[str], members: int, operations: int) -> float:
    with harness.rung(durable=True, flags=flags) as rung:
        options = {"key": BOARD, "members": members, "batch": 1000, "in_flight": 8}
        harness.load(rung, "grpc", work="fill", operations=members, **options)
        start = time.monotonic()
        harness.load(rung, "grpc", operations=operations, **options)
        return operations / (time.monotonic() - start)


@contextmanager
def serving(data: Path, flags: list[str]) -> Iterator[tuple[Server, float]]:
    """Yields the server, and the seconds that it took to start."""
    start = time.monotonic()
    with harness.rung(durable=True, flags=["--data-dir", str(data), *flags]) as rung:
        yield rung, time.monotonic() - start


def fill(data: Path, members: int, board_members: int) -> None:
    with serving(data, []) as (rung, _):
        harness.load(
            rung, "redis", work="fill", key="rest", members=members - board_members, batch=1000
        )
        harness.load(rung, "grpc", work="fill", key=BOARD, members=board_members, batch=1000)
        cli(rung, "checkpoint")


def time_restart(data: Path, flags: list[str]) -> float:
    with serving(data, flags) as (_, seconds):
        return seconds


def delete_board(data: Path) -> str:
    """Returns a moment before that. The checkpoint keeps later starts from loading the board."""
    with serving(data, []) as (rung, _):
        seconds, microseconds = divmod(time.time_ns() // 1000, 10**6)
        cli(rung, "delete", BOARD)
        cli(rung, "checkpoint")
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{microseconds:06}Z", time.gmtime(seconds))


def restore_board(data: Path, moment: str, members: int) -> tuple[float, int, float]:
    """Returns the seconds, the peak rise in resident bytes, and the board's own bytes."""
    with serving(data, []) as (rung, _):
        Path(f"/proc/{rung.process.pid}/clear_refs").write_text("5")  # Resets the peak.
        resident, start = rung.resident_bytes(), time.monotonic()
        cli(rung, "restore", BOARD, "--at", moment)
        seconds, rise = time.monotonic() - start, rung.peak_resident_bytes() - resident
        if rung.redis().zcard(BOARD) != members:
            raise RuntimeError("the board came back incomplete")
        return seconds, rise, rung.redis().memory_usage(BOARD)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=10_000_000)
    parser.add_argument("--board-members", type=int, default=1_000_000)
    parser.add_argument("--operations", type=int, default=3_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rounds = range(options.rounds)

    sizes = options.board_members, options.operations
    rates = [[writes_per_second([], *sizes), writes_per_second(NO_HISTORY, *sizes)] for _ in rounds]
    with tempfile.TemporaryDirectory(dir=harness.BUILD) as scratch:
        kept, trimmed = Path(scratch, "kept"), Path(scratch, "trimmed")
        fill(kept, options.members, options.board_members)
        shutil.copytree(kept, trimmed)
        with serving(trimmed, NO_HISTORY) as (rung, _):
            cli(rung, "checkpoint", "--drop-history")
        restarts = [[time_restart(kept, []), time_restart(trimmed, NO_HISTORY)] for _ in rounds]
        moment = delete_board(kept)
        seconds, rise, size = restore_board(kept, moment, options.board_members)

    rate, bare_rate = (median(pair[side] for pair in rates) for side in (0, 1))
    restart, bare_restart = (median(pair[side] for pair in restarts) for side in (0, 1))
    board, store = f"{options.board_members:,}", f"{options.members:,}"
    rows = [
        ("Durable scores a second", rate, "without history", bare_rate, ",.0f"),
        (
            f"Seconds to restart with {store} members",
            restart,
            "without history",
            bare_restart,
            ".2f",
        ),
        (f"Seconds to restore a board of {board}", seconds, "a restart", restart, ".2f"),
        ("Peak MiB that the restore adds", rise / 2**20, "the board", size / 2**20, ".1f"),
    ]
    print("| | With history | Against | Ratio |\n| --- | ---: | --- | ---: |")
    for label, value, other, base, form in rows:
        print(f"| {label} | {value:{form}} | {other}, {base:{form}} | {value / base:.2f} |")


if __name__ == "__main__":
    main()
