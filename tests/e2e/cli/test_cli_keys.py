"""rung's commands for keys of any type."""

from cli_helpers import failure, reply, words
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.set_pb2 import SetServiceAddRequest


def add_set(server, key, members):
    server.sets.Add(SetServiceAddRequest(key=key, members=members))


def keys(server, *options):
    return [listed["key"] for listed in reply(server, "keys", *options)["keys"]]


def test_keys_are_listed_by_name_or_by_size_across_pages(server):
    names = [f"board:{i:04}" for i in range(2500)]
    scores = [pb.AddScoreRequest(board=name, member="mia") for name in names]
    server.boards.AddScores(pb.AddScoresRequest(scores=scores))
    for key, size in [("votes:a", 500), ("votes:b", 5000)]:
        add_set(server, key, [b"player %d" % i for i in range(size)])

    assert keys(server) == [*names, "votes:a", "votes:b"]
    assert keys(server, "votes:*") == keys(server, "--type", "set") == ["votes:a", "votes:b"]
    assert keys(server, "--largest", 2) == ["votes:b", "votes:a"]
    assert len(keys(server, "--largest")) == 10


def test_describe_expire_and_delete(server):
    add_set(server, "voted", [b"mia", b"zoe"])
    assert words(server, "describe", "voted")[1:4] == ["type set", "encoding ziplist", "size 2"]

    server.cli("expire", "voted", "--at", "2999-01-01T01:00:00+01:00")
    assert "expires 2999-01-01T00:00:00Z" in words(server, "describe", "voted")
    server.cli("expire", "voted", "--never")
    assert "expire_time" not in reply(server, "describe", "voted")
    server.cli("expire", "voted", "--in", "7d")
    assert "expire_time" in reply(server, "describe", "voted")

    assert words(server, "delete", "voted", "missing") == ["Deleted 1 key"]
    failure(server, 3, "describe", "voted")
    failure(server, 3, "expire", "voted", "--in", "1h")


def test_sets_intersect_to_a_set(server):
    add_set(server, "a", [b"mia", b"zoe", b"\xff"])
    add_set(server, "b", [b"mia", b"kai", b"\xff"])
    assert words(server, "intersect", "a", "b") == ["MEMBER", "mia", r"\xff"]
    assert words(server, "intersect", "a", "b", "--count") == ["2"]
    server.cli("intersect", "a", "b", "--store", "both")
    assert reply(server, "describe", "both")["type"] == "set"


def test_a_large_intersection_shows_its_first_page_and_says_so(server):
    add_set(server, "a", [b"%04d" % i for i in range(2500)])
    done = server.cli("intersect", "a", "a")
    assert done.stdout.split() == ["MEMBER", *(f"{i:04}" for i in range(1000))]
    assert "the first 1,000 of 2,500 members; use --store" in done.stderr


def test_a_board_intersects_with_its_scores(server):
    server.cli("import", "arena", "-", input="member,score\nmia,30\nzoe,20\nkai,10\n")
    add_set(server, "online", [b"mia", b"kai"])
    table = words(server, "intersect", "arena", "online", "--weights", "1,0")
    assert table == ["MEMBER SCORE", "kai 10", "mia 30"]
