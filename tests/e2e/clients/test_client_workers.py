"""The worker of each library."""

import socket
import time

import grpc
import pytest
from board_helpers import put_scores, scores_on
from harness import refused, wait_until
from queue_helpers import await_waiters, configure, counts, get_task, schedule, schedule_many, span
from rung.v1 import queue_pb2 as pb


def await_counts(server, queue="q", **expected):
    def reached():
        found = counts(server, queue)
        return all(getattr(found, name) == count for name, count in expected.items())

    wait_until(reached, f"a queue with {expected}")


def test_a_handler_acks_fails_snoozes_gives_up_or_finishes_with_scores(server, client):
    configure(server, min_backoff=span(600))
    for kind in ("ok", "fail", "snooze", "give_up", "reward"):
        schedule(server, kind, payload=kind.encode())
    client.work(concurrency=2)
    client.await_tasks("ended", 5)
    await_counts(server, pending=2, leased=0, dead=1)

    failed, snoozed, dead = (get_task(server, id) for id in ("fail", "snooze", "give_up"))
    assert (failed.state, failed.attempts) == (pb.TASK_STATE_PENDING, 1)
    assert "boom" in failed.last_error
    assert (snoozed.state, snoozed.attempts) == (pb.TASK_STATE_PENDING, 0)
    assert 3400 < snoozed.due_time.seconds - time.time() <= 3600
    assert dead.state == pb.TASK_STATE_DEAD
    assert "hopeless" in dead.last_error
    assert scores_on(server, "rewards") == {"reward": 1}
    assert counts(server, "receipts").pending == 1
    assert failed.failures[0].worker.startswith(f"{socket.gethostname()}:")


def test_scores_that_are_refused_fail_the_task(server, client):
    configure(server, max_attempts=1)
    schedule(server, queue="rewards")
    schedule(server, "t", payload=b"reward")
    client.work()
    await_counts(server, dead=1)
    assert "rewards" in get_task(server, "t").last_error


def test_a_worker_takes_no_more_tasks_than_it_can_run(server, client):
    schedule_many(server, 200, payload=b"hold")
    client.work(concurrency=4)
    client.await_tasks("started", 4)
    assert counts(server).leased == 4
    client.proceed()
    await_counts(server, pending=0, leased=0)
    assert sorted(client.await_tasks("ended", 200), key=int) == [str(n) for n in range(200)]
    assert client.most_handlers_at_once() == 4


def test_a_reconnect_keeps_the_concurrency_and_the_leases(server, relay, connect_all):
    clients = {client.name: client for client in connect_all(relay)}
    for queue, client in clients.items():
        schedule_many(server, 8, queue, payload=b"hold")
        client.work(concurrency=10, lease_ms=2000, queue=queue)
        client.await_tasks("started", 8)
    relay.cut()
    time.sleep(2.2)  # A lease that is not extended runs out.

    for queue, client in clients.items():
        for n in range(10):
            schedule(server, f"later{n}", queue, payload=b"hold")
        client.await_tasks("started", 10)
        assert [get_task(server, str(n), queue).attempts for n in range(8)] == [1] * 8
        assert counts(server, queue).leased == 10

        client.proceed()
        await_counts(server, queue, pending=0, leased=0)
        assert len(client.await_tasks("ended", 18)) == 18
        assert client.most_handlers_at_once() == 10
        assert client.tasks("signalled") == []


def test_a_task_that_ends_while_the_server_is_away_is_reported_later(server, client):
    schedule(server, "t", payload=b"hold")
    client.work()
    client.await_tasks("started", 1)
    server.kill()
    client.proceed()
    client.await_tasks("ended", 1)
    await_counts(server.start(), pending=0, leased=0)
    schedule(server, "next", payload=b"ok")
    assert client.await_tasks("ended", 2) == ["t", "next"]


