"""Any node takes any HTTP call, as it does a gRPC one."""

import json

import pytest
from harness import refused
from nodes import CODE, eventually, increment
from queue_helpers import await_waiters, schedule
from raw_http import dial, receive, request, send
from rung.v1 import leaderboard_pb2 as boards

WATCH = boards.WatchTopNRequest(board="b")


def long_pop(queue):
    body = json.dumps({"queues": [queue], "wait": "3600s"}).encode()
    return request("/rung.v1.QueueService/PopDue", body)


@pytest.mark.parametrize("codec", ["json", "proto"])
def test_a_follower_forwards_calls_streams_and_errors(leader, follower, codec):
    client = follower.client(http=codec)
    assert increment(client, board=codec, request_id=codec) == 1
    assert increment(leader, board=codec, request_id=codec) == 1
    watch = client.boards.WatchTopN(boards.WatchTopNRequest(board=codec))
    assert next(watch).entries[0].score == 1
    increment(client, board=codec)
    assert next(watch).entries[0].score == 2
    await_waiters(leader, 1)
    watch.cancel()
    await_waiters(leader, 0)
    with refused(CODE.FAILED_PRECONDITION):
        schedule(client, queue=codec)


def test_the_header_keeps_a_read_on_the_follower(leader, follower):
    increment(leader, board="read")
    replica = follower.client(read="replica", http="json")
    forwarded = follower.metric("rung_forwarded_total")
    eventually(lambda: replica.boards.TopN(boards.TopNRequest(board="read")).entries)
    assert follower.metric("rung_forwarded_total") == forwarded


def test_a_client_that_leaves_ends_its_wait_on_the_leader(leader, follower):
    with dial(follower.http_address, long_pop("left")):
        await_waiters(leader, 1)
    await_waiters(leader, 0)


def test_headers_that_grpc_cannot_carry_do_no_harm(follower):
    assert send(follower, authorization="Bearer\t\xff", traceparent="\xff").status == 200


def test_calls_and_waits_ride_through_a_handover(new_cluster):
    cluster = new_cluster().grow(2)
    leader, [follower] = cluster.leader(), cluster.followers()
    cluster.await_roll_call(follower)
    client = follower.client(http="json")
    assert increment(client) == 1
    watch = client.boards.WatchTopN(WATCH)
    next(watch)
    with dial(follower.http_address, long_pop("q")) as waiting:
        await_waiters(leader, 2)
        leader.stop()
        assert increment(client) == 2
        schedule(client, "after")
        assert json.loads(receive(waiting).body)["deliveries"][0]["task"]["id"] == "after"
    with refused(CODE.UNAVAILABLE):
        next(watch)


def test_a_follower_stops_cleanly_with_forwarded_calls_open(new_cluster):
    cluster = new_cluster().grow(2)
    leader, [follower] = cluster.leader(), cluster.followers()
    increment(leader)
    watch = follower.client(http="proto").boards.WatchTopN(WATCH)
    next(watch)
    with dial(follower.http_address, long_pop("q")) as waiting:
        await_waiters(leader, 2)
        follower.stop()
        assert receive(waiting).body == b"{}"
    with refused(CODE.UNAVAILABLE):
        next(watch)
    await_waiters(leader, 0)
