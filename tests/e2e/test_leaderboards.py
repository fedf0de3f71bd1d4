"""LeaderboardService over gRPC. The rules themselves are tested in tests/core/board."""

import json
import time

import grpc
import pytest
from google.protobuf.duration_pb2 import Duration
from google.protobuf.field_mask_pb2 import FieldMask
from harness import refused
from rung.v1 import batch_pb2, calendar_pb2, queue_pb2, set_pb2, sorted_set_pb2
from rung.v1 import leaderboard_pb2 as pb

INVALID = grpc.StatusCode.INVALID_ARGUMENT
PRECONDITION = grpc.StatusCode.FAILED_PRECONDITION
NOT_FOUND = grpc.StatusCode.NOT_FOUND
QUICKLY = Duration(nanos=50_000_000)


def score(member, points, board="b", **fields):
    return pb.AddScoreRequest(board=board, member=member, score=points, **fields)


def add(server, member, points, **fields):
    return server.boards.AddScore(score(member, points, **fields))


def create(server, name="b", **settings):
    return server.boards.CreateBoard(pb.CreateBoardRequest(board=pb.Board(name=name, **settings)))


def update(server, *paths, **settings):
    board = pb.Board(name="b", **settings)
    request = pb.UpdateBoardRequest(board=board, update_mask=FieldMask(paths=paths))
    return server.boards.UpdateBoard(request).board


def everyone(server, board="b", **fields):
    request = pb.TopNRequest(board=board, n=1000, **fields)
    entries = []
    while True:
        page = server.boards.TopN(request)
        entries += page.entries
        request.page_token = page.next_page_token
        if not request.page_token:
            return entries


def standings(entries):
    return [(entry.rank, entry.member, entry.score) for entry in entries]


def watch(server, **fields):
    request = pb.WatchTopNRequest(board="b", min_interval=QUICKLY, **fields)
    return server.boards.WatchTopN(request, timeout=30)


def test_scores_in_and_ranks_out(server):
    add(server, "mia", 10)
    add(server, "ana", 5)
    moved = add(server, "ana", 7, mode=pb.SCORE_MODE_INCREMENT)
    assert (moved.changed, moved.previous_rank, moved.entry.rank) == (True, 2, 1)
    assert not moved.HasField("season")

    top = server.boards.TopN(pb.TopNRequest(board="b", start_rank=2))
    assert (standings(top.entries), top.total) == ([(2, "mia", 10)], 2)
    rank = server.boards.Rank(pb.RankRequest(board="b", member="mia"))
    assert (rank.entry.rank, rank.total, rank.percentile) == (2, 2, 50)
    around = server.boards.Around(pb.AroundRequest(board="b", member="mia", n=5))
    assert standings(around.entries) == [(1, "ana", 12), (2, "mia", 10)]


def test_friends_come_from_a_list_and_a_set(server):
    server.boards.AddScores(pb.AddScoresRequest(scores=[score(f"p{i}", -i) for i in range(5)]))
    server.sets.Add(set_pb2.SetServiceAddRequest(key="friends", members=[b"p4", b"\xff"]))
    group = server.boards.RankAmong(pb.RankAmongRequest(board="b", members=["p1"], set="friends"))
    assert [(e.member, e.rank, e.group_rank) for e in group.entries] == [("p1", 2, 1), ("p4", 5, 2)]


def test_bad_requests_are_refused_and_change_nothing(server):
    with refused(INVALID, "NaN"):
        add(server, "mia", float("nan"))
    with refused(INVALID, "mode is 9"):
        add(server, "mia", 1, mode=9)
    with refused(INVALID, "request_id"):
        server.boards.AddScores(pb.AddScoresRequest(scores=[score("mia", 1, request_id="x")]))
    with refused(INVALID, "ack"):
        server.boards.AddScores(pb.AddScoresRequest(scores=[score("mia", 1)], ack="nonsense"))
    with refused(INVALID, "rank_style"):
        create(server, rank_style=-1)
    with refused(INVALID, "time_zone"):
        create(server, seasons={"calendar": {"time_zone": "Berlin"}})
    with refused(INVALID, "n is -1"):
        next(watch(server, n=-1))
    with refused(INVALID, "min_interval"):
        next(server.boards.WatchTopN(pb.WatchTopNRequest(board="b", min_interval={"nanos": 1})))
    assert not server.boards.ListBoards(pb.ListBoardsRequest()).boards


