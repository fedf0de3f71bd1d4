"""rung's commands for scores, boards, seasons and moderation."""

import json
import random
import subprocess
import threading

import pytest
from cli_helpers import failure, reply, running, scores, words
from rung.v1.leaderboard_pb2 import AddScoresRequest
from rung.v1.set_pb2 import SetServiceAddRequest
from rung.v1.sorted_set_pb2 import SortedSetServiceAddRequest


@pytest.fixture
def arena(server):
    server.cli("import", "arena", "-", input="member,score\nmia,120\n小明,95.5\nzoe,1500\nkai,0\n")
    return server


def test_top_is_an_aligned_table(arena):
    done = arena.cli("top", "arena", "-n", 3)
    assert done.stdout.splitlines() == [
        "RANK  MEMBER  SCORE",
        "   1  zoe      1500",
        "   2  mia       120",
        "   3  小明     95.5",
    ]
    assert done.stderr == "3 of 4 entries\n"
    assert words(arena, "top", "arena", "--from-rank", 4)[1:] == ["4 kai 0"]


def test_top_goes_on_past_a_page(server):
    rows = [(f"p{i}", -i) for i in range(2500)]
    server.cli(
        "import", "big", "-", input="member,score\n" + "".join(f"{m},{s}\n" for m, s in rows)
    )
    entries = reply(server, "top", "big", "-n", 2100, "--from-rank", 101)["entries"]
    assert [entry["member"] for entry in entries] == [member for member, _ in rows[100:2200]]


def test_add_says_what_happened(arena):
    assert words(arena, "add", "arena", "ana", 100)[1] == "3 ana 100 new"
    assert words(arena, "add", "arena", "ana", 99)[1] == "3 ana 100 unchanged"
    assert words(arena, "add", "arena", "ana", 200)[1] == "2 ana 200 up from 3"
    assert words(arena, "add", "arena", "ana", -5, "--mode", "set")[1] == "5 ana -5 down from 2"


def test_a_request_id_counts_once(server):
    for _ in range(2):
        server.cli("add", "coins", "mia", 5, "--mode", "increment", "--request-id", "gift")
    assert scores(server, "coins") == [("mia", 5)]


def test_rank_and_around(arena):
    assert words(arena, "rank", "arena", "mia")[1] == "2 mia 120 percentile 75"
    assert reply(arena, "rank", "arena", "kai")["entry"]["score"] == 0
    assert "no score" in failure(arena, 3, "rank", "arena", "nobody")
    around = words(arena, "around", "arena", "kai", "-n", 2)
    assert around[1:] == ["3 小明 95.5", "4 kai 0 <"]


def test_friends_come_from_names_and_a_set(arena):
    arena.sets.Add(SetServiceAddRequest(key="pals", members=[b"mia", b"nobody"]))
    assert words(arena, "friends", "arena", "kai", "--set", "pals") == [
        "PLACE RANK MEMBER SCORE",
        "1 2 mia 120",
        "2 4 kai 0",
    ]


def test_watch_prints_each_new_top(arena):
    command = arena.cli_command("--json", "top", "arena", "--watch", "-n", 1)
    with running(command, stdout=subprocess.PIPE) as watch:
        assert json.loads(watch.stdout.readline())["entries"][0]["member"] == "zoe"
        arena.cli("add", "arena", "ana", 2000)
        assert json.loads(watch.stdout.readline())["entries"][0]["member"] == "ana"
        arena.stop()
        assert watch.wait(timeout=10) == 4


def test_a_board_is_created_changed_and_deleted(server):
    settings = "--order ascending --tiebreakers descending --rank-style dense --min-score 0".split()
    server.cli("board", "create", "laps", *settings)
    server.cli("add", "laps", "mia", 61.2, "--tiebreakers", -(2**63), "--metadata", "red car")
    assert words(server, "top", "laps")[1] == f"1 mia 61.2 {-(2**63)} red car"
    failure(server, 1, "add", "laps", "zoe", -1, "--tiebreakers", 0)
    failure(server, 1, "board", "update", "laps", "--order", "descending")

    server.cli("board", "update", "laps", "--min-score", "none", "--max-score", 600)
    assert words(server, "board", "show", "laps") == [
        "board laps",
        "entries 1",
        "order ascending, then descending",
        "mode best",
        "rank style dense",
        "max score 600",
    ]
    assert words(server, "boards", "la")[1:] == ["laps 1 ascending, then descending best dense"]

    server.cli("board", "delete", "laps")
    failure(server, 3, "board", "show", "laps")


