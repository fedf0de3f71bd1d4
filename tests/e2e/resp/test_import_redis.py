"""rung import-redis, against a real Redis."""

import json
import os
import re
import shlex
import signal
import subprocess
from contextlib import contextmanager

import pytest
from harness import ROOT, free_port, freeze, wait_until
from rung.v1 import leaderboard_pb2


@pytest.fixture
def source(real_redis, connect):
    return connect(real_redis)


def fill(source, key, count):
    source("ZADD", key, *(word for i in range(count) for word in (i / 7, f"player:{i}")))


def test_copies_every_set_exactly_with_its_expiry(rung, client, real_redis, source):
    fill(source, "large", 5000)
    source("ZADD", "odd", "inf", b"\xff\x00", "-inf", "", "4.9e-324", "tiny")
    source("SADD", "long members", *(b"%d" % i + b"x" * 60_000 for i in range(100)))
    source.pipeline(*(f"SADD small:{i} 1 {i}x" for i in range(250)), "EXPIRE large 1000")
    source("PEXPIREAT", "odd", 2**62)

    totals = json.loads(rung.cli("--json", "import-redis", real_redis.url).stdout)
    assert totals == {"sets": 251, "sorted_sets": 2, "members": 5603, "skipped": 0, "pruned": 0}
    assert client.contents() == source.contents()
    assert abs(client("TTL", "large") - source("TTL", "large")) < 30
    assert client("TTL", "odd") > 10**11
    assert client("TTL", "small:1") == -1


def test_names_what_it_skips_and_leaves_it_alone(rung, client, real_redis, source):
    rung.boards.AddScore(leaderboard_pb2.AddScoreRequest(board="weekly", member="mia", score=1))
    client("SADD", "wide", "old")
    source.pipeline("SET motd hi", "ZADD weekly 1 a", "SADD fine a")
    source("SADD", b"\xff\x1b[2J", "a")
    source("SADD", "wide", "a", "x" * 5_000_000)
    source.pipeline("SELECT 3", "SADD elsewhere a")

    done = rung.cli("import-redis", real_redis.url)
    assert done.stdout == "Imported 1 set and 0 sorted sets, with 1 member. Skipped 4 keys.\n"
    assert sorted(done.stderr.splitlines()) == [
        r'rung: skipped "\xff\x1b[2J": a key in Rung is UTF-8, of 1 to 512 bytes',
        'rung: skipped "motd": it is a string',
        'rung: skipped "weekly": in Rung it is a board',
        'rung: skipped "wide": it has a member longer than 64 KiB',
        "rung: skipped database 3: to import it, end the URL with /3",
    ]
    assert client.contents() == {b"fine": {b"a"}, b"wide": {b"old"}}
    assert client("TYPE", "weekly") == "board"


def test_a_second_run_replaces_unless_told_to_keep(rung, client, real_redis, source):
    source.pipeline("ZADD z 1 a 2 b", "EXPIRE z 1000", "SADD s a")
    rung.cli("import-redis", real_redis.url)
    first = source.contents()
    source.pipeline("ZREM z a", "PERSIST z", "DEL s", "ZADD s 1 a", "SADD new a")

    rung.cli("import-redis", real_redis.url, "--keep-existing")
    assert client.contents() == {**first, b"new": {b"a"}}
    rung.cli("import-redis", real_redis.url)
    assert client.contents() == source.contents()
    assert client("TTL", "z") == -1


def test_match_limits_both_the_copy_and_the_pruning(rung, client, real_redis, source):
    source.pipeline("SADD eu:new a", "SADD us:new a")
    client.pipeline("SADD eu:old a", "SADD us:old a")
    rung.boards.AddScore(leaderboard_pb2.AddScoreRequest(board="eu:board", member="mia", score=1))
    rung.cli("import-redis", real_redis.url, "--match", "eu:*", "--prune")
    assert sorted(client("KEYS", "*")) == [b"eu:board", b"eu:new", b"us:old"]


def test_an_interrupted_run_leaves_no_key_half_copied(rung, client, real_redis, source):
    source("EVAL", "for i = 1, 60000 do redis.call('SADD', 's', string.rep('x', 200) .. i) end", 0)
    client("SADD", "s", "old")
    with subprocess.Popen(rung.cli_command("import-redis", real_redis.url)) as process:
        wait_until(lambda: client("KEYS", "rung-import:*"), "the copy to begin")
        process.kill()
    assert client("SCARD", "s") in (1, 60_000)
    rung.cli("import-redis", real_redis.url)
    assert client.pipeline("KEYS *", "SCARD s") == [[b"s"], 60_000]


@contextmanager
def frozen_while_copying(rung, client, source, url, *options):
    """Stops an import part of the way through the large set "s", and finishes it afterwards."""
    source("EVAL", "for i = 1, 60000 do redis.call('SADD', 's', string.rep('x', 200) .. i) end", 0)
    source("EXPIRE", "s", 1000)
    with subprocess.Popen(rung.cli_command("import-redis", url, *options)) as process:
        wait_until(lambda: client("KEYS", "rung-import:*"), "the copy to begin")
        freeze(process)
        try:
            assert client("EXISTS", "s") == 0
            yield
        finally:
            process.send_signal(signal.SIGCONT)
    assert process.returncode == 0


