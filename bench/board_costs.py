"""The server's CPU for a score with each of a board's options, beside a plain board's.

Part of `bench/run boards`. Requests are encoded beforehand and replies stay bytes.
"""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import grpc
from harness import Server
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.batch_pb2 import ExecuteRequest, ExecuteResponse
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub

BATCH = 500
CLAN_SIZE = 30
LEAGUE: dict[str, Any] = {"seasons": {}, "league": {"tiers": [{"promote": 7, "demote": 5}] * 10}}
ROLLING: dict[str, Any] = {"seasons": {"rolling": 7}}
OPTIONS: dict[str, dict[str, Any]] = {
    "plain": {},
    "league": LEAGUE,
    "teams": {"teams": True},
    "window": ROLLING,
}


def create(boards: Any, name: str, **settings: Any) -> None:
    board = {"name": name, "mode": pb.SCORE_MODE_INCREMENT, **settings}
    boards.CreateBoard(pb.CreateBoardRequest(board=board))


def close(boards: Any, board: str) -> None:
    """Returns once the season is closed, which for a league is once it is settled."""
    boards.CloseSeason(pb.CloseSeasonRequest(board=board))
    previous = pb.TopNRequest(board=board, season="previous", n=1)
    while boards.TopN(previous).season.state != pb.SEASON_STATE_CLOSED:
        time.sleep(0.01)


def batches(players: Sequence[int], operation: Callable[[int], dict[str, Any]]) -> list[bytes]:
    groups = (players[first : first + BATCH] for first in range(0, len(players), BATCH))
    return [
        ExecuteRequest(operations=map(operation, group)).SerializeToString() for group in groups
    ]


def scores(board: str, players: Sequence[int]) -> list[bytes]:
    def score(player: int) -> dict[str, Any]:
        team = f"clan:{player // CLAN_SIZE}" if board == "teams" else ""
        entry = {"member": f"player:{player:07}", "score": random.randrange(10**6), "team": team}
        return {"add_score": {"board": board, **entry}}

    return batches(players, score)


def report_costs(server: Server, runs: int, members: int) -> None:
    channel = grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}")
    boards = LeaderboardServiceStub(channel)
    execute = channel.unary_unary("/rung.v1.BatchService/Execute")

    def cpu_seconds(requests: list[bytes]) -> float:
        before = server.cpu_seconds()
        for request in requests:
            reply = execute(request)
        assert not any(r.HasField("error") for r in ExecuteResponse.FromString(reply).results)
        return server.cpu_seconds() - before

    def read_cohort(player: int) -> dict[str, Any]:
        return {"get_cohort": {"board": "league", "member": f"player:{player:07}"}}

    picks = random.choices(range(members), k=members // 4)
    work = {}
    first_costs = {}
    for board, settings in OPTIONS.items():
        create(boards, board, **settings)
        fill = scores(board, range(members))
        if "seasons" in settings:  # So that members have tiers, or an earlier score.
            cpu_seconds(fill)
            close(boards, board)
        first_costs[board] = cpu_seconds(fill) * 1e6 / members
        work[f"AddScore, {board}"] = scores(board, picks), len(picks)
    readers = picks[: len(picks) // 10]
    work["GetCohort of 30"] = batches(readers, read_cohort), len(readers)

    # The kinds take turns, so that a slow minute of the machine falls on them all.
    rounds = [
        [cpu_seconds(sent) * 1e6 / count for sent, count in work.values()] for _ in range(runs)
    ]
    costs = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print(f"\n| With {members:,} members | Server CPU, µs | To a plain score |\n|---|---|---|")
    for name, cost in zip(work, costs, strict=True):
        print(f"| {name} | {cost:.2f} | {cost / costs[0]:.2f} |")
    for board, cost in first_costs.items():
        print(f"| A member's first, {board} | {cost:.2f} | {cost / first_costs['plain']:.2f} |")
