import grpc
import pytest
from harness import wait_until
from rung.v1 import batch_pb2 as pb
from rung.v1 import leaderboard_pb2 as boards

CODE = grpc.StatusCode
INCREMENT = pb.Operation(
    add_score=dict(board="b", member="mia", score=1, mode=boards.SCORE_MODE_INCREMENT)
)
MIXED = [INCREMENT, pb.Operation(set_add=dict(key="s", members=[b"x"]))]


def numbered(sequence, operations=MIXED, **fields):
    fields = {"client_id": "c", "answered_below": sequence, **fields}
    return pb.PipelineRequest(operations=operations, sequence=sequence, **fields)


def send(server, *batches):
    return list(server.batch.Pipeline(iter(batches)))


def send_bytes(server, batch):
    pipeline = server.channel.stream_stream("/rung.v1.BatchService/Pipeline")
    return pb.PipelineResponse.FromString(next(pipeline(iter([batch]))))


def score(server):
    return sum(entry.score for entry in server.boards.TopN(boards.TopNRequest(board="b")).entries)


def test_a_repeat_gets_its_first_reply_after_a_kill(server):
    first = send(server, numbered(1), numbered(2, answered_below=1))
    assert [reply.sequence for reply in first] == [1, 2]
    server.restart()
    assert send(server, numbered(1), numbered(2)) == first
    _, late = send(server, numbered(3), numbered(2))
    assert late.error.code == CODE.FAILED_PRECONDITION.value[0]
    assert score(server) == 3


def test_a_number_counts_whatever_the_order_of_the_fields(server):
    [first] = send(server, numbered(1))
    number_first = numbered(1, []).SerializeToString()
    operations = pb.PipelineRequest(operations=MIXED).SerializeToString()
    assert send_bytes(server, number_first + operations) == first
    assert score(server) == 1


def test_a_silent_client_is_told_that_it_is_forgotten(start_server):
    server = start_server("--request-id-ttl", "1s")
    send(server, numbered(1))
    wait_until(lambda: send(server, numbered(1))[0].HasField("error"), "the client to be forgotten")
    replies = send(server, numbered(1), numbered(2))
    assert [reply.error.info.reason for reply in replies] == ["CLIENT_UNKNOWN"] * 2
    assert score(server) == 1


@pytest.mark.parametrize(
    "batch",
    [
        numbered(0),
        numbered(1, client_id=""),
        numbered(1, client_id="c" * 65),
        numbered(1, request_id="r"),
    ],
)
def test_a_malformed_number_runs_nothing(server, batch):
    assert send(server, batch)[0].error.code == CODE.INVALID_ARGUMENT.value[0]
    assert score(server) == 0
