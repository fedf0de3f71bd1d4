"""The queue commands of rung."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
from harness import wait_until
from queue_helpers import (
    await_waiters,
    configure,
    counts,
    get_task,
    pop,
    schedule,
    schedule_many,
    span,
)
from rung.v1 import queue_pb2 as pb

# Announces itself with a file, then runs until the file "go" exists.
GATED = ["sh", "-c", 'echo $$ >> "$RUNG_TASK_ID.pid"; until [ -e go ]; do sleep 0.02; done']


@contextmanager
def working(server, folder, *arguments):
    with subprocess.Popen(server.cli_command("work", "q", *arguments), cwd=folder) as worker:
        try:
            yield worker
        finally:
            (folder / "go").touch()
            worker.kill()


def await_start(folder, *ids):
    wait_until(lambda: all((folder / f"{id}.pid").exists() for id in ids), "the commands to start")


def test_work_prints_a_scheduled_task_and_acks_it(server):
    server.cli("schedule", "q", "hello \x1b[31m", "--id", "a", "--in", "50ms")
    assert server.cli("work", "q", "--count", 1).stdout == "a  hello \\x1b[31m\n"
    assert "No queues" in server.cli("queues").stderr


def test_a_command_gets_the_payload_on_standard_input_and_no_shell(server, tmp_path):
    payload = (b"$(touch hacked); \x00\xff" * 2**20)[: 2**20]
    server.cli("schedule", "q", "-", "--id", "a b", input=payload, text=False)
    assert server.cli("task", "q", "a b", "--payload", text=False).stdout == payload
    script = 'cat; echo "|$RUNG_TASK_QUEUE|$RUNG_TASK_ID|$RUNG_TASK_ATTEMPT|$0|$1"'
    command = ["sh", "-c", script, "--json", "[$HOME,*]"]
    done = server.cli("work", "q", "--count", 1, "--", *command, text=False, cwd=tmp_path)
    assert done.stdout == payload + b"|q|a b|1|--json|[$HOME,*]\n"
    assert not (tmp_path / "hacked").exists()


def test_a_failing_command_ends_in_the_dead_letters(server):
    server.cli("configure", "q", "--max-attempts", 2, "--min-backoff", "1ms")
    schedule(server, "a")
    server.cli("work", "q", "--count", 2, "--", "sh", "-c", "exit 3")
    assert "exited with status 3" in server.cli("tasks", "q", "--state", "dead").stdout
    assert server.cli("redrive", "q", "unknown", check=False).returncode == 3
    assert server.cli("redrive", "q").stdout == "Redrove 1 task\n"


def test_a_missing_program_stops_the_worker_and_loses_no_task(server):
    schedule(server, "a")
    done = server.cli("work", "q", "--concurrency", 3, "--", "no-such-program", check=False)
    assert done.returncode == 1
    assert 'cannot run "no-such-program"' in done.stderr
    assert get_task(server, "a").state == pb.TASK_STATE_PENDING
    assert get_task(server, "a").attempts == 0


def test_leases_are_extended_while_commands_run_side_by_side(server, tmp_path):
    schedule_many(server, 3)
    server.queues.Reschedule(pb.RescheduleRequest(queue="q", id="2", shift=span(600)))
    with working(
        server, tmp_path, "--concurrency", 2, "--count", 2, "--lease", "900ms", "--", *GATED
    ) as worker:
        await_start(tmp_path, 0, 1)
        assert not pop(server, wait=span(1.2))
        (tmp_path / "go").touch()
        assert worker.wait(30) == 0
    assert (counts(server).pending, counts(server).leased) == (1, 0)


def test_a_worker_outlives_a_restart_and_finishes_its_task_on_sigterm(server, tmp_path):
    schedule(server, "a")
    with working(server, tmp_path, "--concurrency", 2, "--", *GATED) as worker:
        await_start(tmp_path, "a")
        server.restart()
        await_waiters(server, 1)
        worker.send_signal(signal.SIGTERM)
        await_waiters(server, 0)
        assert worker.poll() is None
        (tmp_path / "go").touch()
        assert worker.wait(30) == 0
    assert (counts(server).pending, counts(server).leased) == (0, 0)


def test_a_second_signal_stops_the_command(server, tmp_path):
    schedule(server, "a")
    with working(server, tmp_path, "--", *GATED) as worker:
        await_start(tmp_path, "a")
        worker.send_signal(signal.SIGINT)
        worker.send_signal(signal.SIGTERM)
        worker.wait(30)
    assert "signal 15" in get_task(server, "a").last_error
    assert get_task(server, "a").attempts == 0


def test_a_command_that_is_signalled_along_with_its_worker_spends_no_attempt(server, tmp_path):
    schedule(server, "a")
    with working(server, tmp_path, "--concurrency", 2, "--", *GATED) as worker:
        await_start(tmp_path, "a")
        await_waiters(server, 1)
        worker.send_signal(signal.SIGTERM)
        await_waiters(server, 0)
        os.kill(int((tmp_path / "a.pid").read_text()), signal.SIGTERM)
        assert worker.wait(30) == 0
    assert get_task(server, "a").attempts == 0


def test_a_worker_with_a_count_leaves_the_other_tasks_untouched(server):
    schedule_many(server, 20)
    assert len(server.cli("work", "q", "--count", 7, "--concurrency", 3).stdout.splitlines()) == 7
    assert [delivery.task.attempts for delivery in pop(server, max_tasks=20)] == [1] * 13


def test_a_command_that_ignores_sigterm_is_killed(server, tmp_path):
    schedule(server, "a")
    stubborn = ["sh", "-c", "trap '' TERM; " + GATED[2]]
    with working(server, tmp_path, "--", *stubborn) as worker:
        await_start(tmp_path, "a")
        worker.send_signal(signal.SIGINT)
        worker.send_signal(signal.SIGTERM)
        worker.wait(30)
    assert "signal 9" in get_task(server, "a").last_error


def test_cancelling_a_task_stops_its_command(server, tmp_path):
    schedule(server, "a")
    with working(server, tmp_path, "--count", 1, "--lease", "300ms", "--", *GATED) as worker:
        await_start(tmp_path, "a")
        assert "Cancelled a" in server.cli("cancel", "q", "a").stdout
        assert worker.wait(30) == 0


def test_queues_are_listed_paused_and_purged(server):
    schedule_many(server, 1200)
    configure(server, "empty", max_attempts=3)
    assert "no tasks" in server.cli("pause", "typo").stderr
    server.cli("resume", "typo")
    server.cli("pause", "q")
    assert not pop(server)
    header, empty, q = (line.split() for line in server.cli("queues").stdout.splitlines())
    assert (header[:2], empty[:2]) == (["QUEUE", "PENDING"], ["empty", "0"])
    assert (q[:3], q[-1]) == (["q", "1,200", "1,200"], "yes")
    assert len(json.loads(server.cli("tasks", "q", "-n", 1100, "--json").stdout)["tasks"]) == 1100
    server.cli("resume", "q")
    assert pop(server)
    assert server.cli("purge", "q", "--state", "pending").stdout == "Purged 1,199 tasks\n"
    assert "max attempts" in server.cli("queues", "empty").stdout


def test_schedule_takes_times_shifts_and_repeats(server):
    server.cli("schedule", "q", "", "--id", "a", "--at", "2020-01-31T18:00:00Z")
    assert "2020-01-31T17:59:00" in server.cli("reschedule", "q", "a", "--shift=-1m").stdout
    server.cli("reschedule", "q", "a", "--in", "1h")
    assert counts(server).due == 0
    assert "pending" in server.cli("task", "q", "a").stdout
    assert "Kept" in server.cli("schedule", "q", "", "--id", "a", "--on-conflict", "keep").stderr
    assert "every 15m" in server.cli("schedule", "q", "x", "--every", "15m").stdout
    daily = ["--period", "daily", "--local-time", "04:00", "--time-zone", "Europe/Berlin"]
    assert "Europe/Berlin" in server.cli("schedule", "q", "x", *daily).stdout
    assert server.cli("schedule", "q", "x", "--every", "1h", *daily, check=False).returncode == 2


@pytest.mark.parametrize("policy", ["update", "replace"])
def test_declaring_a_series_again_keeps_its_overdue_run(server, policy):
    daily = ["--id", "reset", "--period", "daily"]
    server.cli("schedule", "q", "old", *daily, "--at", "2020-01-01T00:00:00Z")
    server.cli("schedule", "q", "new", *daily, "--on-conflict", policy)
    assert [delivery.task.payload for delivery in pop(server)] == [b"new"]


def test_a_worker_that_is_one_waiter_too_many_tries_again(start_server):
    server = start_server("--max-waiters", 1)
    other = server.queues.PopDue.future(pb.PopDueRequest(queues=["other"], wait=span(60)))
    await_waiters(server, 1)
    command = server.cli_command("work", "q", "--count", "1")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        assert any("Trying again" in line for line in worker.stderr)
        schedule(server, "a")
        assert worker.wait(30) == 0
    other.cancel()


def test_a_listing_that_is_cut_short_says_so_in_json(server):
    for id in "ab":
        schedule(server, id)
    assert json.loads(server.cli("tasks", "q", "-n", "1", "--json").stdout)["next_page_token"]
    assert not json.loads(server.cli("tasks", "q", "--json").stdout).get("next_page_token")
