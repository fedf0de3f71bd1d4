"""The example game and its payout worker, run as their docstrings say."""

import os
import subprocess
import sys

from cli_helpers import running, scores
from harness import ROOT, STUBS, wait_until
from rung.v1.key_pb2 import KeyServiceDescribeRequest

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(STUBS)}


def example(server, name, *options):
    return [sys.executable, ROOT / "examples" / name, "--server", server.address, *options]


def run_example(*arguments):
    command = example(*arguments)
    return subprocess.check_output(command, env=ENVIRONMENT, text=True, timeout=60).splitlines()


def test_each_week_is_played_closed_and_paid(server):
    assert run_example(server, "game.py") == [
        "kai's cohort in bronze",
        "  1. mia 90 (promote)",
        "  2. ana 70 (promote)",
        "  3. zoe 70",
        "  4. kai 35",
        "  5. leo 20",
        "Clans",
        "  1. foxes 160",
        "  2. owls 125",
        "Next week: mia in silver, kai in bronze, zoe in bronze, ana in silver, leo in bronze",
    ]
    server.restart()
    assert run_example(server, "payout.py", "--once")[0] == "Cohort 1: paid mia 500 coins"
    assert scores(server, "coins") == [("mia", 500), ("ana", 250), ("zoe", 100)]

    assert "mia in gold" in run_example(server, "game.py")[-1]
    # A task holds its cohort's standings, so it is paid even once the board is gone.
    server.cli("board", "delete", "league")
    with running(example(server, "payout.py"), env=ENVIRONMENT, stdout=subprocess.DEVNULL):
        payouts = KeyServiceDescribeRequest(key="league-payouts")
        wait_until(lambda: server.keys.Describe(payouts).size == 0, "both cohorts to be paid")
    paid = {"mia": 1500, "ana": 750, "zoe": 600, "kai": 250, "leo": 100}
    assert dict(scores(server, "coins")) == paid
