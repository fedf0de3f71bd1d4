"""Calls to a server that stays up: batches, errors, pages and closing."""

from board_helpers import put_scores, scores_on
from harness import wait_until
from queue_helpers import await_waiters, schedule


def test_calls_that_wait_together_share_batches(server, relay, connect):
    client = connect(relay)
    client.result(client.add("first"))
    before = server.metric("rung_requests_total")
    relay.replies.clear()
    calls = [client.add() for _ in range(100)]
    client.failure(client.add(repeat=2_000_000))  # By now the driver has read them all.
    relay.replies.set()
    assert sorted(map(client.result, calls)) == list(range(1, 101))
    assert server.metric("rung_requests_total") - before < 50


def test_an_invalid_or_oversized_call_fails_alone(server, client):
    schedule(server)
    first, nameless, wrong_type, huge, last = (
        client.add("mia"),
        client.add(""),
        client.add(board="q"),
        client.add("x", repeat=5_000_000),
        client.add("zoe"),
    )
    assert client.result(first) == client.result(last) == 1
    assert client.failure(nameless)[:3] == ("INVALID_ARGUMENT", "", False)
    assert "member" in client.failure(nameless).message
    assert client.failure(wrong_type)[:3] == ("FAILED_PRECONDITION", "WRONG_TYPE", False)
    assert client.failure(huge)[:3] == ("INVALID_ARGUMENT", "", False)
    assert scores_on(server) == {"mia": 1, "zoe": 1}


def test_calls_too_large_for_one_batch_together_go_in_several(client):
    calls = [client.add("x", repeat=60_000) for _ in range(150)]
    assert sorted(map(client.result, calls)) == list(range(1, 151))


def test_calls_past_a_full_reply_are_sent_again_unseen(server, relay, connect):
    put_scores(server, {letter * 60_000: 1 for letter in "abcdefghij"}, "wide")
    client = connect(relay)
    client.result(client.add("first"))
    relay.replies.clear()
    calls = [(client.top(board="wide"), client.add()) for _ in range(20)]  # 12 MB of replies.
    client.failure(client.add(repeat=2_000_000))
    relay.replies.set()
    assert [client.result(top) for top, _ in calls] == [10] * 20
    assert sorted(client.result(add) for _, add in calls) == list(range(1, 21))


def test_an_iterator_goes_through_every_page(server, client):
    put_scores(server, {f"m{n}": -n for n in range(25)})
    assert client.result(client.walk(n=10)) == [f"m{n}" for n in range(25)]
    assert client.result(client.walk(n=10, board="empty")) == []


def test_a_call_that_waits_holds_up_no_other(server, client):
    waiting = client.pop(wait_ms=50_000)
    await_waiters(server, 1)
    assert client.result(client.add()) == 1
    schedule(server, "late")
    assert client.result(waiting) == ["late"]


def test_a_callers_request_id_outlives_its_process(server, connect):
    for _ in range(2):
        client = connect(server)
        assert client.result(client.add(score=5, request_id="match-1")) == 5
        client.finish()
    assert scores_on(server) == {"mia": 5}


def test_closing_waits_for_the_calls_under_way(server, relay, connect):
    client = connect(relay)
    client.result(client.add())
    relay.replies.clear()
    call = client.add()
    wait_until(lambda: scores_on(server) == {"mia": 2}, "the write")
    client.process.stdin.close()
    relay.replies.set()
    client.finish()
    assert client.result(call) == 2