def test_every_setting_comes_back_after_a_restart(server):
    calendar = calendar_pb2.Calendar(
        period=calendar_pb2.PERIOD_WEEKLY,
        weekday=calendar_pb2.WEEKDAY_SUNDAY,
        local_time="04:30",
        time_zone="Europe/Berlin",
    )
    board = pb.Board(
        name="b",
        order=pb.ORDER_ASCENDING,
        mode=pb.SCORE_MODE_SET,
        rank_style=pb.RANK_STYLE_DENSE,
        tiebreakers=[pb.ORDER_DESCENDING, pb.ORDER_ASCENDING],
        min_score=0,
        max_score=9.5,
        seasons={"calendar": calendar, "keep": 3, "grace": {"seconds": 7}, "close_queue": "q"},
    )
    assert server.boards.CreateBoard(pb.CreateBoardRequest(board=board)).created
    server.restart()
    assert server.boards.GetBoard(pb.GetBoardRequest(board="b")).board == board
    assert [b.board for b in server.boards.ListBoards(pb.ListBoardsRequest()).boards] == [board]
    assert not server.boards.CreateBoard(pb.CreateBoardRequest(board=board)).created
    server.boards.DeleteBoard(pb.DeleteBoardRequest(board="b"))
    with refused(NOT_FOUND):
        server.boards.GetBoard(pb.GetBoardRequest(board="b"))


def test_an_update_changes_only_the_fields_it_names(server):
    create(server, max_score=100, tiebreakers=[pb.ORDER_ASCENDING], seasons={"close_queue": "q"})
    board = update(server, mode=pb.SCORE_MODE_SET)
    assert (board.mode, board.max_score, board.seasons.keep) == (pb.SCORE_MODE_SET, 100, 10)
    assert update(server, "seasons.keep", seasons={"keep": 2}).seasons.close_queue == "q"
    assert not update(server, "max_score").HasField("max_score")
    assert update(server, "seasons.calendar", seasons={"calendar": {}}).seasons.HasField("calendar")
    board = update(server, "seasons.calendar")
    assert not board.seasons.HasField("calendar")
    assert server.boards.UpdateBoard(pb.UpdateBoardRequest(board=board)).board == board
    with refused(PRECONDITION, "reorder"):
        update(server, order=pb.ORDER_ASCENDING)
    with refused(PRECONDITION, "taken away"):
        update(server, "seasons")
    with refused(INVALID, "colour"):
        update(server, "colour")


def test_an_increment_with_a_request_id_counts_once_across_a_restart(server):
    request = score("mia", 5, mode=pb.SCORE_MODE_INCREMENT, request_id="match-1")
    first = server.boards.AddScore(request)
    server.restart()
    assert server.boards.AddScore(request) == first
    assert standings(everyone(server)) == [(1, "mia", 5)]


def test_a_season_ends_on_time_and_its_reward_is_paid_once_across_kills(server):
    soon = time.strftime("%H:%M:%S", time.gmtime(time.time() + 3))
    seasons = {"calendar": {"local_time": soon}, "close_queue": "payouts"}
    season = create(server, seasons=seasons).season
    add(server, "mia", 10, season=season.id)

    pop = queue_pb2.PopDueRequest(queues=["payouts"], wait={"seconds": 20})
    [delivery] = server.queues.PopDue(pop).deliveries
    assert time.time() >= season.end_time.seconds
    assert json.loads(delivery.task.payload) == {"board": "b", "season": season.id}
    with refused(PRECONDITION, "no more scores"):
        add(server, "zoe", 20, season=season.id)

    [winner] = everyone(server, season=season.id)
    prize = score(winner.member, 500, board="coins", mode=pb.SCORE_MODE_INCREMENT)
    payment = pb.AddScoresRequest(scores=[prize], ack=delivery.token)
    server.restart().boards.AddScores(payment)
    with refused(PRECONDITION):
        server.restart().boards.AddScores(payment)
    assert standings(everyone(server, "coins")) == [(1, "mia", 500)]


def test_a_closed_season_can_be_read_and_moderated(server):
    create(server, seasons={})
    for member, points in [("cheat", 99), ("mia", 10), ("zoe", 5)]:
        add(server, member, points)
    closed = server.boards.CloseSeason(pb.CloseSeasonRequest(board="b"))
    assert closed.closed.state == pb.SEASON_STATE_CLOSED
    assert not closed.current.HasField("end_time")

    assert server.boards.HideMember(pb.HideMemberRequest(board="b", member="cheat")).changed
    assert add(server, "cheat", 99).hidden
    hidden = server.boards.ListHiddenMembers(pb.ListHiddenMembersRequest(board="b"))
    assert hidden.members == ["cheat"]
    removal = pb.RemoveScoreRequest(board="b", member="zoe", season="previous")
    assert server.boards.RemoveScore(removal).entry.score == 5
    seasons = server.boards.ListSeasons(pb.ListSeasonsRequest(board="b")).seasons
    assert [(item.season.id, item.total) for item in seasons] == [("2", 0), ("1", 1)]

    server.boards.UnhideMember(pb.UnhideMemberRequest(board="b", member="cheat"))
    assert standings(everyone(server, season="1")) == [(1, "cheat", 99), (2, "mia", 10)]


