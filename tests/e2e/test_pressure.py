"""A server that is full, or is asked for too much at once, says why and stays useful."""

import uuid

import grpc
import pytest
from harness import refused
from rig.loopback import wait_until
from rung.v1 import admin_pb2, batch_pb2, leaderboard_pb2, queue_pb2, set_pb2

FULL = grpc.StatusCode.RESOURCE_EXHAUSTED


def one_point(member="mia", **fields):
    mode = leaderboard_pb2.SCORE_MODE_INCREMENT
    return leaderboard_pb2.AddScoreRequest(
        board="points", member=member, score=1, mode=mode, **fields
    )


def execute(server, kind, requests, **fields):
    operations = [batch_pb2.Operation(**{kind: request}) for request in requests]
    return server.batch.Execute(batch_pb2.ExecuteRequest(operations=operations, **fields)).results


def test_a_request_id_is_remembered_for_as_long_as_the_flag_says(start_server):
    server = start_server("--request-id-ttl", "2s")
    match = one_point(request_id="match-1")
    assert [server.boards.AddScore(match).entry.score for _ in range(2)] == [1, 1]
    wait_until(lambda: server.boards.AddScore(match).entry.score == 2, "the id to be forgotten")


@pytest.mark.parametrize("ttl", ["10", "0s", "-5m", "inf", "169h", "soon"])
def test_a_time_for_request_ids_that_is_unclear_or_out_of_range_is_refused(server, ttl):
    server.stop()
    server.flags = [f"--request-id-ttl={ttl}"]
    assert server.launch().process.wait(timeout=10) == 2
    assert "give a time from 1s to 168h" in server.log()


def test_status_and_metrics_show_the_memory_of_request_ids(server):
    for _ in range(2000):
        server.boards.AddScore(one_point(request_id=str(uuid.uuid4())))
    status = server.admin.GetStatus(admin_pb2.GetStatusRequest())
    owners = status.memory_by_owner
    assert owners.request_ids > 2000 * 36
    assert owners.data + owners.request_ids + owners.clients + owners.backups == status.memory.used
    assert server.metric("rung_memory_owner_bytes", owner="request_ids") == owners.request_ids
    assert "request ids" in server.cli("status").stdout


def test_workers_pay_every_reward_on_a_full_server(start_server):
    server = start_server("--in-memory", "--max-memory", "64MiB")
    execute(server, "schedule", [queue_pb2.ScheduleRequest(queue="rewards")] * 1000)
    with refused(FULL, "in data; delete some"):
        for _ in range(1000):
            ballast = queue_pb2.ScheduleRequest(queue="ballast", payload=bytes(1 << 20))
            server.queues.Schedule(ballast)

    pop = queue_pb2.PopDueRequest(queues=["rewards"], max_tasks=1000)
    for delivery in server.queues.PopDue(pop).deliveries:
        scores = [one_point(delivery.task.id)]
        server.boards.AddScores(leaderboard_pb2.AddScoresRequest(scores=scores, ack=delivery.token))
    assert server.boards.TopN(leaderboard_pb2.TopNRequest(board="points")).total == 1000


def test_a_batch_that_would_stall_the_server_is_cut_short(server):
    server.boards.AddScore(one_point("0"))
    server.sets.Add(
        set_pb2.SetServiceAddRequest(key="friends", members=[b"%d" % i for i in range(10_000)])
    )
    among = leaderboard_pb2.RankAmongRequest(board="points", set="friends", n=1)
    results = execute(server, "rank_among", [among] * 1000)
    assert [result.WhichOneof("response") for result in results[9:11]] == ["rank_among", "error"]
    assert results[-1].error.code == FULL.value[0]
