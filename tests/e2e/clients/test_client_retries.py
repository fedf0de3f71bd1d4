"""Calls while the server is away, or the network loses its replies."""

import os

import pytest
from board_helpers import put_scores, scores_on
from harness import Server, free_port, wait_until
from queue_helpers import await_waiters, schedule
from relay import Relay


def add_and_lose_the_reply(server, relay, client, **fields):
    """Leaves mia with 2, of which the client has heard of 1."""
    assert client.result(client.add()) == 1
    relay.replies.clear()
    call = client.add(**fields)
    wait_until(lambda: scores_on(server) == {"mia": 2}, "the write")
    return call


@pytest.mark.parametrize("fields", [{}, {"request_id": "mine"}], ids=["batched", "alone"])
def test_an_increment_whose_reply_is_lost_in_a_crash_counts_once(server, relay, connect, fields):
    client = connect(relay)
    call = add_and_lose_the_reply(server, relay, client, **fields)
    server.restart()
    relay.cut()
    assert client.result(call) == 2
    assert scores_on(server) == {"mia": 2}


def test_calls_that_are_not_awaited_keep_their_order_across_a_reconnect(server, relay, connect):
    client = connect(relay)
    if client.name == "python":
        pytest.skip("a thread always waits for its call")
    calls = [add_and_lose_the_reply(server, relay, client)]
    calls += [client.add() for _ in range(50)]
    relay.cut()
    calls += [client.add() for _ in range(50)]
    assert list(map(client.result, calls)) == list(range(2, 103))


def test_a_call_whose_deadline_passes_before_it_is_sent_is_never_sent(server, connect):
    server.stop()
    client = connect(server)
    failure = client.failure(client.add("early", timeout_ms=500))
    assert failure[:3] == ("DEADLINE_EXCEEDED", "", False)
    patient = client.add("patient")
    server.start()
    assert client.result(patient) == 1
    assert scores_on(server) == {"patient": 1}


def test_a_write_whose_deadline_passes_after_it_is_sent_is_in_doubt(server, relay, connect):
    client = connect(relay)
    failure = client.failure(add_and_lose_the_reply(server, relay, client, timeout_ms=1000))
    assert (failure.code, failure.in_doubt) == ("DEADLINE_EXCEEDED", True)
    assert "may have been applied" in failure.message

    behind = client.failure(client.add("behind", timeout_ms=100))
    relay.cut()
    assert client.result(client.add()) == 3
    assert behind.in_doubt or scores_on(server) == {"mia": 3}


def test_a_read_is_never_in_doubt(relay, connect):
    client = connect(relay)
    client.result(client.top())
    relay.replies.clear()
    assert client.failure(client.top(timeout_ms=200))[:3] == ("DEADLINE_EXCEEDED", "", False)


def test_calls_to_an_absent_server_take_bounded_memory(connect):
    client = connect(f"127.0.0.1:{free_port()}")
    for _ in range(15):  # Calls that have failed give their room back.
        calls = [client.add("x", repeat=1_000_000, timeout_ms=20) for _ in range(10)]
        assert {client.failure(call)[:3] for call in calls} == {("DEADLINE_EXCEEDED", "", False)}

    calls = [client.add("x", repeat=1_000_000) for _ in range(150)]
    refused = client.wait(lambda: set(calls) & set(client.answers), "a call to be refused")
    failure = client.failure(refused.pop())
    assert (failure.code, failure.in_doubt) == ("RESOURCE_EXHAUSTED", False)


def test_a_client_that_was_forgotten_goes_on_unseen(start_server, connect):
    server = start_server("--in-memory")
    client = connect(server)
    assert client.result(client.add()) == 1
    server.restart()
    assert client.result(client.top()) == 0
    assert client.result(client.add()) == 1
    assert client.result(client.add()) == 2


def test_a_write_in_doubt_is_not_repeated_once_its_client_is_forgotten(start_server, connect):
    server = start_server("--in-memory")
    with Relay(server.grpc_port) as relay:
        client = connect(relay)
        call = add_and_lose_the_reply(server, relay, client)
        server.restart()
        relay.cut()
        assert client.failure(call)[:3] == ("UNAVAILABLE", "IN_DOUBT", True)
        assert client.result(client.add("zoe")) == 1
    assert scores_on(server) == {"zoe": 1}


def test_a_waiting_call_goes_on_through_a_restart(server, client):
    waiting = client.pop(wait_ms=50_000)
    await_waiters(server, 1)
    server.stop()
    schedule(server.start(), "late")
    assert client.result(waiting) == ["late"]


def test_a_watch_goes_on_through_restarts(server, client):
    client.watch()
    put_scores(server, {"mia": 1})
    client.await_top("mia")
    put_scores(server.restart(), {"zoe": 2})
    client.await_top("zoe", "mia")
    server.stop()
    put_scores(server.start(), {"ana": 3})
    client.await_top("ana", "zoe", "mia")


@pytest.mark.skipif("RUNG_CLIENT_FAULTS" not in os.environ, reason="it waits for a keepalive ping")
def test_a_connection_that_goes_silent_is_replaced(server, relay, connect):
    with Relay(server.grpc_port) as spare:
        spare.open.clear()  # So the client starts on the first.
        client = connect(relay, spare)
        client.result(client.add())
        relay.open.clear()
        spare.open.set()
        assert client.result(client.add()) == 2


@pytest.mark.skipif("RUNG_OLD_SERVER" not in os.environ, reason="RUNG_OLD_SERVER is not set")
def test_a_server_that_cannot_number_batches_is_read_but_not_written(tmp_path, connect):
    class OldServer(Server):
        def command(self):
            return [os.environ["RUNG_OLD_SERVER"], *super().command()[1:]]

    server = OldServer(tmp_path).start()
    try:
        client = connect(server)
        failure = client.failure(client.add())
        assert (failure.code, failure.in_doubt) == ("FAILED_PRECONDITION", False)
        assert "0.1.0" in failure.message
        assert client.result(client.top()) == 0
    finally:
        server.close()
