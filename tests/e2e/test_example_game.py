"""The example game and its payout worker, run as their docstrings say."""

import os
import subprocess
import sys

import pytest
from cli_helpers import running, scores
from harness import ROOT, STUBS
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.key_pb2 import KeyServiceDescribeRequest

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(STUBS)}


def example(server, name, *options):
    return [sys.executable, ROOT / "examples" / name, "--server", server.address, *options]


def run_example(*arguments):
    command = example(*arguments)
    return subprocess.check_output(command, env=ENVIRONMENT, text=True, timeout=60).splitlines()


def test_each_season_is_played_closed_and_paid(server):
    assert run_example(server, "game.py") == [
        "Season 1",
        "  1. mia 90",
        "  2. ana 70",
        "  3. zoe 70",
        "  4. kai 35",
        "  5. leo 20",
        "Kai and friends",
        "  1. zoe 70",
        "  2. kai 35",
        "  3. leo 20",
        "Season 1 is closed",
    ]
    server.restart()
    assert run_example(server, "payout.py", "--once")[0] == "Season 1: paid mia 500 coins"
    assert scores(server, "coins") == [("mia", 500), ("ana", 250), ("zoe", 100)]

    run_example(server, "game.py")
    assert run_example(server, "payout.py", "--once")[0] == "Season 2: paid mia 500 coins"
    assert scores(server, "coins") == [("mia", 1000), ("ana", 500), ("zoe", 200)]
    assert server.keys.Describe(KeyServiceDescribeRequest(key="league-payouts")).size == 0


@pytest.mark.parametrize(("remade", "cause"), [(False, "no board"), (True, "no such season")])
def test_a_season_whose_board_was_deleted_is_neither_paid_nor_acked(server, remade, cause):
    run_example(server, "game.py")
    board = server.boards.GetBoard(pb.GetBoardRequest(board="league")).board
    server.boards.DeleteBoard(pb.DeleteBoardRequest(board="league"))
    if remade:
        server.boards.CreateBoard(pb.CreateBoardRequest(board=board))
        server.cli("add", "league", "newcomer", 1)

    command = example(server, "payout.py", "--once")
    with running(command, env=ENVIRONMENT, text=True, stderr=subprocess.PIPE) as worker:
        assert cause in next(line for line in worker.stderr if "NOT_FOUND" in line)
    assert scores(server, "coins") == []
    assert server.keys.Describe(KeyServiceDescribeRequest(key="league-payouts")).size == 1
