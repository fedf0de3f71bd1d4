"""A follower passes calls to the leader, unless the caller asks for a replica's answer."""

import grpc
import pytest
from cli_helpers import reply
from contents import top
from harness import free_port, reason_of, refused, wait_until
from nodes import CODE, eventually, increment
from queue_helpers import DueStream, await_waiters, pop, schedule, span
from rung.v1 import batch_pb2, queue_pb2, set_pb2
from rung.v1 import leaderboard_pb2 as boards
from test_every_rpc import Keys, first_reply, forms, name_of, request_for

PAGED_BY_CURSOR = {"Key/List", "Set/Members", "SortedSet/Scan"}
LONG_WAIT = queue_pb2.PopDueRequest(queues=["waits"], wait=span(3600))


def outcome(client, method, store):
    keys = Keys()
    request = request_for(method, lambda: f"{method.containing_service.name}/{keys()}", store)
    try:
        first_reply(client, method, request)
    except grpc.RpcError as error:
        return error.code(), error.details()
    return CODE.OK, ""


def await_forwarded(node, count, what):
    wait_until(lambda: node.metric("rung_forwarded_total") >= count, f"{what} to be forwarded")
    assert node.metric("rung_forwarded_total") == count, what


def test_every_rpc_ends_through_a_follower_as_it_does_on_a_lone_server(new_cluster):
    [follower] = new_cluster().grow(2).followers()
    lone = new_cluster().grow(1).leader()
    through, direct = follower.client(), lone.client()
    forwarded = 0
    for method, _, store in forms():
        assert outcome(through, method, store) == outcome(direct, method, store), name_of(method)
        forwarded += name_of(method) not in {"Admin/GetCaller", "Admin/GetStatus"}
        await_forwarded(follower, forwarded, name_of(method))


def test_the_header_keeps_exactly_the_reads_on_the_follower(new_cluster):
    [follower] = new_cluster().grow(2).followers()
    forwarded = 0
    for method, role, store in forms():
        code, details = outcome(follower.replica, method, store)
        assert code not in (CODE.UNAVAILABLE, CODE.INTERNAL), (name_of(method), details)
        forwarded += role != "read" or name_of(method) in PAGED_BY_CURSOR
        await_forwarded(follower, forwarded, name_of(method))


def test_a_batch_stays_on_the_follower_only_if_all_of_it_reads(follower):
    read, write = {"top_n": {"board": "batch"}}, {"add_score": {"board": "batch", "member": "mia"}}
    before, batch = follower.metric("rung_forwarded_total"), follower.replica.batch
    results = batch.Execute(batch_pb2.ExecuteRequest(operations=[read, read])).results
    assert [result.HasField("top_n") for result in results] == [True, True]
    await_forwarded(follower, before, "a batch of reads")

    results = batch.Execute(batch_pb2.ExecuteRequest(operations=[read, write, read])).results
    assert [result.top_n.total for result in results[::2]] == [0, 1]
    await_forwarded(follower, before + 1, "a batch with a write")

    [piped] = batch.Pipeline(iter([batch_pb2.PipelineRequest(operations=[read])]))
    assert piped.results[0].top_n.total == 1
    await_forwarded(follower, before + 2, "a pipeline")


def test_the_header_takes_only_replica_and_leader(leader, follower):
    increment(leader, board="header")
    before = follower.metric("rung_forwarded_total")
    assert top(follower.client(read="leader"), "header") == {"mia": 1}
    await_forwarded(follower, before + 1, "a read for the leader")
    for node in leader, follower:
        with refused(CODE.INVALID_ARGUMENT, "rung-read"):
            top(node.client(read="nearest"))


