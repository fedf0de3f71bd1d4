"""Real clients, with their default settings."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis


def run(program, rung, arguments, **options):
    command = [program, "-p", str(rung.port), *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_redis_cli(rung):
    script = "ZADD z 1.5 mia 2 zoe\nZREVRANGE z 0 0 WITHSCORES\n"
    assert run("redis-cli", rung, "", input=script) == "2\nzoe\n2\n"
    assert run("redis-cli", rung, "-3 --no-raw ZSCORE z mia") == "(double) 1.5\n"
    assert "errors: 0, replies: 500" in run("redis-cli", rung, "--pipe", input="SADD s a\r\n" * 500)
    assert sorted(run("redis-cli", rung, "--scan").split()) == ["s", "z"]
    assert "1 zsets with 2 members" in run("redis-cli", rung, "--bigkeys")


def test_redis_benchmark(rung, client):
    report = run("redis-benchmark", rung, "-q -n 500 -t ping,sadd,spop,zadd,zpopmin")
    assert report.count("requests per second") == 6
    run("redis-benchmark", rung, "-q -n 5000 -P 100 ZINCRBY z 1 a")
    assert int(client("ZSCORE", "z", "a")) >= 5000


def test_redis_py(rung):
    with redis.Redis(port=rung.port, host="127.0.0.1") as r:
        assert r.zadd("z", {"mia": 1.5, "zoe": 2}) == 2
        assert r.pipeline().zrevrank("z", "zoe").expire("z", 60).execute() == [0, True]
        assert sorted(r.zscan_iter("z")) == [(b"mia", 1.5), (b"zoe", 2)]
        assert r.bzpopmax("z", timeout=1) == (b"z", b"zoe", 2)
        assert r.info()["db0"] == {"keys": 1, "expires": 1}
        assert r.command()["zadd"]["arity"] == -4
        with pytest.raises(redis.ResponseError, match="^WRONGTYPE"):
            r.sadd("z", "a")


def test_redis_py_with_a_password_that_the_server_does_not_need(rung):
    with redis.Redis(port=rung.port, host="127.0.0.1", username="default", password="pw") as r:
        assert r.ping()


def test_redis_py_reads_client_info(rung):
    with redis.Redis(port=rung.port, host="127.0.0.1", client_name="game") as r:
        info = r.client_info()
    assert (info["name"], info["idle"], info["multi"]) == ("game", 0, -1)


def test_optimistic_transactions_lose_no_update(rung):
    def add_one(pipe):
        score = pipe.zscore("z", "a") or 0
        pipe.multi()
        pipe.zadd("z", {"a": score + 1})

    with redis.Redis(port=rung.port, host="127.0.0.1") as r, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: r.transaction(add_one, "z"), range(100)))
        assert r.zscore("z", "a") == 100
