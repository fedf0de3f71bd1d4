"""An old Redis service and a new gRPC one, on the same keys."""

from grpc import StatusCode
from harness import refused
from resp_client import Error
from rung.v1 import leaderboard_pb2 as boards
from rung.v1 import queue_pb2, sorted_set_pb2


def top(rung, board):
    entries = rung.boards.TopN(boards.TopNRequest(board=board, n=10)).entries
    return [(entry.member, entry.score) for entry in entries]


def test_a_dated_key_works_for_both_services_whichever_writes_first(rung, client, connect):
    def add(board):
        increment = boards.SCORE_MODE_INCREMENT
        rung.boards.AddScore(
            boards.AddScoreRequest(board=board, member="mia", score=5, mode=increment)
        )

    add("lb:1")
    assert client.pipeline("ZINCRBY lb:1 7 zoe", "ZINCRBY lb:2 7 zoe") == [b"7", b"7"]
    add("lb:2")
    client = connect(rung.restart())
    for key in "lb:1", "lb:2":
        assert client("ZREVRANGE", key, 0, -1, "WITHSCORES") == [b"zoe", b"7", b"mia", b"5"]
        assert top(rung, key) == [("zoe", 7), ("mia", 5)]
        assert client.pipeline(f"EXISTS {key}", f"EXPIRE {key} 100", f"TTL {key}") == [1, 1, 100]
    assert client("ZUNIONSTORE", "week", 2, "lb:1", "lb:2") == 2
    assert top(rung, "week") == [("zoe", 14), ("mia", 10)]
    assert client.pipeline("TYPE lb:1", "TYPE lb:2", "DEL lb:1 lb:2") == ["board", "zset", 2]


def test_a_board_adds_decimals_and_keeps_its_bounds_and_tie_order(rung, client):
    rung.boards.CreateBoard(boards.CreateBoardRequest(board={"name": "b", "max_score": 1}))
    client.pipeline(*(f"ZINCRBY b {amount} ana" for amount in (0.3, 0.2, 0.1)))
    client.pipeline(*(f"ZINCRBY b {amount} zoe" for amount in (0.1, 0.2, 0.3)))
    assert client("ZREVRANGE", "b", 0, -1, "WITHSCORES") == [b"ana", b"0.6", b"zoe", b"0.6"]
    assert client("ZINCRBY", "b", 1, "zoe").text.startswith("ERR the score would be 1.6")
    request = sorted_set_pb2.SortedSetServiceRankRequest(key="b", member=b"zoe", reverse=True)
    assert rung.sorted_sets.Rank(request).rank == 1


def test_no_store_and_no_rename_replaces_a_board_or_a_queue(rung, client):
    rung.boards.AddScore(boards.AddScoreRequest(board="board", member="mia", score=1))
    rung.queues.Schedule(queue_pb2.ScheduleRequest(queue="queue"))
    client.pipeline("SADD s a", "ZADD z 1 a")
    for key in "board", "queue":
        stores = [f"S{how}STORE {key} s" for how in ("UNION", "INTER", "DIFF")]
        stores += [f"Z{how}STORE {key} 1 missing" for how in ("UNION", "INTER", "DIFF")]
        for reply in client.pipeline(*stores, f"ZRANGESTORE {key} z 0 -1", f"RENAME z {key}"):
            assert isinstance(reply, Error) and reply.text.startswith("WRONGTYPE")
        with refused(StatusCode.FAILED_PRECONDITION, f"is a {key}"):
            rung.sorted_sets.Union(
                sorted_set_pb2.SortedSetServiceUnionRequest(keys=["z"], destination=key)
            )
        done = rung.cli("intersect", "no1", "no2", "--store", key, check=False)
        assert done.returncode != 0 and f"is a {key}" in done.stderr
        assert client("TYPE", key) == key


def test_writes_reach_the_cohort_the_teams_and_the_window_and_bans_hold(rung, client):
    settings = {"seasons": {"rolling": 2}, "league": {"tiers": [{}]}, "teams": True}
    rung.boards.CreateBoard(boards.CreateBoardRequest(board={"name": "b", **settings}))
    rung.boards.BanMember(boards.BanMemberRequest(member="cheat"))
    for member in "mia", "kai":
        rung.boards.AddScore(boards.AddScoreRequest(board="b", member=member, score=5, team="red"))
    client.pipeline("ZINCRBY b 2 mia", "ZADD b 3 zoe 99 cheat", "ZREM b kai")

    def view(which):
        entries = rung.boards.TopN(boards.TopNRequest(board="b", view=which)).entries
        return [(entry.member, entry.score) for entry in entries]

    assert client("ZREVRANGE", "b", 0, -1) == [b"mia", b"zoe"]
    assert view(boards.VIEW_ROLLING) == [("mia", 7), ("zoe", 3)]
    assert view(boards.VIEW_TEAMS) == [("red", 5)]
    cohort = rung.boards.GetCohort(boards.GetCohortRequest(board="b", member="zoe"))
    assert [entry.member for entry in cohort.entries] == ["mia", "zoe"]
