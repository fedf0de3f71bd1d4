"""The memory that it takes to remember one write's request id."""

import uuid

import harness
from rung.v1.leaderboard_pb2 import SCORE_MODE_INCREMENT, AddScoreRequest

from pressure.client import Client, print_header, print_row, scaled

IN_FLIGHT = 100


def add_points(client: Client, count: int, with_ids: bool) -> float:
    """Returns the total. All go to one member, so that the data stays as it is."""
    write = AddScoreRequest(board="points", member="mia", score=1, mode=SCORE_MODE_INCREMENT)
    for _ in range(count // IN_FLIGHT):
        calls = []
        for _ in range(IN_FLIGHT):
            write.request_id = str(uuid.uuid4()) if with_ids else ""
            calls.append(client.boards.AddScore.future(write))
        total: float = max(call.result().entry.score for call in calls)
    return total


def report_request_ids(scale: float) -> None:
    ids, warm_up = scaled(100_000, scale), 5000
    with harness.rung(durable=False) as server:
        client = Client(server.grpc_port)
        add_points(client, warm_up, with_ids=False)
        allocated, resident = server.metrics()["memory_used_bytes"], server.resident_bytes()
        assert add_points(client, ids, with_ids=True) == warm_up + ids
        allocated = server.metrics()["memory_used_bytes"] - allocated
        resident = server.resident_bytes() - resident
    print_header("Bytes a request id", "Allocated", "Resident")
    print_row(f"{ids:,} `AddScore` with UUIDs", round(allocated / ids), round(resident / ids))
