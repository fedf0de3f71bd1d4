"""Stopping a worker spends no attempt. RUNG_CLEAN_STOPS=100 makes a longer run."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from grpc import StatusCode
from harness import ROOT, STUBS, wait_until
from queue_helpers import (
    DueStream,
    await_waiters,
    configure,
    counts,
    get_task,
    list_tasks,
    pop,
    schedule,
    schedule_many,
    span,
)
from rung.v1 import queue_pb2 as pb

STOPS = int(os.environ.get("RUNG_CLEAN_STOPS", "4"))


def test_a_stopped_stream_gets_nothing_more_and_still_takes_reports(server):
    schedule_many(server, 2)
    stream = DueStream(server.queues)
    finished, unstarted = stream.take(2)
    await_waiters(server, 1)
    stream.send(stop=True)
    assert next(stream.call) == pb.StreamDueResponse(stopped=True)
    schedule(server, "later")
    stream.send(acks=[finished.token], nacks=[{"tokens": [unstarted.token], "release": True}])
    stream.half_close()
    [answer] = stream.call
    assert [token.outcome for token in answer.outcomes] == [pb.ACK_OUTCOME_DONE] * 2
    assert stream.call.code() == StatusCode.OK
    left = pop(server, max_tasks=10)
    assert [(d.task.id, d.task.attempts) for d in left] == [("1", 1), ("later", 1)]


def test_a_task_released_along_with_the_stop_does_not_come_back(server):
    schedule(server, "a")
    stream = DueStream(server.queues)
    [held] = stream.take(1)
    await_waiters(server, 1)
    stream.send(stop=True, nacks=[{"tokens": [held.token], "release": True}])
    stream.half_close()
    assert not any(message.deliveries for message in stream.call)
    assert get_task(server, "a").attempts == 0


def test_a_later_message_changes_the_credit(server):
    schedule_many(server, 10)
    stream = DueStream(server.queues, max_in_flight=1)
    held = stream.take(1)
    stream.send(max_in_flight=4)
    held += stream.take(3)
    stream.send(max_in_flight=2, acks=[delivery.token for delivery in held])
    stream.take(2)
    assert counts(server).leased == 2


def rung_work(server):
    job = ["sh", "-c", 'sleep 0.01; echo "$RUNG_TASK_ID"']
    return server.cli_command("work", "q", "--concurrency", 8, "--", *job)


def example_worker(server):
    script = "import worker; worker.run = lambda task: print(task.id, flush=True); worker.main()"
    return [sys.executable, "-B", "-c", script, "--server", server.address, "q"]


@pytest.mark.parametrize("command", [rung_work, example_worker])
def test_clean_stops_under_load_spend_no_attempt(server, command):
    tasks = 1000 * STOPS
    configure(server, max_attempts=1, lease=span(600))
    schedule_many(server, tasks)
    environment = {**os.environ, "PYTHONPATH": f"{STUBS}:{ROOT / 'examples'}"}
    ran = []
    for stop in range(STOPS):
        with subprocess.Popen(command(server), env=environment, stdout=subprocess.PIPE) as worker:
            ran += [worker.stdout.readline() for _ in range(10 + stop % 20)]
            worker.send_signal(signal.SIGTERM)
            ran += worker.stdout.readlines()
            assert worker.wait(30) == 0
    queue = counts(server)
    assert (queue.leased, queue.dead) == (0, 0)
    assert len(set(ran)) == len(ran) == tasks - queue.pending
    assert not any(task.attempts for task in list_tasks(server, pb.TASK_STATE_PENDING))


def test_an_idle_example_worker_stops_too(server):
    environment = {**os.environ, "PYTHONPATH": f"{STUBS}:{ROOT / 'examples'}"}
    with subprocess.Popen(example_worker(server), env=environment) as worker:
        await_waiters(server, 1)
        worker.send_signal(signal.SIGINT)
        wait_until(lambda: worker.poll() == 0, "a clean exit")


def test_a_closed_output_pipe_spends_no_attempt(server):
    with subprocess.Popen(server.cli_command("work", "q"), stdout=subprocess.PIPE) as worker:
        worker.stdout.close()
        schedule_many(server, 1)
        assert worker.wait(30) == 1
    assert [task.attempts for task in list_tasks(server, pb.TASK_STATE_PENDING)] == [0]


@contextmanager
def after_an_outage(server, command, await_begun):
    """Yields the log of a worker that gRPC's slow background poll does not help to reconnect."""
    environment = {
        **os.environ,
        "PYTHONPATH": f"{STUBS}:{ROOT / 'examples'}",
        "GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS": "0",
    }
    log = server.folder / "worker.log"
    with log.open("w") as out, subprocess.Popen(command, env=environment, stderr=out) as worker:
        try:
            await_begun()
            server.kill()
            wait_until(lambda: re.search("Trying again|reconnecting", log.read_text()), "a retry")
            time.sleep(1.2)  # The outage, in which either worker is refused at least once.
            server.start()
            yield log
        finally:
            worker.kill()


@pytest.mark.parametrize(("command", "streams"), [(rung_work, 1), (example_worker, 1)])
def test_an_idle_worker_comes_back_after_an_outage(server, command, streams):
    with after_an_outage(server, command(server), lambda: await_waiters(server, streams)):
        await_waiters(server, streams)


def test_a_busy_worker_extends_its_lease_after_an_outage(server):
    schedule_many(server, 1)
    begun = server.folder / "begun"
    job = ["sh", "-c", 'touch "$0"; while kill -0 $PPID; do sleep 0.05; done', begun]
    command = server.cli_command("work", "q", "--lease", "900ms", "--", *job)
    with after_an_outage(server, command, lambda: wait_until(begun.exists, "the job")) as log:
        server.queues.Cancel(pb.CancelRequest(queue="q", id="0"))
        wait_until(lambda: "stopping task 0" in log.read_text(), "an extension to be refused")
