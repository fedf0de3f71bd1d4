"""Commands that could take the server past --max-memory with a few bytes."""

from resp_client import Error

MIB = 1 << 20


def fill(client, command, mebibytes):
    for number in range(mebibytes * 16):
        assert client(*command, (b"%d" % number).ljust(MIB // 16)) == 1


def test_a_reply_that_would_pass_the_limit_is_refused_and_parts_are_served(start_rung, connect):
    client = connect(start_rung("--in-memory", "--max-memory", "96MiB"))
    fill(client, ["ZADD", "z", 1], 40)
    for command in "ZRANGE z 0 -1", "ZUNION 1 z", "ZPOPMIN z 1000", "ZRANGESTORE copy z 0 -1":
        reply = client(*command.split())
        assert isinstance(reply, Error) and reply.text.startswith("OOM"), command
    assert len(client("ZRANGE", "z", 0, 9)) == 10
    assert client.pipeline("ZCARD z", "ZADD z 2 more") == [640, 1]


def test_a_full_server_moves_no_member_into_a_new_key(start_rung, connect):
    rung = start_rung("--max-memory", "256MiB")
    fill(connect(rung), ["SADD", "s"], 40)
    connect(rung)("SADD", "s", "a")
    rung.flags[rung.flags.index("256MiB")] = "32MiB"
    reply = connect(rung.restart())("SMOVE", "s", "new", "a")
    assert isinstance(reply, Error) and reply.text.startswith("OOM")
