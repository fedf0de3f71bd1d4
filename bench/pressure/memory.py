"""Peak resident memory when clients push past --max-memory in ways that are not plain writes.

Each case gets a fresh server, and returns what became of its requests.
"""

import time
from collections.abc import Callable

import grpc
import harness
import redis
from harness import Server
from rung.v1 import leaderboard_pb2 as pb
from rung.v1 import queue_pb2
from rung.v1.admin_pb2 import BackupRequest

from pressure.client import FULL, Client, print_header, print_row, read_one_each, scaled

MIB = 1 << 20


def fill_up(client: Client) -> None:
    client.repeat_until_full(schedule={"queue": "ballast", "payload": bytes(500)})


def nacks(server: Server, client: Client, scale: float) -> str:
    """Of as many tasks as fit."""
    batches = client.batches(scaled(580_000, scale), schedule={"queue": "jobs", "id": "{n}"})
    tasks = sum(result.HasField("schedule") for results in batches for result in results)
    pop, nacked = queue_pb2.PopDueRequest(queues=["jobs"], max_tasks=1000), 0
    while tokens := [delivery.token for delivery in client.queues.PopDue(pop).deliveries]:
        nack = queue_pb2.NackRequest(tokens=tokens, error="e" * 1024, delay={"seconds": 3600})
        nacked += client.queues.Nack(nack).outcomes[:].count(queue_pb2.ACK_OUTCOME_DONE)
    assert nacked == tasks
    return f"{tasks:,} nacks with a 1 KiB error"


def failed_runs(server: Server, client: Client, scale: float) -> str:
    runs, often = max(1, round(300 * scale)), {"interval": {"nanos": 1_000_000}}
    client.queues.Schedule(
        queue_pb2.ScheduleRequest(queue="cron", payload=bytes(MIB), repeat=often)
    )
    pop = queue_pb2.PopDueRequest(queues=["cron"], wait={"seconds": 10})
    for _ in range(runs):
        (delivery,) = client.queues.PopDue(pop).deliveries
        client.queues.Nack(queue_pb2.NackRequest(tokens=[delivery.token], give_up=True))
    return f"{runs} failed runs of a 1 MiB series"


def moves(server: Server, client: Client, scale: float) -> str:
    members = scaled(1_500_000, scale)
    client.repeat(members, set_add={"key": "all", "members": [b"{n}"]})
    move = {"source": "all", "destination": "one:{n}", "member": b"{n}"}
    batches = client.batches(members, set_move=move)
    refused = sum(results[-1].HasField("error") for results in batches) * 1000
    return f"{members:,} moves into new sets ({refused / members:.0%} refused)"


def dense_ranks(server: Server, client: Client, scale: float) -> str:
    members = scaled(4_000_000, scale)
    harness.load(server, "grpc", work="fill", key="large", members=members, batch=1000)
    dense = pb.Board(name="large", rank_style=pb.RANK_STYLE_DENSE)
    error = client.boards.UpdateBoard.future(pb.UpdateBoardRequest(board=dense)).exception()
    assert not error or error.code() == FULL, error
    return f"A board of {members:,} switches to dense ranks{' (refused)' if error else ''}"


def idle_boards(server: Server, client: Client, scale: float) -> str:
    boards, days = scaled(100_000, scale), 8
    daily = {"name": "daily:{n}", "seasons": {"calendar": {"time_zone": "UTC"}}}
    client.repeat(boards, create_board={"board": daily})
    seasons = set()
    for day in range(1, days + 1):
        (server.folder / "days").write_bytes(bytes(day))
        # No timer rings for this clock, so it is a read that rolls each board over.
        client.repeat(boards, get_board={"board": "daily:{n}"})
        seasons.add(client.boards.GetBoard(pb.GetBoardRequest(board="daily:000000000")).season.id)
    assert len(seasons) == days
    return f"{boards:,} empty daily boards over {days} days"


def whole_range(server: Server, client: Client, scale: float) -> str:
    members, outcome = scaled(4_000_000, scale), ""
    harness.load(server, "redis", work="fill", key="large", members=members, batch=1000)
    try:
        assert len(server.redis().zrange("large", 0, -1)) == members
    except redis.ResponseError as error:
        assert "memory" in str(error), error
        outcome = " (refused)"
    return f"`ZRANGE 0 -1` of {members:,}{outcome}"


def watchers(server: Server, client: Client, scale: float) -> str:
    """They read nothing while the server fills up and their board changes."""
    streams = client.watch_a_large_top(max(1, round(500 * scale)))
    for score in range(1, 9):
        client.change_the_watched_top(score)
        time.sleep(0.25)
    fill_up(client)
    ended = len(streams) - read_one_each(streams)
    return f"{len(streams)} slow watchers of a 1 MB top ({ended} ended)"


def time_zones(server: Server, client: Client, scale: float) -> str:
    names = scaled(1_000_000, scale)
    board = {"name": "daily", "seasons": {"calendar": {"time_zone": "Z" * 50 + "{n}"}}}
    for results in client.batches(names, create_board={"board": board}):
        assert results[-1].error.code == grpc.StatusCode.INVALID_ARGUMENT.value[0], results[-1]
    return f"{names:,} unknown time zones"


def slow_backups(server: Server, client: Client, scale: float) -> str:
    """rung-bench fails if an update is refused."""
    board = {"key": "large", "members": scaled(1_500_000, scale), "batch": 1000, "in_flight": 4}
    harness.load(server, "grpc", work="fill", **board)
    backups = [client.admin.Backup(BackupRequest()) for _ in range(4)]
    assert read_one_each(backups) == len(backups)
    updates = scaled(4_000_000, scale)
    harness.load(server, "grpc", work="update", operations=updates, **board)
    return f"{len(backups)} stalled backups during {updates:,} updates"


# With the --max-memory of each, in MiB.
CASES: dict[Callable[[Server, Client, float], str], int] = {
    nacks: 128,
    failed_runs: 64,
    moves: 64,
    dense_ranks: 256,
    idle_boards: 128,
    whole_range: 256,
    watchers: 128,
    time_zones: 64,
    slow_backups: 128,
}


def report_memory(scale: float) -> None:
    print_header("MiB", "`--max-memory`", "With its reserve", "Peak resident")
    for case, limit in CASES.items():
        preload = "later_clock" if case is idle_boards else None
        with harness.rung(
            durable=True, flags=[f"--max-memory={limit}MiB"], preload=preload
        ) as rung:
            label = case(rung, Client(rung.grpc_port), scale)
            # Limits of up to 256 MiB are the default on a machine with twice as much.
            print_row(label, limit, 2 * limit, rung.peak_resident_bytes() // MIB)
