import grpc
import pytest
from harness import refused
from rung.v1 import batch_pb2 as pb
from rung.v1 import leaderboard_pb2 as boards

INVALID = grpc.StatusCode.INVALID_ARGUMENT


def increment(member, **fields):
    score = dict(board="b", member=member, score=1, mode=boards.SCORE_MODE_INCREMENT, **fields)
    return pb.Operation(add_score=score)


def score_of(server, member):
    return server.boards.Rank(boards.RankRequest(board="b", member=member)).entry.score


def execute(server, *operations, **fields):
    return server.batch.Execute(pb.ExecuteRequest(operations=operations, **fields)).results


def test_operations_run_in_order_and_a_failure_undoes_nothing(server):
    results = execute(
        server,
        increment("mia"),
        pb.Operation(set_add=dict(key="b", members=[b"x"])),
        pb.Operation(),
        pb.Operation(top_n=dict(board="b")),
    )
    assert results[0].add_score.entry.rank == 1
    assert results[1].error.code == grpc.StatusCode.FAILED_PRECONDITION.value[0]
    assert results[2].error.code == INVALID.value[0]
    assert [entry.member for entry in results[3].top_n.entries] == ["mia"]


def test_every_kind_of_operation_reaches_its_method(server):
    kinds = [field.name for field in pb.Operation.DESCRIPTOR.fields]
    results = execute(server, *(pb.Operation(**{kind: {}}) for kind in kinds))
    for kind, result in zip(kinds, results, strict=True):
        assert result.WhichOneof("response") in (kind, "error")
        assert "empty or unknown" not in result.error.message, kind


def test_a_repeated_batch_is_applied_once(server):
    first = execute(server, increment("mia"), request_id="once")
    assert execute(server, increment("mia"), request_id="once") == first
    with refused(INVALID, "different request"):
        execute(server, increment("zoe"), request_id="once")
    assert score_of(server, "mia") == 1


@pytest.mark.parametrize(
    "operations, message",
    [
        ([increment("mia")] * 10_001, "the limit is 10000"),
        ([increment("mia"), increment("zoe", request_id="x")], "operations[1] has a request_id"),
        ([increment("m" * 60_000)] * 72, "the limit is 4 MiB"),
    ],
)
def test_a_refused_batch_changes_nothing(server, operations, message):
    with refused(INVALID, message):
        execute(server, *operations)
    assert server.boards.TopN(boards.TopNRequest(board="b")).total == 0


def test_a_batch_leases_no_more_than_its_reply_can_carry(server):
    for _ in range(6):
        execute(server, pb.Operation(schedule=dict(queue="q", payload=b"x" * 2**20)))
    pop = pb.Operation(pop_due=dict(queues=["q"]))
    first, second = execute(server, *[pop] * 6), execute(server, *[pop] * 6)
    assert first[-1].error.code == grpc.StatusCode.RESOURCE_EXHAUSTED.value[0]
    assert sum(len(result.pop_due.deliveries) for result in [*first, *second]) == 6


def test_the_errors_of_malformed_and_refused_operations_cannot_overfill_the_reply(server):
    for id, size in [("large", 2**20), ("half", (384 << 10) - 4096)]:
        execute(server, pb.Operation(schedule=dict(queue="q", id=id, payload=b"x" * size)))
    reads = [
        pb.Operation(get_task=dict(queue="q", id=id)) for id in ["large", "large", "half", "large"]
    ]
    in_milliseconds = pb.Operation(
        schedule=dict(queue="q", due_time=dict(seconds=1_800_000_000_000))
    )
    results = execute(server, *reads, *[in_milliseconds] * 9000)
    assert len(results[3].get_task.task.payload) == 2**20
    assert "milliseconds" in results[4].error.message
    assert results[-1].error.code == grpc.StatusCode.OUT_OF_RANGE.value[0]

    results = execute(server, *reads, *reads[:1] * 9996)
    assert len(results[3].get_task.task.payload) == 2**20
    assert results[-1].error.info.reason == "REQUEST_FULL"


def test_a_pipeline_replies_in_order_and_outlives_a_refused_batch(server):
    batches = [pb.PipelineRequest(operations=[increment("mia")] * 3) for _ in range(100)]
    batches.insert(50, pb.PipelineRequest(operations=[increment("mia", request_id="x")]))
    replies = list(server.batch.Pipeline(iter(batches)))
    assert replies.pop(50).error.code == INVALID.value[0]
    scores = [result.add_score.entry.score for reply in replies for result in reply.results]
    assert scores == list(range(1, 301))
