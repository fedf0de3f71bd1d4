"""What a new leader takes over, and what an old one may no longer do."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from contents import top
from harness import refused, wait_until
from nodes import CODE, Node, eventually, increment, unless_unavailable
from queue_helpers import DueStream, ack, await_waiters, get_task, list_tasks, pop, schedule, span
from relay import Relay
from resp.resp_client import Error
from rung.v1 import key_pb2, queue_pb2
from rung.v1 import leaderboard_pb2 as boards


@pytest.mark.parametrize("end", [Node.kill, Node.stop])
def test_ties_leases_attempts_request_ids_and_seasons_carry_across(cluster, end):
    old, node = cluster.leader(), cluster.followers()[0]
    for member in "mia", "zoe", "ana":
        increment(node, member, request_id=member)
    for id in "held", "failed", "abandoned":
        schedule(node, id)
    held, failed = pop(node, max_tasks=2, lease=span(3600))
    node.queues.Nack(queue_pb2.NackRequest(tokens=[failed.token], delay=span(3600), error="oops"))
    seasons = {"grace": span(0.5), "close_queue": "payouts"}
    node.boards.CreateBoard(boards.CreateBoardRequest(board={"name": "cup", "seasons": seasons}))
    increment(node, board="cup")

    # The timers that these start are left for the next leader to run.
    close = boards.CloseSeasonRequest(board="cup", request_id="close")
    closed = node.boards.CloseSeason(close)
    [abandoned] = pop(node, lease=span(0.5))
    increment(node, board="brief")
    node.keys.Expire(key_pb2.KeyServiceExpireRequest(key="brief", ttl=span(0.5)))
    epoch = old.status().epoch
    end(old)
    new = cluster.leader()
    assert new.status().epoch > epoch

    assert eventually(lambda: increment(node, "zoe", request_id="zoe")) == 1
    increment(node, "bob")
    assert list(top(node).items()) == [("mia", 1), ("zoe", 1), ("ana", 1), ("bob", 1)]

    task = get_task(node, "failed")
    assert (task.attempts, task.last_error) == (1, "oops")
    [again] = pop(node, wait=span(20), lease=span(3600))
    assert (again.task.id, again.task.attempts) == ("abandoned", 2)
    assert ack(node, held, abandoned) == [
        queue_pb2.ACK_OUTCOME_DONE,
        queue_pb2.ACK_OUTCOME_LEASE_LOST,
    ]

    assert node.boards.CloseSeason(close) == closed
    assert (top(node, "cup", season="previous"), top(node, "cup")) == ({"mia": 1}, {})
    assert len(pop(node, "payouts", wait=span(20), lease=span(3600))) == 1
    assert not list(list_tasks(node, queue_pb2.TASK_STATE_PENDING, "payouts"))
    wait_until(lambda: not top(node, "brief"), "the key to expire")

    old.start()
    assert cluster.leader() is new, "a node that returns follows"
    cluster.await_agreement()


def start_wait(node, queue, seconds):
    path, reply = "/rung.v1.QueueService/PopDue", queue_pb2.PopDueResponse
    request = queue_pb2.PopDueRequest(queues=[queue], wait=span(seconds))
    call = node.channel.unary_unary(path, response_deserializer=reply.FromString)
    return call.future(request.SerializeToString(), timeout=30)


def test_a_forwarded_wait_moves_to_the_next_leader_and_keeps_its_length(cluster):
    old, followers = cluster.leader(), cluster.followers()
    start = time.monotonic()
    served = [start_wait(node, "q", 50) for node in followers]
    unserved = [start_wait(node, "empty", 4) for node in followers]
    await_waiters(old, 4)
    time.sleep(2.5)  # For longer than a call is held.
    old.stop()
    for _ in served:
        schedule(followers[0])
    assert [len(wait.result().deliveries) for wait in served] == [1, 1]
    assert [len(wait.result().deliveries) for wait in unserved] == [0, 0]
    assert 4 <= time.monotonic() - start < 2.5 + 4


def test_a_handover_ends_forwarded_streams_with_unavailable(cluster):
    old, node = cluster.leader(), cluster.followers()[0]
    stream = DueStream(node.queues)
    watch = node.boards.WatchTopN(boards.WatchTopNRequest(board="b"))
    next(watch)
    await_waiters(old, 2)
    old.stop()
    for read in lambda: stream.take(1), lambda: next(watch):
        with refused(CODE.UNAVAILABLE):
            read()
    assert increment(node) == 1


def test_calls_that_meet_a_stopping_node_end_with_unavailable(cluster):
    def call_until_refused(node):
        with refused(CODE.UNAVAILABLE):
            while True:
                increment(node)

    for node in *cluster.followers(), cluster.leader():
        goal = increment(node) + 50
        with ThreadPoolExecutor(12) as pool:
            callers = [pool.submit(call_until_refused, node) for _ in range(12)]
            try:
                wait_until(lambda node=node, goal=goal: top(node)["mia"] > goal, "traffic")
            finally:
                node.stop()
        for caller in callers:
            caller.result()


def test_a_replica_watch_goes_on_through_the_promotion_of_its_node(new_cluster):
    cluster = new_cluster().grow(2)
    old, [heir] = cluster.leader(), cluster.followers()
    watch = heir.replica.boards.WatchTopN(boards.WatchTopNRequest(board="b"))
    next(watch)
    client = heir.redis()
    assert client("SADD", "s", "a").text.startswith("READONLY")
    old.stop()
    eventually(lambda: increment(heir, request_id="once"))
    assert next(watch).entries[0].member == "mia"
    assert (client("SADD", "s", "a"), client("ROLE")[0]) == (1, b"master")


def test_the_data_outlives_every_node(cluster):
    increment(cluster.leader())
    for node in *cluster.followers(), cluster.leader():
        node.stop()
    assert top(cluster.new_node().start()) == {"mia": 1}


def send(node, method, request, reply_type):
    """Starts a unary call on the node's open connection, and returns its future."""
    path = f"/rung.v1.LeaderboardService/{method}"
    call = node.channel.unary_unary(path, type(request).SerializeToString, reply_type.FromString)
    return call.future(request, timeout=30)


