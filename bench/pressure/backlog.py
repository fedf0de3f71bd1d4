"""How soon a server on a slow disk catches up after one sync has stalled under a steady load."""

import time

import harness
from harness import Server
from rung.v1.leaderboard_pb2 import SCORE_MODE_INCREMENT, AddScoreRequest

from pressure.bystanders import background_load, reader
from pressure.client import Client, print_header, print_row, scaled

BATCHES_PER_SECOND = 1000
STALL_SECONDS = 1  # As in slow_disk.cc.
PATIENCE_SECONDS = 10
# A write that meets no backlog waits for two syncs at most: the one under way, and its own.
PROMPT_SECONDS = 0.05


def seconds_to_catch_up(server: Server) -> float:
    """From the end of a stall until a write is sent that is answered promptly; or infinity."""
    boards = Client(server.grpc_port).boards
    write = AddScoreRequest(board="arena", member="mia", score=1, mode=SCORE_MODE_INCREMENT)
    boards.AddScore(write)
    trigger = server.folder / "stall"
    trigger.touch()
    harness.wait_until(lambda: not trigger.exists(), "a sync to stall", 10)
    stall_end = time.monotonic() + STALL_SECONDS
    while (sent := time.monotonic()) < stall_end + PATIENCE_SECONDS:
        boards.AddScore(write)
        if time.monotonic() - sent < PROMPT_SECONDS:
            return sent - stall_end
    return float("inf")


def report_backlog(scale: float) -> None:
    board = {"key": "arena", "members": scaled(1_000_000, scale)}
    # Enough in flight that the backlog is in the server, where a new write meets it.
    load = {"batch": 100, "rate": BATCHES_PER_SECOND, "in_flight": 2 * BATCHES_PER_SECOND}
    print_header("Stall", "Backlog gone after, s", "Worst write, ms", "Worst other read, ms")
    with harness.rung(durable=True, preload="slow_disk") as server:
        harness.load(server, "grpc", work="fill", batch=1000, in_flight=16, **board)
        for run in 1, 2, 3:
            with background_load(server, **board, **load) as write:
                time.sleep(1)
                with reader(server) as read:
                    seconds = seconds_to_catch_up(server)
                    time.sleep(1)
            print_row(run, f"{seconds:.2f}", f"{write.ms:,.0f}", f"{read.ms:.1f}")
