"""What the tests of undo share, on a folder and on PostgreSQL."""

from google.protobuf.timestamp_pb2 import Timestamp
from rung.v1 import admin_pb2, leaderboard_pb2


def now():
    moment = Timestamp()
    moment.GetCurrentTime()
    return moment.ToJsonString()


def score(server, member, points=1, board="arena", **fields):
    request = leaderboard_pb2.AddScoreRequest(board=board, member=member, score=points, **fields)
    return server.boards.AddScore(request)


def standings(server, board="arena"):
    entries = server.boards.TopN(leaderboard_pb2.TopNRequest(board=board, n=100)).entries
    return [(entry.member, entry.score) for entry in entries]


def trail(server, **fields):
    return server.admin.ListAuditEntries(admin_pb2.ListAuditEntriesRequest(**fields)).entries


def last_undo_time(server):
    return trail(server)[0].undo_time.ToJsonString()
