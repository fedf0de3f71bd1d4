"""The busiest requests are read without Protobuf when they come in the usual form.

An unknown field sends a request the general way, so each test compares the two ways.
"""

import random
import time

import grpc
import pytest
from rung.v1 import batch_pb2, queue_pb2
from rung.v1 import leaderboard_pb2 as pb

UNKNOWN_FIELD = b"\xf8\x07\x01"

REQUESTS = {
    "add_score": pb.AddScoreRequest(
        board="b",
        member="zoë",
        score=-2.5,
        mode=2,
        tiebreakers=[-1],
        metadata=b"\xff",
        team="t",
        passed_limit=2,
    ),
    "top_n": pb.TopNRequest(board="b", n=300, start_rank=1, season="current", view=pb.VIEW_MEMBERS),
    "rank": pb.RankRequest(board="b", member="mia", season="current", view=1, as_member=True),
}


@pytest.fixture
def call(server):
    """Sends bytes to a method while there is just one small board, and returns the outcome."""

    def send(path, request):
        server.batch.Execute(batch_pb2.ExecuteRequest(operations=reset))
        try:
            return server.channel.unary_unary(f"/rung.v1.{path}")(request)
        except grpc.RpcError as error:
            return error.code(), error.details()

    reset = [
        dict(key_delete=dict(keys=["b"])),
        dict(create_board=dict(board=dict(name="b", tiebreakers=[pb.ORDER_ASCENDING], teams=True))),
        dict(add_score=dict(board="b", member="mia", score=1, tiebreakers=[7], metadata=b"m")),
        dict(add_score=dict(board="b", member="ana", score=2, tiebreakers=[8])),
    ]
    return send


def variants(message):
    """The message, the message twice over, and then with one byte changed at a time."""
    whole = message.SerializeToString()
    yield from (whole, whole + whole)
    pick = random.Random(1)
    for at in range(len(whole)):
        for byte in (0, 0xFF, pick.randrange(128)):
            yield whole[:at] + bytes([byte]) + whole[at + 1 :]


def check_both_ways(call, path, message):
    assert isinstance(call(path, message.SerializeToString()), bytes)
    for request in variants(message):
        assert call(path, request) == call(path, UNKNOWN_FIELD + request), request


@pytest.mark.parametrize("kind", REQUESTS)
def test_a_call_means_the_same_either_way(call, kind):
    method = REQUESTS[kind].DESCRIPTOR.name.removesuffix("Request")
    check_both_ways(call, f"LeaderboardService/{method}", REQUESTS[kind])


def test_a_batch_means_the_same_either_way(call):
    operations = [{kind: request} for kind, request in REQUESTS.items()]
    check_both_ways(call, "BatchService/Execute", batch_pb2.ExecuteRequest(operations=operations))


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("when", ["due_time", "delay"])
def test_a_schedule_means_the_same_either_way(server, call, when, batched):
    def schedule(request):
        """The task as it was stored, less what depends on chance or the clock; or the error."""
        if batched:
            operation = b"\xf2\x01" + bytes([len(request)]) + request
            reply = call("BatchService/Execute", b"\x0a" + bytes([len(operation)]) + operation)
        else:
            reply = call("QueueService/Schedule", request)
        if not isinstance(reply, bytes):
            return reply
        if batched:
            [result] = batch_pb2.ExecuteResponse.FromString(reply).results
            if result.HasField("error"):
                return result.error
            reply = result.schedule.SerializeToString()
        task = queue_pb2.ScheduleResponse.FromString(reply).task
        task = server.queues.Cancel(queue_pb2.CancelRequest(queue=task.queue, id=task.id)).task
        asked = queue_pb2.ScheduleRequest.FromString(request)
        if not asked.HasField("due_time"):
            due = time.time() + asked.delay.ToMicroseconds() / 1e6
            assert task.due_time.ToMicroseconds() / 1e6 == pytest.approx(due, abs=10)
            task.ClearField("due_time")
        task.ClearField("create_time")
        task.id = task.id if asked.id else ""
        return task

    span = {when: dict(seconds=300, nanos=1500)}
    message = queue_pb2.ScheduleRequest(queue="q", id="zoë", payload=b"\xff", on_conflict=3, **span)
    message.priority, message.group = 2, "zoë"
    assert schedule(message.SerializeToString()).payload == b"\xff"
    for request in variants(message):
        assert schedule(request) == schedule(UNKNOWN_FIELD + request), request
