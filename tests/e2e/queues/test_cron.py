"""Cron expressions, for seasons and for series."""

import grpc
from harness import refused

# isort: split
from rung.v1 import leaderboard_pb2 as boards
from rung.v1.calendar_pb2 import PERIOD_WEEKLY, WEEKDAY_FRIDAY, Calendar


def board(**calendar):
    return boards.Board(name="b", seasons=boards.SeasonSettings(calendar=Calendar(**calendar)))


def update(server, **calendar):
    reply = server.boards.UpdateBoard(boards.UpdateBoardRequest(board=board(**calendar)))
    return reply.board.seasons.calendar


def test_an_hourly_board_shows_when_its_next_seasons_end(server):
    reply = server.boards.CreateBoard(boards.CreateBoardRequest(board=board(cron="@hourly")))
    start = reply.season.start_time
    assert reply.season.id == start.ToDatetime().strftime("%Y-%m-%dT%H:00")
    assert [end.seconds - start.seconds for end in reply.next_times] == [
        3600 * hours for hours in range(1, 6)
    ]
    server.restart()
    shown = server.cli("board", "show", "b").stdout
    assert "cron @hourly UTC" in shown and reply.next_times[4].ToJsonString() in shown


def test_a_board_goes_from_a_period_to_cron_and_back_in_its_own_zone(server):
    weekly = board(period=PERIOD_WEEKLY, weekday=WEEKDAY_FRIDAY, time_zone="Asia/Tokyo")
    server.boards.CreateBoard(boards.CreateBoardRequest(board=weekly))
    assert update(server, cron="@yearly") == Calendar(cron="@yearly", time_zone="Asia/Tokyo")
    assert update(server, time_zone="UTC") == Calendar(cron="@yearly", time_zone="UTC")
    with refused(grpc.StatusCode.INVALID_ARGUMENT, "no other field"):
        update(server, local_time="04:00")
    assert "daily at 00:00 UTC" in server.cli("board", "update", "b", "--period", "daily").stdout
    assert "cron 0 4 * * 1" in server.cli("board", "update", "b", "--cron", "0 4 * * 1").stdout