def test_a_default_read_on_any_node_sees_the_write_before_it(calm):
    for count in range(1, 60):
        assert increment(calm.nodes[count % 3], board="fresh") == count
        assert top(calm.nodes[count // 3 % 3], "fresh") == {"mia": count}


def test_a_pipeline_keeps_its_order_and_ends_after_its_last_reply(follower):
    score = {"board": "piped", "member": "mia", "score": 1, "mode": "SCORE_MODE_INCREMENT"}
    requests = [batch_pb2.PipelineRequest(operations=[{"add_score": score}])] * 500
    replies = follower.batch.Pipeline(iter(requests))
    assert [r.results[0].add_score.entry.score for r in replies] == list(range(1, 501))


def test_large_requests_and_replies_pass(follower):
    payloads = [bytes([number]) * 1_000_000 for number in range(3)]
    operations = [{"schedule": {"queue": "large", "payload": payload}} for payload in payloads]
    follower.batch.Execute(batch_pb2.ExecuteRequest(operations=operations))
    assert [d.task.payload for d in pop(follower, "large", max_tasks=3)] == payloads


def test_a_worker_streams_both_ways_through_a_follower(leader, follower):
    stream = DueStream(follower.queues, ["streamed"], max_in_flight=1)
    for id in "first", "second":
        schedule(leader, id, "streamed")
    [first] = stream.take(1)
    stream.send(acks=[first.token])
    assert stream.take(1, "outcomes")[0].outcome == queue_pb2.ACK_OUTCOME_DONE
    assert stream.take(1)[0].task.id == "second"
    stream.send(acks=["not a token"])
    with refused(CODE.INVALID_ARGUMENT):
        stream.take(1)


@pytest.mark.parametrize("read", ["leader", "replica"])
def test_a_watch_waits_where_the_header_says_until_it_is_cancelled(leader, follower, read):
    host, other = (leader, follower) if read == "leader" else (follower, leader)
    await_waiters(leader, 0)
    watch = follower.client(read).boards.WatchTopN(boards.WatchTopNRequest(board=f"watch {read}"))
    assert not next(watch).entries
    await_waiters(host, 1)
    assert other.metric("rung_waiters") == 0
    increment(leader, board=f"watch {read}")
    assert next(watch).entries[0].member == "mia"
    watch.cancel()
    await_waiters(host, 0)


def start_long_wait(node, timeout):
    call = node.channel.unary_unary("/rung.v1.QueueService/PopDue")
    return call.future(LONG_WAIT.SerializeToString(), timeout=timeout)


def test_cancelling_reaches_the_leader(leader, follower):
    await_waiters(leader, 0)
    calls = [start_long_wait(follower, 3600), DueStream(follower.queues, ["waits"]).call]
    await_waiters(leader, 2)
    for call in calls:
        call.cancel()
    await_waiters(leader, 0)


def test_the_leader_keeps_the_callers_deadline(cluster):
    leader, follower = cluster.leader(), cluster.followers()[0]
    call = start_long_wait(follower, timeout=3)
    await_waiters(leader, 1)
    follower.freeze()  # So that it cannot be the follower that ends the wait.
    wait_until(lambda: leader.metric("rung_waiters") == 0, "the deadline", timeout=10)
    with refused(CODE.DEADLINE_EXCEEDED):
        call.result()


def test_the_cli_asks_for_a_replica(leader, follower):
    increment(leader, board="cli")
    eventually(lambda: top(follower.replica, "cli"))
    before = follower.metric("rung_forwarded_total")
    assert reply(follower, "--replica", "top", "cli")["entries"][0]["member"] == "mia"
    await_forwarded(follower, before, "rung --replica top")
    assert reply(follower, "top", "cli")["entries"][0]["member"] == "mia"
    assert follower.metric("rung_forwarded_total") > before


def test_an_errors_reason_passes_through_a_follower(follower):
    schedule(follower, queue="typed")
    with pytest.raises(grpc.RpcError) as failure:
        follower.sets.Add(set_pb2.SetServiceAddRequest(key="typed", members=[b"a"]))
    assert reason_of(failure.value) == "WRONG_TYPE"


def test_calls_that_cannot_reach_the_leader_are_counted_and_say_why(new_cluster):
    cluster = new_cluster()
    leader = cluster.new_node("--advertise", f"127.0.0.1:{free_port()}").start()
    follower = cluster.new_node().start()
    watch = follower.boards.WatchTopN(boards.WatchTopNRequest(board="b"), timeout=1)
    write = boards.AddScoreRequest(board="b", member="mia")
    for call in lambda: follower.boards.AddScore(write, timeout=1), lambda: next(watch):
        with pytest.raises(grpc.RpcError) as failure:
            call()
        assert "--advertise" in failure.value.details()
        assert reason_of(failure.value) == "NOT_LEADER"
    assert follower.metric("rung_forward_failures_total") == 2
    assert "--advertise" in follower.log()
    assert top(leader) == {}


def test_a_forwarded_write_whose_leader_dies_is_in_doubt(new_cluster):
    cluster = new_cluster().grow(2)
    leader, [follower] = cluster.leader(), cluster.followers()
    increment(follower)
    before = follower.metric("rung_forwarded_total")
    leader.freeze()
    call = follower.channel.unary_unary("/rung.v1.LeaderboardService/AddScore").future(b"")
    await_forwarded(follower, before + 1, "the write")
    leader.kill()
    assert reason_of(call.exception()) == "IN_DOUBT"
    assert follower.metric("rung_forward_failures_total") == 1
