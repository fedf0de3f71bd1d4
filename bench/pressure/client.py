"""Calls to one server, and quick ways to fill it."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import grpc
import harness  # noqa: F401 (It puts the generated stubs on the path.)
from rung.v1.admin_pb2_grpc import AdminServiceStub
from rung.v1.batch_pb2 import ExecuteRequest, ExecuteResponse
from rung.v1.leaderboard_pb2 import AddScoreRequest, WatchTopNRequest
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub
from rung.v1.queue_pb2_grpc import QueueServiceStub
from rung.v1.sorted_set_pb2_grpc import SortedSetServiceStub

BATCH = 1000
IN_FLIGHT = 4
BATCH_NUMBER = "######"
FULL = grpc.StatusCode.RESOURCE_EXHAUSTED


def scaled(count: int, scale: float) -> int:
    """In whole batches."""
    return max(1, round(count * scale / BATCH)) * BATCH


def numbered(**operation: Any) -> bytes:
    """A batch of this operation, where `{n}` becomes BATCH_NUMBER and the place in the batch."""

    def fill_in(field: Any, number: str) -> Any:
        if isinstance(field, dict):
            return {name: fill_in(value, number) for name, value in field.items()}
        if isinstance(field, list):
            return [fill_in(value, number) for value in field]
        if isinstance(field, bytes):
            return field.replace(b"{n}", number.encode())
        return field.replace("{n}", number) if isinstance(field, str) else field

    operations = [fill_in(operation, f"{BATCH_NUMBER}{place:03}") for place in range(BATCH)]
    return bytes(ExecuteRequest(operations=operations).SerializeToString())


class Client:
    def __init__(self, port: int) -> None:
        self.channel = grpc.insecure_channel(f"127.0.0.1:{port}")
        self.admin = AdminServiceStub(self.channel)
        self.boards = LeaderboardServiceStub(self.channel)
        self.queues = QueueServiceStub(self.channel)
        self.sorted_sets = SortedSetServiceStub(self.channel)
        self._execute = self.channel.unary_unary(
            "/rung.v1.BatchService/Execute", response_deserializer=ExecuteResponse.FromString
        )

    def execute(self, operations: Iterable[Any]) -> Any:
        return self._execute(ExecuteRequest(operations=operations).SerializeToString()).results

    def batches(self, count: int, **operation: Any) -> Iterator[Any]:
        """Runs an operation `count` times, with `{n}` as 000000000 and up. Yields batches' results.

        One batch is encoded and then renumbered, because Python is slower than the server.
        """
        template, calls = numbered(**operation), deque[Any]()
        for number in range(count // BATCH):
            request = template.replace(BATCH_NUMBER.encode(), b"%06d" % number)
            calls.append(self._execute.future(request))
            if len(calls) == IN_FLIGHT:
                yield calls.popleft().result().results
        for call in calls:
            yield call.result().results

    def repeat(self, count: int, **operation: Any) -> None:
        """As `batches`, for an operation that must succeed."""
        for results in self.batches(count, **operation):
            assert not results[-1].HasField("error"), results[-1].error.message

    def repeat_until_full(self, **operation: Any) -> int:
        """Returns about how many succeeded."""
        for number, results in enumerate(self.batches(10**9, **operation)):
            if results[-1].HasField("error"):
                assert results[-1].error.code == FULL.value[0], results[-1].error.message
                return number * BATCH
        raise AssertionError("the server has no memory limit")

    def watch_a_large_top(self, watchers: int) -> list[Any]:
        """Opens streams on 1,000 entries with 1 KiB of metadata each. Messages stay bytes."""
        self.repeat(1000, add_score={"board": "watched", "member": "{n}", "metadata": bytes(1024)})
        watch = self.channel.unary_stream("/rung.v1.LeaderboardService/WatchTopN")
        request = WatchTopNRequest(board="watched", n=1000).SerializeToString()
        return [watch(request) for _ in range(watchers)]

    def change_the_watched_top(self, score: float) -> None:
        self.boards.AddScore(AddScoreRequest(board="watched", member="000000000", score=score))


def read_one_each(streams: list[Any]) -> int:
    """Returns how many streams had a message. A server that is short of buffers ends the others."""
    served = 0
    for stream in streams:
        try:
            next(stream)
            served += 1
        except grpc.RpcError as error:
            if error.code() not in (FULL, grpc.StatusCode.CANCELLED):
                raise
    return served


def print_header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n| --- |{' ---: |' * (len(columns) - 1)}")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
