"""What the heavy leaderboard calls cost everyone else, beside the same load without them.

bench/run boards [--durable] [--runs N] [--scale FRACTION] [--only PART]
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from typing import Any

import grpc
from board_costs import LEAGUE, ROLLING, close, create, report_costs
from harness import CLIENT_CORE, Server, load, load_command, rung, wait_until
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub

MEMBERS = 1_000_000
LEAGUE_MEMBERS = 3_000_000
BOARDS = 1_000_000
WATCHERS = 1_000
CONNECTIONS = 10
UPDATES = 2_000_000


def latency_during(server: Server, action: Callable[[], object]) -> tuple[float, float, float]:
    """The action's time, and the p99 and worst of 2,000 Rank calls a second around it, in ms."""
    options = {"key": "bystander", "members": 1000, "batch": 1, "in_flight": 100, "rate": 2000}
    command = load_command(server, "grpc", work="rank", operations=10**9, **options)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as bystander:
        time.sleep(0.3)
        start = time.monotonic()
        action()
        took = time.monotonic() - start
        time.sleep(0.7)  # Memory is freed after the reply.
        bystander.send_signal(signal.SIGINT)
        report = json.loads(bystander.communicate()[0])
    return took * 1e3, report["p99_us"] / 1e3, report["max_us"] / 1e3


def stalls(server: Server, boards: Any, scale: float) -> dict[str, tuple[float, float, float]]:
    """Each close also deletes the season before it, which is as large."""
    members, players, levels = (int(size * scale) for size in (MEMBERS, LEAGUE_MEMBERS, BOARDS))

    def erase() -> None:
        assert boards.EraseMember(pb.EraseMemberRequest(member="mia")).boards == levels

    def ban() -> None:
        assert boards.BanMember(pb.BanMemberRequest(member="mia")).changed

    for board, size in {"season": members, "window": members, "league": players}.items():
        load(server, "grpc", key=board, work="fill", members=size, operations=size)
    add_to_every_level(boards, "mia", levels)
    actions: dict[str, Callable[[], object]] = {
        "Nothing": lambda: None,
        f"Close a season of {members:,}": lambda: close(boards, "season"),
        f"Close and settle a league of {players:,}": lambda: close(boards, "league"),
        f"Turn a window of {members:,}": lambda: close(boards, "window"),
        f"Ban over {levels:,} boards": ban,
        f"Erase from {levels:,} boards": erase,
    }
    results = {name: latency_during(server, action) for name, action in actions.items()}
    boards.UnbanMember(pb.UnbanMemberRequest(member="mia"))
    server.redis().delete("payouts")
    return results


def add_to_every_level(boards: Any, member: str, levels: int) -> None:
    for first in range(0, levels, 1000):
        names = (f"level:{number}" for number in range(first, min(first + 1000, levels)))
        scores = [pb.AddScoreRequest(board=name, member=member) for name in names]
        boards.AddScores(pb.AddScoresRequest(scores=scores))


def report_stalls(server: Server, runs: int, scale: float) -> None:
    boards = LeaderboardServiceStub(grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}"))
    seasons = {"keep": 1, "close_queue": "payouts"}
    create(boards, "season", seasons=seasons)
    create(boards, "league", **{**LEAGUE, "seasons": seasons})
    create(boards, "window", **{**ROLLING, "seasons": {"keep": 1, "rolling": 2}})
    for board in "season", "window":
        size = int(MEMBERS * scale)
        load(server, "grpc", key=board, work="fill", members=size, operations=size)
        boards.CloseSeason(pb.CloseSeasonRequest(board=board))
    load(server, "grpc", key="bystander", work="fill", members=1000, operations=1000)
    add_to_every_level(boards, "zoe", int(BOARDS * scale))

    results = [stalls(server, boards, scale) for _ in range(runs)]
    print("| Meanwhile | Takes | Others' p99 | Others' worst | In any run |\n|---|---|---|---|---|")
    for name in results[0]:
        took, p99, worst = zip(*(result[name] for result in results), strict=True)
        figures = *map(statistics.median, (took, p99, worst)), max(worst)
        print(f"| {name} |", *(f"{figure:.1f} ms |" for figure in figures))


def watch(port: int, messages: Any) -> None:
    """Runs all the watchers and counts what they get, until its process is killed."""
    request = pb.WatchTopNRequest(board="arena").SerializeToString()

    async def watcher(channel: Any) -> None:
        # Replies stay bytes: parsing them in Python would starve the writers, who share this core.
        async for _ in channel.unary_stream("/rung.v1.LeaderboardService/WatchTopN")(request):
            messages.value += 1

    async def all_watchers() -> None:
        channels = [
            grpc.aio.insecure_channel(f"127.0.0.1:{port}", [("grpc.use_local_subchannel_pool", 1)])
            for _ in range(CONNECTIONS)
        ]
        await asyncio.gather(*(watcher(channels[i % CONNECTIONS]) for i in range(WATCHERS)))

    asyncio.run(all_watchers())


def scores_per_second(server: Server) -> float:
    options = {"key": "arena", "operations": UPDATES, "in_flight": 8}
    return load(server, "grpc", work="update", **options)["per_second"]


def while_watched(server: Server) -> tuple[float, float]:
    """The scores that writers get in each second, and the messages that a watcher does."""
    context = multiprocessing.get_context("spawn")
    messages = context.RawValue("q")
    watchers = context.Process(target=watch, args=(server.grpc_port, messages), daemon=True)
    watchers.start()
    wait_until(lambda: messages.value >= WATCHERS, "each watcher's first message", 30)
    scores = scores_per_second(server)
    watchers.kill()
    watchers.join()
    return scores, (messages.value - WATCHERS) / WATCHERS / (UPDATES / scores)


def report_watchers(server: Server, runs: int) -> None:
    load(server, "grpc", key="arena", work="fill", operations=MEMBERS)
    results = [(scores_per_second(server), *while_watched(server)) for _ in range(runs)]
    alone, watched, messages = zip(*results, strict=True)
    loss = statistics.median(1 - w / a for a, w in zip(alone, watched, strict=True))
    print(
        f"\nScores a second: {statistics.median(alone):,.0f} unwatched, "
        f"{statistics.median(watched):,.0f} with {WATCHERS:,} watchers, who each got "
        f"{statistics.median(messages):.1f} messages a second. They cost the writers {loss:.0%}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--durable", action="store_true", help="in place of --in-memory")
    parser.add_argument("--runs", type=int, default=5, help="to take the median of")
    parser.add_argument("--scale", type=float, default=1, help="of the data in stalls and costs")
    parser.add_argument("--only", choices=["stalls", "costs", "watchers"])
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {int(CLIENT_CORE)})
    parts: dict[str, Callable[[Server], None]] = {
        "stalls": lambda server: report_stalls(server, arguments.runs, arguments.scale),
        "costs": lambda server: report_costs(
            server, arguments.runs, int(MEMBERS * arguments.scale)
        ),
        "watchers": lambda server: report_watchers(server, arguments.runs),
    }
    for name, report in parts.items():
        if arguments.only in (None, name):
            with rung(arguments.durable) as server:
                report(server)


if __name__ == "__main__":
    main()