def expect_an_error_and_the_end(connection):
    assert isinstance(connection.read(), Error)
    with suppress(ConnectionResetError):
        assert connection.read_to_end() == b""


def test_a_frozen_leader_wakes_to_calls_and_neither_commits_nor_reads_stale(cluster):
    old = cluster.leader()
    increment(old)
    reader, writer, blocked = old.redis(), old.redis(), old.redis()
    assert (writer("ZADD", "z", 1, "a"), reader("ZSCORE", "z", "a")) == (1, b"1")
    blocked.send("BZPOPMIN", "empty", 0)
    watch = old.boards.WatchTopN(boards.WatchTopNRequest(board="quiet"))
    next(watch)
    forwarded = [DueStream(node.queues) for node in cluster.followers()]
    await_waiters(old, 4)

    old.freeze()
    new = cluster.leader()
    for stream in forwarded:
        with refused(CODE.UNAVAILABLE):
            stream.take(1)
    assert increment(new) == 2
    assert new.redis()("ZADD", "z", 2, "a") == 0
    rank = boards.RankRequest(board="b", member="mia")
    reads = [send(old, "Rank", rank, boards.RankResponse) for _ in range(5)]
    add = boards.AddScoreRequest(board="b", member="late", score=0.5)
    write = send(old, "AddScore", add, boards.AddScoreResponse)
    reader.send("ZSCORE", "z", "a")
    writer.send("ZADD", "z", 3, "a")
    old.thaw()

    # Over gRPC, it may also have forwarded them by now.
    for read in reads:
        reply = unless_unavailable(read.result)
        assert reply is None or reply.entry.score == 2
    assert unless_unavailable(write.result) is None or "late" in top(new)
    for connection in reader, writer, blocked:
        expect_an_error_and_the_end(connection)
    with refused(CODE.UNAVAILABLE):
        next(watch)
    assert new.redis()("ZSCORE", "z", "a") == b"2"
    assert eventually(lambda: increment(old, request_id="third")) == 3
    assert cluster.leader() is new and not old.leads()
    cluster.await_agreement()


@pytest.fixture
def relay(database):
    with Relay(database.primary.port) as relay:
        yield relay


def start_behind(relay, cluster):
    return cluster.new_node(conninfo=cluster.database.conninfo(cluster.schema, relay.port)).start()


def test_a_leader_cut_off_from_the_database_commits_nothing_and_forwards(relay, new_cluster):
    cluster = new_cluster()
    old = start_behind(relay, cluster)
    cluster.grow(2)
    cluster.await_roll_call(old)
    increment(old)
    reader = old.redis()
    assert reader("SCARD", "s") == 0

    relay.open.clear()
    with refused(CODE.UNAVAILABLE):
        increment(old, "ghost")
    new = cluster.leader(other_than=old)
    assert (increment(new), new.redis()("SADD", "s", "a")) == (2, 1)
    assert eventually(lambda: top(old)) == {"mia": 2}
    assert increment(old) == 3
    assert "ghost" not in top(old.replica)
    reader.send("SCARD", "s")
    expect_an_error_and_the_end(reader)

    relay.open.set()  # The held append now reaches the database, which must turn it down.
    cluster.await_agreement()
    assert top(old) == {"mia": 3}


def test_a_follower_cut_off_from_the_database_finds_the_next_leader(relay, new_cluster):
    cluster = new_cluster().grow(2)
    old, node = cluster.leader(), start_behind(relay, cluster)
    cluster.await_roll_call(node)
    increment(node)
    cluster.await_agreement()

    relay.open.clear()
    assert increment(node) == 2
    old.stop()
    assert eventually(lambda: increment(node, request_id="third")) == 3
    assert (top(node), top(node.replica)) == ({"mia": 3}, {"mia": 1})
    relay.open.set()
    cluster.await_agreement()
