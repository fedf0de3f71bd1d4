"""The replies that Redis 8.8 gave to the cases in redis_replies.json."""

import json
from pathlib import Path

import pytest
from resp_client import Error, NullArray

CASES = json.loads((Path(__file__).parents[1] / "redis_replies.json").read_text())


def as_recorded(reply):
    if isinstance(reply, Error):
        return {"error": reply.text.split()[0]}
    if isinstance(reply, list):
        return [as_recorded(item) for item in reply]
    if isinstance(reply, bytes):
        return reply.decode()
    return None if reply is NullArray else reply


@pytest.mark.parametrize(("packed_members", "encoding"), [(128, b"ziplist"), (0, b"skiplist")])
def test_every_case_gets_the_replies_of_redis(start_rung, connect, packed_members, encoding):
    client = connect(start_rung("--zset-max-ziplist-entries", packed_members))
    assert client.pipeline("ZADD z 1 a", "OBJECT ENCODING z") == [1, encoding]
    for case in CASES:
        assert client("FLUSHALL") == "OK"
        for step in case["steps"]:
            order = sorted if step.get("unordered") else lambda reply: reply
            reply = as_recorded(client(*step["command"]))
            assert order(reply) == order(step["reply"]), (case["name"], step["command"])
