"""What must not happen to a board by the way: in an update, a close, a conversion or a rush."""

import json

import grpc
from harness import refused
from rung.v1 import batch_pb2, calendar_pb2, queue_pb2, sorted_set_pb2
from rung.v1 import leaderboard_pb2 as pb
from test_leaderboards import INVALID, NOT_FOUND, add, create, everyone, score, update, watch

PARIS = {"period": "PERIOD_WEEKLY", "weekday": "WEEKDAY_FRIDAY", "time_zone": "Europe/Paris"}


def close(server):
    return server.boards.CloseSeason(pb.CloseSeasonRequest(board="b")).closed


def next_close_task(server):
    [delivery] = server.queues.PopDue(queue_pb2.PopDueRequest(queues=["q"])).deliveries
    return json.loads(delivery.task.payload)


def test_an_update_changes_only_the_part_of_the_calendar_that_it_gives(server):
    create(server, seasons={"calendar": PARIS, "grace": {"seconds": 5, "nanos": 1000}})
    seasons = update(server, seasons={"calendar": {"local_time": "04:00"}}).seasons
    assert seasons.calendar == calendar_pb2.Calendar(local_time="04:00", **PARIS)
    assert update(server, seasons={"calendar": {}}).seasons == seasons
    assert update(server, seasons={"grace": {"seconds": 9}}).seasons.grace.nanos == 0

    monthly = update(server, seasons={"calendar": {"period": "PERIOD_MONTHLY"}}).seasons.calendar
    assert (monthly.local_time, monthly.time_zone) == ("04:00", "Europe/Paris")


def test_an_update_starts_no_seasons_by_the_way(server):
    create(server)
    assert not update(server, "seasons.keep", "seasons.calendar.time_zone").HasField("seasons")
    zone, time = {"time_zone": "Asia/Tokyo"}, {"local_time": "04:00"}
    for calendar in (zone, time, zone | time):
        with refused(INVALID, "period"):
            update(server, seasons={"calendar": calendar})
    daily = update(server, seasons={"calendar": {"period": "PERIOD_DAILY", **time}})
    assert daily.seasons.calendar.local_time == "04:00"


def test_a_page_token_is_refused_on_another_board(server):
    server.boards.AddScores(
        pb.AddScoresRequest(scores=[score(m, 1, b) for m in "xy" for b in "ab"])
    )
    token = server.boards.TopN(pb.TopNRequest(board="a", n=1)).next_page_token
    with refused(INVALID, "page_token"):
        server.boards.TopN(pb.TopNRequest(board="b", page_token=token))


def test_an_unpaid_season_outlasts_keep(server):
    create(server, seasons={"keep": 1, "close_queue": "q"})
    add(server, "mia", 1)
    for _ in range(3):
        close(server)
        server.restart()
    assert everyone(server, **next_close_task(server))[0].member == "mia"


def test_a_close_task_never_finds_the_season_of_a_later_board(server):
    create(server, seasons={"close_queue": "q"})
    close(server)
    server.boards.DeleteBoard(pb.DeleteBoardRequest(board="b"))
    create(server.restart(), seasons={})
    close(server)
    with refused(NOT_FOUND, "no such season"):
        everyone(server, **next_close_task(server))


def test_a_close_queue_of_another_type_is_logged_and_counted(server):
    create(server, seasons={"close_queue": "q"})
    add(server, "mia", 1, board="q")
    assert close(server).state == pb.SEASON_STATE_CLOSING
    assert "a season cannot close" in server.log()
    assert server.metric("rung_blocked_boards") == 1


def test_a_sorted_set_becomes_a_board_with_the_same_ranking(server):
    members = [{"member": b"p%d" % i, "score": i % 5} for i in range(1500)]
    server.sorted_sets.Add(sorted_set_pb2.SortedSetServiceAddRequest(key="b", members=members))
    before, exported = everyone(server), server.cli("export", "b").stdout
    server.cli("board", "create", "b", "--convert")
    assert server.restart().boards.GetBoard(pb.GetBoardRequest(board="b")).total == 1500
    assert (everyone(server), server.cli("export", "b").stdout) == (before, exported)


def test_a_large_board_switches_to_dense_ranks(server):
    server.boards.AddScores(
        pb.AddScoresRequest(scores=[score(f"p{i}", i // 2) for i in range(5000)])
    )
    assert update(server, rank_style=pb.RANK_STYLE_DENSE).rank_style == pb.RANK_STYLE_DENSE
    assert server.boards.Rank(pb.RankRequest(board="b", member="p0")).entry.rank == 2500
    assert server.restart().boards.Rank(pb.RankRequest(board="b", member="p0")).entry.rank == 2500


def test_a_scan_does_not_go_on_after_a_restart(server):
    server.boards.AddScores(pb.AddScoresRequest(scores=[score(f"p{i}", i) for i in range(200)]))
    token = server.boards.ScanBoard(pb.ScanBoardRequest(board="b", page_size=10)).next_page_token
    with refused(grpc.StatusCode.ABORTED, "start again"):
        server.restart().boards.ScanBoard(pb.ScanBoardRequest(board="b", page_token=token))


def test_refused_time_zones_take_no_memory(server):
    def refuse(numbers):
        boards = [
            {"name": "b", "seasons": {"calendar": {"time_zone": f"Z{n:060}"}}} for n in numbers
        ]
        operations = [{"create_board": {"board": board}} for board in boards]
        results = server.batch.Execute(batch_pb2.ExecuteRequest(operations=operations)).results
        assert {result.error.code for result in results} == {INVALID.value[0]}
        return server.metric("rung_memory_used_bytes")

    # The same names at first, until the server's buffers have reached their size.
    before = max(refuse(range(2000)) for _ in range(20))
    used = [refuse(range(start, start + 2000)) for start in range(0, 40_000, 2000)]
    assert min(used[-3:]) - before < 2 << 20


def test_watchers_of_a_large_top_share_one_copy(server):
    scores = [score(f"p{i}", i, metadata=b"m" * 1024) for i in range(1000)]
    server.boards.AddScores(pb.AddScoresRequest(scores=scores))
    before = server.metric("rung_memory_used_bytes")
    # These read nothing, and their small window leaves each message waiting in the server.
    options = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with grpc.insecure_channel(server.address, options) as channel:
        stub = type(server.boards)(channel)
        stalled = [stub.WatchTopN(pb.WatchTopNRequest(board="b", n=1000 - i)) for i in range(100)]
        for watcher in stalled:
            watcher.initial_metadata()
        assert len(next(watch(server, n=1000)).entries) == 1000
        assert server.metric("rung_memory_used_bytes") - before < 25 << 20
        assert [len(next(watcher).entries) for watcher in stalled[::25]] == [1000, 975, 950, 925]
