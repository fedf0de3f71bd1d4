"""rung demo. The console's tests watch it play."""

import subprocess

from harness import wait_until
from rung.v1 import key_pb2, leaderboard_pb2


def key_types(server):
    listed = server.keys.List(key_pb2.KeyServiceListRequest()).keys
    return {item.key: item.description.type for item in listed}


def test_it_plays_again_on_its_own_keys_and_cleans_up_only_those(server):
    server.cli("add", "demo:mine", "mia", 1)
    with subprocess.Popen(server.cli_command("demo")) as demo:
        try:
            types = {"board", "queue", "set", "sorted_set"}
            wait_until(lambda: set(key_types(server).values()) == types, "a key of each type")
        finally:
            demo.terminate()
    request = leaderboard_pb2.ListSeasonsRequest(board="demo:kills")
    seasons = len(server.boards.ListSeasons(request).seasons)

    server.cli("demo", "--for", "200ms")
    assert 4 <= len(server.boards.ListSeasons(request).seasons) < seasons + 3

    server.cli("demo", "--clean")
    assert key_types(server) == {"demo:mine": "board"}


def test_it_leaves_alone_a_key_that_has_one_of_its_names(server):
    server.cli("add", "demo:league", "mia", 1)
    refused = server.cli("demo", "--for", "1ms", check=False)
    assert refused.returncode != 0
    assert "demo:league exists" in refused.stderr
    assert "--prefix" in refused.stderr
    server.cli("demo", "--clean")
    assert key_types(server) == {"demo:league": "board"}

    server.cli("demo", "--for", "1ms", "--prefix", "other:")
    assert [key for key in key_types(server) if not key.startswith("other:")] == ["demo:league"]
    assert server.boards.TopN(leaderboard_pb2.TopNRequest(board="demo:league")).total == 1


def test_it_stops_once_its_list_of_keys_is_gone(server):
    with subprocess.Popen(server.cli_command("demo"), stderr=subprocess.PIPE, text=True) as demo:
        try:
            wait_until(lambda: "demo:online" in key_types(server), "the demo to play")
            server.keys.Delete(key_pb2.KeyServiceDeleteRequest(keys=["demo:made-by-rung-demo"]))
            assert "has been deleted" in demo.communicate(timeout=60)[1]
        finally:
            demo.kill()
