"""Calls while the server is away, or the network loses its replies."""

import os
import time

import pytest
from board_helpers import put_scores, scores_on
from driver import DRIVERS, on_each
from fake_servers import Refusing, Resetting
from harness import Server, free_port, wait_until
from queue_helpers import await_waiters, schedule
from relay import Relay
from rung.v1.leaderboard_pb2 import DeleteBoardRequest, EraseMemberRequest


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


# A thread always waits for its call.
@pytest.mark.parametrize("connect", [name for name in DRIVERS if name != "python"], indirect=True)
def test_calls_that_are_not_awaited_keep_their_order_across_a_reconnect(server, relay, connect):
    client = connect(relay)
    calls = [add_and_lose_the_reply(server, relay, client)]
    calls += [client.add() for _ in range(50)]
    relay.cut()
    calls += [client.add() for _ in range(50)]
    assert list(map(client.result, calls)) == list(range(2, 103))


def test_a_call_whose_deadline_passes_before_it_is_sent_is_never_sent(server, connect_all):
    server.stop()
    clients = connect_all(server)
    for client, call in on_each(clients, lambda each: each.add("early", timeout_ms=500)):
        assert client.failure(call)[:3] == ("DEADLINE_EXCEEDED", "", False)
    patient = on_each(clients, lambda each: each.add(each.name))
    server.start()
    for client, call in patient:
        assert client.result(call) == 1
    assert scores_on(server) == dict.fromkeys(DRIVERS, 1)


def test_a_write_whose_deadline_passes_after_it_is_sent_is_in_doubt(server, relay, connect_all):
    clients = connect_all(relay)
    for client in clients:
        client.result(client.add(client.name))
    relay.replies.clear()
    for client, call in on_each(clients, lambda each: each.add(each.name, timeout_ms=1000)):
        failure = client.failure(call)
        assert (failure.code, failure.in_doubt) == ("DEADLINE_EXCEEDED", True)
        assert "may have been applied" in failure.message
    wait_until(lambda: scores_on(server) == dict.fromkeys(DRIVERS, 2), "the writes")

    late = on_each(clients, lambda each: each.add(each.name, board="behind", timeout_ms=100))
    in_doubt = {client.name for client, call in late if client.failure(call).in_doubt}
    relay.cut()
    for client in clients:
        assert client.result(client.add(client.name)) == 3
    assert set(scores_on(server, "behind")) <= in_doubt


def test_a_write_that_every_node_refused_is_not_in_doubt(connect_all):
    with Refusing("NOT_LEADER") as server:
        for client in connect_all(server):
            # A deadline can pass while the write is on its way, and then it is in doubt.
            failures = (client.failure(client.add(timeout_ms=200)) for _ in range(100))
            assert any("no leader" in each.message and not each.in_doubt for each in failures)


def test_a_stream_that_the_server_resets_is_a_broken_connection(connect_all):
    with Resetting() as server:
        for client in connect_all(server):
            work = client.work()
            for call in client.add(timeout_ms=300), client.add(request_id="r", timeout_ms=300):
                assert client.failure(call).code == "DEADLINE_EXCEEDED"
            assert work not in client.answers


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


def test_a_client_that_was_forgotten_before_its_first_write_goes_on(start_server, connect_all):
    server = start_server("--request-id-ttl", "1s")
    with Relay(server.grpc_port) as relay:
        clients = connect_all(relay)
        for client in clients:
            client.result(client.top())
        relay.replies.clear()  # So none hears that the server has taken its id.
        calls = on_each(clients, lambda each: each.add(each.name))
        time.sleep(1.5)
        relay.cut()
        for client, call in calls:
            assert client.result(call) == 1


def test_a_write_whose_reply_was_erased_is_in_doubt_and_not_repeated(server, relay, connect):
    client = connect(relay)
    call = add_and_lose_the_reply(server, relay, client)
    server.boards.EraseMember(EraseMemberRequest(member="mia"))
    relay.cut()
    assert client.failure(call)[:3] == ("FAILED_PRECONDITION", "", True)
    assert client.result(client.add("zoe")) == 1
    assert scores_on(server) == {"zoe": 1}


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


def test_a_retry_waits_only_for_the_time_that_is_left(server, relay, connect_all):
    clients = connect_all(relay)
    for client in clients:
        client.result(client.top())
    # The timeout is on top of the wait, and less than a second whole wait would need.
    calls = on_each(clients, lambda each: each.pop(wait_ms=3000, timeout_ms=2000))
    time.sleep(2.2)
    relay.cut()
    for client, call in calls:
        assert client.result(call) == []


def test_a_stream_has_a_deadline_for_its_first_message(server, relay, connect):
    absent, unanswered = connect(f"127.0.0.1:{free_port()}"), connect(relay)
    unanswered.result(unanswered.top())
    relay.replies.clear()
    for client, watch in [(each, each.watch(timeout_ms=200)) for each in (absent, unanswered)]:
        assert client.failure(watch)[:3] == ("DEADLINE_EXCEEDED", "", False)


def test_a_restore_whose_reply_is_lost_is_in_doubt(server, relay, connect):
    put_scores(server, {"mia": 1, "zoe": 2})
    moment = time.time_ns() // 10**6 + 1
    wait_until(lambda: time.time_ns() // 10**6 > moment, "the moment to pass")
    server.boards.DeleteBoard(DeleteBoardRequest(board="b"))
    client = connect(relay)
    assert client.result(client.restore("b", moment)) == 2

    server.boards.DeleteBoard(DeleteBoardRequest(board="b"))
    relay.replies.clear()
    call = client.restore("b", moment)
    wait_until(lambda: scores_on(server), "the board")
    relay.cut()
    assert client.failure(call)[:3] == ("ALREADY_EXISTS", "", True)


def test_a_watch_goes_on_through_restarts(server, connect_all):
    clients = connect_all(server)
    on_each(clients, lambda each: each.watch())
    put_scores(server, {"mia": 1})
    on_each(clients, lambda each: each.await_top("mia"))
    put_scores(server.restart(), {"zoe": 2})
    on_each(clients, lambda each: each.await_top("zoe", "mia"))
    server.stop()
    put_scores(server.start(), {"ana": 3})
    on_each(clients, lambda each: each.await_top("ana", "zoe", "mia"))


@pytest.mark.skipif("RUNG_CLIENT_FAULTS" not in os.environ, reason="it waits for a keepalive ping")
def test_a_connection_that_goes_silent_is_replaced(server, relay, connect_all):
    with Relay(server.grpc_port) as spare:
        spare.open.clear()  # So the clients start on the first.
        clients = connect_all(relay, spare)
        for client in clients:
            client.result(client.add(client.name))
        relay.open.clear()
        spare.open.set()
        for client, call in on_each(clients, lambda each: each.add(each.name)):
            assert client.result(call) == 2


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
