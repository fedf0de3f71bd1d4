"""rung-bench, over both protocols."""

import json
import signal
import subprocess

import pytest
from harness import BIN, freeze, wait_until


def command(rung, protocol, flags):
    address = rung.address if protocol == "grpc" else f"127.0.0.1:{rung.port}"
    return [BIN / "rung-bench", "--server", address, "--protocol", protocol, *flags.split()]


def top(rung):
    return json.loads(rung.cli("top", "rung-bench", "--json").stdout)["entries"]


@pytest.mark.parametrize("protocol", ["grpc", "redis"])
def test_each_run_sets_new_scores_unless_it_is_given_a_seed(rung, protocol):
    def scores_after(flags):
        subprocess.run(command(rung, protocol, f"--work fill --members 5 {flags}"), check=True)
        return top(rung)

    assert scores_after("") != scores_after("")
    assert scores_after("--seed 1") == scores_after("--seed 1")


@pytest.mark.parametrize("protocol", ["grpc", "redis"])
def test_it_gives_up_on_a_server_that_stops_replying(rung, protocol):
    endless = command(rung, protocol, "--members 5 --rate 100 --timeout 2")
    with subprocess.Popen(endless, stderr=subprocess.PIPE, text=True) as load:
        wait_until(lambda: "m:0" in rung.cli("top", "rung-bench", check=False).stdout, "a score")
        freeze(rung.process)
        try:
            assert "stopped replying" in load.communicate(timeout=30)[1]
        finally:
            load.kill()
            rung.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [("--connections 8", "raise --in-flight"), ("--operations -1", "not in range")],
)
def test_options_that_would_mislead_are_refused(rung, flags, advice):
    done = subprocess.run(command(rung, "grpc", flags), capture_output=True, text=True)
    assert done.returncode != 0 and advice in done.stderr


def fill(rung, protocol, flags="--members 5"):
    arguments = command(rung, protocol, f"--work fill {flags}")
    return subprocess.run(arguments, capture_output=True, text=True)


def test_batches_of_writes_are_numbered_unless_that_is_turned_off(rung):
    def kept_after(flags):
        assert fill(rung, "grpc", f"--members 500 {flags}").returncode == 0
        status = json.loads(rung.cli("status", "--json").stdout)
        return int(status["memory_by_owner"].get("request_ids", 0))

    assert kept_after("--numbered false") + 1000 < kept_after("--in-flight 2")


@pytest.mark.parametrize("protocol", ["grpc", "redis"])
def test_mixed_work_changes_the_top_that_it_reads(rung, protocol):
    assert fill(rung, protocol, "--members 500").returncode == 0
    before = top(rung)
    flags = "--work mixed --top 100 --members 500 --operations 1000"
    subprocess.run(command(rung, protocol, flags), check=True)
    assert top(rung)[0]["score"] > before[0]["score"]


def test_it_can_make_single_calls_through_the_library(rung):
    flags = "--library --members 500 --operations 500 --in-flight 50 --connections 2"
    for work in ("fill", "update", "rank", "top"):
        subprocess.run(command(rung, "grpc", f"{flags} --work {work}"), check=True)
    assert len(rung.cli("export", "rung-bench").stdout.splitlines()) == 1 + 500


@pytest.mark.parametrize("protocol", ["grpc", "redis"])
def test_one_real_member_among_its_own_is_enough_to_refuse_a_key(rung, protocol):
    assert fill(rung, protocol, "--members 2500").returncode == 0
    rung.cli("add", "rung-bench", "mia", -1)
    before = rung.cli("export", "rung-bench").stdout
    done = fill(rung, protocol)
    assert done.returncode == 1 and "holds the member mia" in done.stderr
    assert rung.cli("export", "rung-bench").stdout == before
    assert fill(rung, protocol, "--members 5 --check-key false").returncode == 0


@pytest.mark.parametrize("protocol", ["grpc", "redis"])
@pytest.mark.parametrize(
    "steps",
    [
        ["add arena mia 1"],
        ["add arena mia 1", "hide arena mia"],
        ["board create arena --period daily", "add arena mia 1", "close-season arena"],
        ["board create arena --order ascending"],
    ],
    ids=["member", "hidden member", "past season", "no scores yet"],
)
def test_a_real_board_is_left_alone(rung, protocol, steps):
    for step in steps:
        rung.cli(*step.split())
    assert fill(rung, protocol, "--members 5 --key arena").returncode == 1
    assert "m:0" not in rung.cli("top", "arena").stdout