def test_erasing_reaches_every_board(server):
    scores = [score(member, 1, f"level:{i}") for i in range(500) for member in ("mia", "zoe")]
    server.boards.AddScores(pb.AddScoresRequest(scores=scores))
    erased = server.boards.EraseMember(pb.EraseMemberRequest(member="mia"))
    assert (erased.boards, erased.entries) == (500, 500)
    listed = server.restart().boards.ListBoards(pb.ListBoardsRequest(page_size=1000))
    assert [board.total for board in listed.boards] == [1] * 500


def test_copying_entries_in_order_gives_the_same_ranking(server):
    for name in ("b", "copy"):
        create(server, name, tiebreakers=[pb.ORDER_ASCENDING])
    scores = [
        score(
            f"p{i * 7 % 1500}", i % 3 / 10, tiebreakers=[i % 2 - 2**63], metadata=b"\xff" * (i % 4)
        )
        for i in range(1500)
    ]
    server.boards.AddScores(pb.AddScoresRequest(scores=scores))
    entries = everyone(server)
    copies = [
        score(e.member, e.score, "copy", tiebreakers=e.tiebreakers, metadata=e.metadata)
        for e in entries
    ]
    server.boards.AddScores(pb.AddScoresRequest(scores=copies))
    assert len(entries) == 1500
    assert everyone(server, "copy") == entries


@pytest.mark.parametrize("member", [b"\xff\xfe", b"cut short \xe2\x82"])
def test_a_sorted_set_member_that_is_not_text_does_not_spoil_the_reply(server, member):
    members = [{"member": member, "score": 1}]
    server.sorted_sets.Add(sorted_set_pb2.SortedSetServiceAddRequest(key="b", members=members))
    add(server, "mia", 2)
    assert standings(everyone(server)) == [(1, "mia", 2), (2, member.decode(errors="replace"), 1)]
    export = server.cli("export", "b", check=False)
    assert export.returncode != 0 and "not UTF-8" in export.stderr and export.stdout == ""


def test_the_longest_names_still_fit_a_default_client(server):
    names = [f"{i:03}".ljust(64 << 10, "x") for i in range(80)]
    for name in names:
        add(server, name, 1)
    assert [entry.member for entry in everyone(server)] == names

    top = batch_pb2.Operation(top_n=pb.TopNRequest(board="b", n=30))
    results = server.batch.Execute(batch_pb2.ExecuteRequest(operations=[top] * 5)).results
    assert len(results[0].top_n.entries) == 30
    assert results[-1].error.code == grpc.StatusCode.RESOURCE_EXHAUSTED.value[0]


def test_a_watcher_hears_of_changes_to_the_top_only(server):
    watcher = watch(server, n=1)
    assert not next(watcher).entries
    add(server, "mia", 10)
    assert standings(next(watcher).entries) == [(1, "mia", 10)]

    # By the time a wider watcher has heard of a change further down, so has the first.
    wider = watch(server, n=2)
    next(wider)
    add(server, "ana", 1)
    assert len(next(wider).entries) == 2
    add(server, "zoe", 20)
    top = next(watcher)
    assert (standings(top.entries), top.total) == ([(1, "zoe", 20)], 3)

    server.boards.DeleteBoard(pb.DeleteBoardRequest(board="b"))
    assert not next(watcher).entries


def test_a_watcher_follows_the_current_season(server):
    create(server, seasons={})
    watcher = watch(server)
    assert next(watcher).season.id == "1"
    server.boards.CloseSeason(pb.CloseSeasonRequest(board="b"))
    assert next(watcher).season.id == "2"


def test_a_watcher_that_does_not_read_skips_to_the_latest_state(server):
    # Messages of about 2.5 MiB, so that a few fill all that the connection will buffer.
    for i in range(40):
        add(server, str(i).ljust(64 << 10, "x"), 0)
    stalled = watch(server, n=100)
    prompt = watch(server, n=1)
    next(prompt)
    rounds = 20
    for points in range(1, rounds + 1):
        add(server, "mia", points)
        assert next(prompt).entries[0].score == points

    messages = 1
    while next(stalled).entries[0].score != rounds:
        messages += 1
    assert messages < rounds / 2


def test_an_error_in_a_batch_stays_text_whatever_the_request_held(server):
    create(server, seasons={})
    long_name = "x" + "é" * 100
    operations = [
        {"top_n": {"board": "b", "season": long_name}},
        {"update_board": {"board": {"name": "b"}, "update_mask": {"paths": [long_name]}}},
    ]
    results = server.batch.Execute(batch_pb2.ExecuteRequest(operations=operations)).results
    assert [result.error.code for result in results] == [NOT_FOUND.value[0], INVALID.value[0]]


def test_an_update_without_a_mask_keeps_the_season_settings_it_does_not_give(server):
    create(server)
    assert update(server, seasons={}).HasField("seasons")
    update(server, seasons={"close_queue": "payouts"})
    seasons = update(server, seasons={"keep": 20}).seasons
    assert (seasons.keep, seasons.close_queue) == (20, "payouts")