def test_keep_existing_keeps_a_key_written_during_its_copy(rung, client, real_redis, source, capfd):
    with frozen_while_copying(rung, client, source, real_redis.url, "--keep-existing"):
        client("SADD", "s", "live")
    assert client.pipeline("KEYS *", "SMEMBERS s", "TTL s") == [[b"s"], [b"live"], -1]
    printed = capfd.readouterr()
    assert 'skipped "s": Rung has it already' in printed.err
    assert "Imported 0 sets" in printed.out


def test_a_board_created_during_the_copy_is_not_replaced(rung, client, real_redis, source, capfd):
    with frozen_while_copying(rung, client, source, real_redis.url):
        rung.boards.AddScore(leaderboard_pb2.AddScoreRequest(board="s", member="mia", score=1))
    assert client.pipeline("KEYS *", "TYPE s") == [[b"s"], "board"]
    assert 'skipped "s": in Rung it is a board' in capfd.readouterr().err


def test_time_spent_copying_does_not_delay_an_expiry(rung, client, real_redis, source):
    # Those that the scan lists after "s" wait for its copy with their time to live already read.
    keys = [f"t{i}" for i in range(40)]
    source.pipeline(*(f"SADD {key} a" for key in keys), *(f"EXPIRE {key} 1000" for key in keys))
    with frozen_while_copying(rung, client, source, real_redis.url):
        later = source("PTTL", "s") - 2000
        wait_until(lambda: source("PTTL", "s") < later, "two seconds of the keys' lives to pass")
    for key in ["s", *keys]:
        assert abs(client("PEXPIRETIME", key) - source("PEXPIRETIME", key)) < 1500


def test_logs_in_and_never_shows_the_password(rung, client, real_redis, source):
    source.pipeline("SELECT 2", "SADD s a", "ACL SETUSER reader on >p@s/s ~* +@read +select")
    source("CONFIG", "SET", "requirepass", "sesame")
    address = f"127.0.0.1:{real_redis.port}"

    assert "asks for a password" in rung.cli("import-redis", real_redis.url, check=False).stderr
    for url in [f"redis://:wrong-secret@{address}", f"redis://:wrong-secret@{address}/x"]:
        done = rung.cli("import-redis", url, check=False)
        assert done.returncode != 0
        assert "wrong-secret" not in done.stdout + done.stderr
    rung.cli("import-redis", real_redis.url, env={**os.environ, "REDISCLI_AUTH": "sesame"})
    assert client("DBSIZE") == 0
    rung.cli("import-redis", f"redis://reader:p%40s%2Fs@{address}/2")
    assert client.contents() == {b"s": {b"a"}}


def test_a_bad_url_or_an_absent_redis_is_explained(rung):
    for url, code, text in [
        ("127.0.0.1:6379", 2, "redis://[[USER]:PASSWORD@]HOST"),
        ("redis://127.0.0.1:70000", 2, "redis://[[USER]:PASSWORD@]HOST"),
        ("rediss://127.0.0.1", 2, "TLS"),
        (f"redis://127.0.0.1:{free_port()}", 4, "no answer from Redis"),
    ]:
        done = rung.cli("import-redis", url, check=False)
        assert (done.returncode, text in done.stderr) == (code, True), done.stderr


def test_the_cutover_in_the_manual(rung, client, real_redis, source, connect):
    section = (ROOT / "docs/redis.md").read_text().split("## Cutover")[1].split("\n## ")[0]
    section = section.replace("6379", str(real_redis.port)).replace("6380", str(rung.port))
    start, rehearse, freeze, finish, convert, check, list_left = map(
        shlex.split, re.findall(r"^ +\$ (.*)", section, re.M)
    )

    assert start == ["rungd", *rung.flags]
    source.pipeline("ZADD scores 10 mia 20 zoe", "SADD voted mia", "SADD trial a")
    rung.cli(*rehearse[1:])
    assert client.contents() == source.contents()

    source.pipeline("ZINCRBY scores 15 mia", "DEL trial", "EXPIRE voted 500")
    subprocess.run(freeze, check=True)
    assert source("ZADD", "scores", 1, "late").text.startswith("NOREPLICAS")
    rung.cli(*finish[1:])
    assert client.contents() == source.contents()
    assert client("TTL", "voted") > 0

    assert client("ZINCRBY", "scores", 10, "zoe") == b"30"
    assert "scores" in rung.cli(*list_left[1:]).stdout
    rung.cli(*convert[1:])
    assert "scores" not in rung.cli(*list_left[1:]).stdout
    assert client.pipeline("TYPE scores", "ZINCRBY scores 0 mia") == ["board", b"25"]
    assert re.search(r"1 +zoe +30\n.*2 +mia +25\n", rung.cli(*check[1:]).stdout)
    rung.boards.AddScore(leaderboard_pb2.AddScoreRequest(board="scores", member="ana", score=40))
    rung.restart()
    assert connect(rung)("ZREVRANGE", "scores", 0, -1) == [b"ana", b"zoe", b"mia"]