def test_a_handler_is_signalled_when_its_task_is_cancelled(server, client):
    schedule(server, "t", payload=b"hold")
    client.work(lease_ms=900)
    client.await_tasks("started", 1)
    server.queues.Cancel(pb.CancelRequest(queue="q", id="t"))
    schedule(server, "next", payload=b"ok")
    assert client.await_tasks("ended", 2) == ["t", "next"]
    assert client.tasks("signalled") == ["t"]
    assert client.most_handlers_at_once() == 1


def test_a_handler_that_ignores_its_signal_keeps_no_other_task_waiting(server, connect):
    schedule(server, "t", payload=b"stuck")
    stuck, free = connect(server), connect(server)
    stuck.work(lease_ms=600)
    stuck.await_tasks("started", 1)
    server.queues.Cancel(pb.CancelRequest(queue="q", id="t"))
    schedule(server, "next", payload=b"ok")
    await_counts(server, leased=1)
    free.work()
    assert free.await_tasks("ended", 1) == ["next"]


def test_a_handler_is_signalled_when_its_lease_runs_out_unheard(server, relay, connect_all):
    clients = connect_all(relay)
    for client in clients:
        schedule(server, "t", client.name, payload=b"hold")
        client.work(lease_ms=1000, queue=client.name)
        client.await_tasks("started", 1)
    relay.open.clear()
    for client in clients:
        assert client.await_tasks("signalled", 1) == ["t"]


def test_a_clean_stop_waits_for_handlers_and_takes_no_more(server, client):
    schedule_many(server, 2, payload=b"hold")
    work = client.work(concurrency=3)
    client.await_tasks("started", 2)
    await_waiters(server, 1)
    client.stop()
    await_waiters(server, 0)
    schedule(server, "late", payload=b"ok")
    assert work not in client.answers
    client.proceed()
    client.result(work)
    assert (counts(server).pending, counts(server).leased) == (1, 0)
    assert get_task(server, "late").attempts == 0
    assert client.tasks("signalled") == []


def test_a_stop_past_its_deadline_signals_handlers_and_spends_no_attempt(server, client):
    schedule_many(server, 5, payload=b"hold")
    work = client.work(concurrency=2)
    client.await_tasks("started", 2)
    client.stop(timeout_ms=100)
    client.result(work)
    assert sorted(client.await_tasks("signalled", 2)) == ["0", "1"]
    assert counts(server).pending == 5
    assert [get_task(server, str(n)).attempts for n in range(5)] == [0] * 5


def test_a_stop_under_load_spends_no_attempt(server, client):
    configure(server, max_attempts=1)
    schedule_many(server, 5000, payload=b"ok")
    work = client.work(concurrency=16)
    client.await_tasks("ended", 50)
    client.stop()
    client.result(work)
    queue = counts(server)
    assert (queue.leased, queue.dead) == (0, 0)
    assert len(client.tasks("ended")) == 5000 - queue.pending


def test_a_worker_on_a_key_of_another_type_fails(server, client):
    put_scores(server, {"mia": 1}, "q")
    assert client.failure(client.work())[:2] == ("FAILED_PRECONDITION", "WRONG_TYPE")


@pytest.mark.release
def test_a_full_server_refuses_writes_but_is_read_and_drained(start_server, connect):
    server = start_server("--in-memory", "--max-memory", "32MiB")
    put_scores(server, {"mia": 1})
    schedule_many(server, 20, payload=b"reward")
    with refused(grpc.StatusCode.RESOURCE_EXHAUSTED):
        while True:
            schedule(server, queue="ballast", payload=bytes(2**20))

    client = connect(server)
    # The limit counts buffers too, so a little room can come and go.
    writes = [client.add(str(n % 10), repeat=60_000 + n) for n in range(100)]
    failures = [client.failure(write) for write in writes if "error" in client.answer(write)]
    assert {failure[:3] for failure in failures} == {("RESOURCE_EXHAUSTED", "OUT_OF_MEMORY", False)}
    assert client.result(client.top(n=1)) == 1
    client.work(concurrency=4)
    await_counts(server, pending=0, leased=0, dead=0)
    assert scores_on(server, "rewards") == {str(n): 1 for n in range(20)}
