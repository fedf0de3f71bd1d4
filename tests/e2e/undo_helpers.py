"""What the tests of undo share, on a folder and on PostgreSQL."""

from google.protobuf.timestamp_pb2 import Timestamp
from rung.v1 import admin_pb2, leaderboard_pb2, queue_pb2

PLAYERS = ["ana", "bo", "cy", "di", "eli"]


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


def play_with_every_option(server):
    """Makes the board `league` and the queue `mail`, with rows on both sides of a checkpoint."""
    tiers = [{"name": name, "promote": 1, "demote": 1} for name in ("bronze", "gold")]
    board = {"seasons": {"rolling": 2}, "league": {"cohort_size": 2, "tiers": tiers}, "teams": True}
    server.boards.CreateBoard(leaderboard_pb2.CreateBoardRequest(board={"name": "league", **board}))
    settings = {"ordered": True, "max_attempts": 4}
    server.queues.UpdateQueue(queue_pb2.UpdateQueueRequest(queue="mail", settings=settings))
    tasks = [
        {"id": "first", "group": "g", "headers": {"to": "ana"}},
        {"id": "leap", "repeat": {"calendar": {"cron": "0 4 29 2 *", "time_zone": "Asia/Tokyo"}}},
        {"id": "second", "group": "g", "expire_after": {"seconds": 3600}},
        {"id": "urgent", "priority": 1, "payload": b"now"},
    ]
    for season in range(2):
        for n, member in enumerate(PLAYERS):
            team = f"team{(n + season) % 2}"
            score(server, member, n // 2 + season, "league", team=team, metadata=member.encode())
        for task in tasks[2 * season : 2 * season + 2]:
            server.queues.Schedule(queue_pb2.ScheduleRequest(queue="mail", **task))
        if season == 0:
            server.cli("close-season", "league")
            server.cli("checkpoint")
    server.cli("hide", "league", "cy")


def every_view(server):
    """What reads show of those two keys."""
    boards, pb, of = server.boards, leaderboard_pb2, {"board": "league"}
    views = [boards.GetBoard(pb.GetBoardRequest(**of))]
    views += [boards.TopN(pb.TopNRequest(view=view, **of)) for view in pb.View.values()]
    for season in "current", "previous":
        views.append(boards.GetTeam(pb.GetTeamRequest(team="team0", season=season, **of)))
        for member in PLAYERS:
            views.append(boards.GetCohort(pb.GetCohortRequest(member=member, season=season, **of)))
    pending = queue_pb2.ListTasksRequest(queue="mail", state=queue_pb2.TASK_STATE_PENDING)
    queue = server.queues.GetQueue(queue_pb2.GetQueueRequest(queue="mail")).queue
    return [*views, queue.settings, queue.groups, server.queues.ListTasks(pending)]


def check_every_option_is_restored(server, backup):
    play_with_every_option(server)
    before, moment = every_view(server), now()
    server.cli("backup", backup)
    for source in ["--at", moment], ["--from", backup]:
        server.cli("delete", "league", "mail")
        for key in "league", "mail":
            server.cli("restore", key, *source)
        assert every_view(server) == before
    server.cli("resume", "mail")
    leased = server.queues.PopDue(queue_pb2.PopDueRequest(queues=["mail"], max_tasks=9)).deliveries
    assert [delivery.task.id for delivery in leased] == ["urgent", "first"]


def start_large_restore(server):
    """Deletes the queue `big`, and returns the moment and a restore that has loaded a part."""
    for number in range(12):
        request = queue_pb2.ScheduleRequest(queue="big", id=str(number), payload=bytes(900_000))
        server.queues.Schedule(request)
    server.cli("delete", "big")
    request = admin_pb2.RestoreKeyRequest(key="big", time=trail(server)[0].undo_time)
    restore = server.admin.RestoreKey(request)
    next(progress for progress in restore if progress.bytes_read > 10_000_000)
    return request.time.ToJsonString(), restore


def finish_large_restore(server, moment):
    """Nothing of it may be there, unless all is."""
    done = server.cli("restore", "big", "--at", moment, check=False)
    assert done.returncode == 0 or "never overwrites" in done.stderr
    assert server.queues.GetQueue(queue_pb2.GetQueueRequest(queue="big")).queue.pending == 12