def test_an_update_keeps_the_rest_of_the_calendar(server):
    def update(*options):
        return words(server, "board", "update", "cup", *options)

    server.cli("board", "create", "cup", "--weekday", "friday", "--keep", 3)
    assert "seasons end weekly on friday at 00:00 Asia/Tokyo" in update("--time-zone", "Asia/Tokyo")
    assert "seasons end weekly on friday at 00:00 Asia/Tokyo" in update("--period", "weekly")
    assert "seasons end monthly on day 1 at 00:00 Asia/Tokyo" in update("--period", "monthly")
    assert {"seasons end by hand", "seasons kept 3"} <= set(update("--manual-seasons"))


def test_a_plain_board_gains_seasons(arena):
    arena.cli("board", "update", "arena", "--manual-seasons")
    assert words(arena, "close-season", "arena") == ["ended 1, closed", "current 2, open"]
    arena.cli("close-season", "arena", "--season", 1)
    arena.cli("add", "arena", "ana", 1)

    seasons = [line.split()[:3] for line in words(arena, "seasons", "arena")[1:]]
    assert seasons == [["2", "open", "1"], ["1", "closed", "4"]]
    assert scores(arena, "arena") == [("ana", 1)]
    assert scores(arena, "arena", "--season", "previous")[0] == ("zoe", 1500)
    failure(arena, 1, "add", "arena", "ana", 1, "--season", 1)


def test_moderation(arena):
    assert words(arena, "hide", "arena", "zoe") == ["zoe is now hidden"]
    assert words(arena, "hidden", "arena") == ["MEMBER", "zoe"]
    assert words(arena, "remove", "arena", "mia")[1] == "1 mia 120 removed"
    arena.cli("add", "other", "kai", 1)
    assert words(arena, "erase", "kai") == ["Erased kai: 2 entries on 2 boards"]
    arena.cli("unhide", "arena", "zoe")
    assert scores(arena, "arena") == [("zoe", 1500), ("小明", 95.5)]


def test_no_option_starts_a_calendar_or_seasons_without_saying_so(arena):
    for option in ["--time-zone", "Asia/Tokyo"], ["--local-time", "04:00"]:
        assert "--period" in failure(arena, 2, "board", "update", "arena", *option)
        assert "--period" in failure(arena, 2, "board", "create", "new", *option)
        assert "--period" in failure(arena, 2, "schedule", "jobs", "once", "--in", "1h", *option)
    for option in ["--keep", 3], ["--grace", "1m"], ["--close-queue", "q"]:
        assert "--manual-seasons" in failure(arena, 2, "board", "update", "arena", *option)
    assert "seasons" not in reply(arena, "board", "show", "arena")["board"]


def test_a_daily_period_replaces_one_of_several_days(server):
    days = ["--every-days", 3, "--anchor-date", "2030-01-01"]
    server.cli("board", "create", "cup", *days, "--time-zone", "Asia/Tokyo")
    assert "every 3 days" in server.cli("board", "update", "cup", "--local-time", "04:00").stdout
    updated = server.cli("board", "update", "cup", "--period", "daily")
    assert "daily at 04:00 Asia/Tokyo" in updated.stdout


def test_erase_fails_while_a_sorted_set_holds_the_member(arena):
    members = [{"member": name, "score": 1} for name in (b"mia", b"zoe", b"kai")]
    arena.sorted_sets.Add(SortedSetServiceAddRequest(key="lb", members=members))
    assert "still hold mia: lb. Give --include-sets" in failure(arena, 1, "erase", "mia")
    arena.cli("erase", "mia", "--prefix", "arena")
    arena.cli("erase", "mia", "--include-sets")
    arena.cli("remove", "lb", "zoe")
    assert scores(arena, "lb") == [("kai", 1)]


def test_long_listings_of_a_live_board_have_each_member_once(server):
    members = [f"p{i}" for i in range(5000)]
    server.sets.Add(SetServiceAddRequest(key="all", members=[name.encode() for name in members]))
    stop = threading.Event()

    def shuffle(names):
        fields = {"board": "live", "mode": "SCORE_MODE_SET"}
        moves = [{"member": name, "score": random.randrange(1000), **fields} for name in names]
        server.boards.AddScores(AddScoresRequest(scores=moves))

    def play():
        while not stop.is_set():
            shuffle(random.sample(members, 50))

    shuffle(members)
    player = threading.Thread(target=play)
    player.start()
    try:
        exported = server.cli("--json", "export", "live").stdout.splitlines()
        top = reply(server, "top", "live", "-n", 9000)["entries"]
        friends = reply(server, "friends", "live", "--set", "all")["entries"]
    finally:
        stop.set()
        player.join()
    for entries in [json.loads(line) for line in exported], top, friends:
        assert sorted(entry["member"] for entry in entries) == sorted(members)
        assert [int(entry["rank"]) for entry in entries] == list(range(1, 5001))
        assert entries == sorted(entries, key=lambda entry: -entry["score"])
