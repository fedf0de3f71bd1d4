"""The example game and its payout worker, run as their docstrings say."""

import os
import subprocess
import sys

from cli_helpers import scores
from harness import ROOT, STUBS
from rung.v1.key_pb2 import KeyServiceDescribeRequest


def run_example(server, name, *options):
    command = [sys.executable, ROOT / "examples" / name, "--server", server.address, *options]
    environment = {**os.environ, "PYTHONPATH": str(STUBS)}
    return subprocess.check_output(command, env=environment, text=True, timeout=60).splitlines()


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
    assert server.keys.Describe(KeyServiceDescribeRequest(key="arena-payouts")).size == 0
