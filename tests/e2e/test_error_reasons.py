"""Programs tell errors apart by google.rpc.ErrorInfo, and need not read messages."""

import re

import grpc
import pytest
from harness import ROOT, reason_of

# isort: split
from rung.v1 import batch_pb2, queue_pb2, set_pb2
from rung.v1 import leaderboard_pb2 as boards


def test_a_call_and_a_batchs_operation_give_the_same_reason(server):
    server.queues.Schedule(queue_pb2.ScheduleRequest(queue="q"))
    add = set_pb2.SetServiceAddRequest(key="q", members=[b"a"])
    with pytest.raises(grpc.RpcError) as failure:
        server.sets.Add(add)
    assert reason_of(failure.value) == "WRONG_TYPE"

    scores = boards.AddScoresRequest(scores=[{"board": "q", "member": "mia"}])
    batch = batch_pb2.ExecuteRequest(operations=[{"set_add": add}, {"add_scores": scores}])
    results = server.batch.Execute(batch).results
    assert [result.error.info.reason for result in results] == ["WRONG_TYPE"] * 2


def test_a_board_with_too_many_seasons_is_a_full_key(server):
    board = {"name": "b", "seasons": {"grace": {"seconds": 3600}}}
    server.boards.CreateBoard(boards.CreateBoardRequest(board=board))
    closes = batch_pb2.ExecuteRequest(operations=[{"close_season": {"board": "b"}}] * 10_000)
    last = [server.batch.Execute(closes).results[-1] for _ in range(5)]
    assert [result.error.info.reason for result in last] == [""] * 4 + ["KEY_FULL"]


def test_an_error_that_its_code_explains_has_no_reason(server):
    with pytest.raises(grpc.RpcError) as failure:
        server.boards.AddScore(boards.AddScoreRequest(board=""))
    assert reason_of(failure.value) is None


def test_the_api_reference_lists_every_reason():
    defined = re.findall(r'\{"([A-Z_]+)", absl', (ROOT / "core/base/reason.cc").read_text())
    listed = re.findall(r"//   ([A-Z_]+) ", (ROOT / "proto/rung/v1/error.proto").read_text())
    assert defined and defined == listed
