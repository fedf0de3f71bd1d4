"""What random commands on one connection cannot show: transactions, waits, time, and set-up."""

import re

from harness import ROOT, wait_until
from resp_client import Error, NullArray, encode
from rung.v1 import leaderboard_pb2, sorted_set_pb2

WRONG_TYPE = Error("WRONGTYPE Operation against a key holding the wrong kind of value")


def blocked(client, count):
    wait_until(lambda: client.info()["blocked_clients"] == str(count), f"{count} blocked clients")


def test_what_is_read_together_is_one_request(rung, client):
    commands = [
        "ZADD z 1 a",
        "PING",
        "WATCH z",
        "MULTI",
        "ZINCRBY z 1 a",
        "EXEC",
        "NOPE",
        "ZCARD z",
    ]
    replies = client.pipeline(*commands)
    assert replies[:6] == [1, "PONG", "OK", "OK", "QUEUED", [b"2"]]
    assert replies[7] == 1
    assert rung.metric("rung_requests_total", method="redis") == 1


def test_acknowledged_writes_survive_a_crash(rung, client, connect):
    client.pipeline("ZADD z 1 a 2 b", "SADD s x", "ZPOPMIN z", "PEXPIREAT s 4102444800123")
    rung.restart()
    client = connect(rung)
    assert client.contents() == {b"z": [(b"b", 2)], b"s": {b"x"}}
    assert client("PEXPIRETIME", "s") == 4102444800123


def test_a_transaction_goes_on_past_an_error_in_a_command(client):
    replies = client.pipeline("MULTI", "SADD s a", "ZCARD s", "ZADD z x a", "SCARD s", "EXEC")
    assert replies[-1] == [1, WRONG_TYPE, Error("ERR value is not a valid float"), 1]


def test_a_command_that_cannot_be_queued_spoils_the_transaction(client):
    for bad in ["GET k", "SADD s", "CLIENT KILL x"]:
        *_, outcome, size = client.pipeline("MULTI", "SADD s a", bad, "EXEC", "DBSIZE")
        assert outcome.text.startswith("EXECABORT")
        assert size == 0


def test_transaction_commands_out_of_place(client):
    assert client.pipeline("EXEC", "DISCARD", "MULTI", "MULTI", "WATCH k", "EXEC") == [
        Error("ERR EXEC without MULTI"),
        Error("ERR DISCARD without MULTI"),
        "OK",
        Error("ERR MULTI calls can not be nested"),
        Error("ERR WATCH inside MULTI is not allowed"),
        [],
    ]


def test_an_oversized_transaction_is_refused_whole(client):
    client("MULTI")
    replies = [client("SADD", "s", *[b"x" * 60_000] * 100) for _ in range(6)]
    assert replies[:5] == ["QUEUED"] * 5
    assert "32 MiB" in replies[5].text
    assert client("EXEC").text.startswith("EXECABORT")
    assert client("DBSIZE") == 0


def test_a_change_to_a_watched_key_aborts_the_transaction(rung, client, connect):
    other = connect(rung)
    changes = ["ZADD z 2 a", "DEL z", "EXPIRE z 100", "RENAME z y", "FLUSHALL", "SADD new a"]
    for change in [*changes, "ZUNIONSTORE z 1 z"]:
        client.pipeline("FLUSHALL", "ZADD z 1 a", "WATCH z new")
        other.pipeline(change)
        replies = client.pipeline("MULTI", "SADD done a", "PING", "EXEC", "EXISTS done")
        assert replies[-2:] == [NullArray, 0], change


def test_watching_ends_with_exec_discard_or_unwatch(client):
    for ending in [["UNWATCH"], ["MULTI", "DISCARD"], ["MULTI", "EXEC"], ["MULTI", "X", "EXEC"]]:
        replies = client.pipeline("WATCH z", "ZINCRBY z 1 a", *ending, "MULTI", "ZCARD z", "EXEC")
        assert replies[-1] == [1], ending


def test_a_write_that_changes_nothing_does_not_abort(client):
    replies = client.pipeline("ZADD z 1 a", "WATCH z", "ZADD z 1 a", "ZREM z b", "MULTI", "EXEC")
    assert replies[-1] == []


def test_a_watched_key_that_expires_aborts(client):
    client.pipeline("SADD s a", "PEXPIRE s 30", "WATCH s")
    wait_until(lambda: client("EXISTS", "s") == 0, "the key to expire")
    assert client.pipeline("MULTI", "EXEC")[-1] is NullArray


def test_waiters_are_served_in_order_after_the_whole_command(rung, client, connect):
    waiters = [connect(rung) for _ in range(3)]
    commands = ["BZPOPMIN other z 0", "BZMPOP 0 1 z MAX COUNT 2", "BZPOPMAX z 0"]
    for count, (waiter, command) in enumerate(zip(waiters, commands, strict=True), 1):
        waiter.send(*command.split())
        blocked(client, count)
    assert client("ZADD", "z", 2, "b", 1, "a", 3, "c") == 3
    assert waiters[0].read() == [b"z", b"a", b"1"]
    assert waiters[1].read() == [b"z", [[b"c", b"3"], [b"b", b"2"]]]
    assert client.info()["blocked_clients"] == "1"


def test_a_store_wakes_a_waiter_and_an_undone_add_does_not(rung, client, connect):
    waiter = connect(rung)
    waiter.send("BZPOPMIN", "z", 0)
    blocked(client, 1)
    client.pipeline("MULTI", "ZADD z 1 gone", "DEL z", "EXEC", "SADD s kept")
    client("SUNIONSTORE", "z", "s")
    client("ZUNIONSTORE", "z", 1, "s")
    assert waiter.read() == [b"z", b"kept", b"1"]


def test_commands_behind_a_blocking_pop_wait_their_turn(rung, client, connect):
    waiter = connect(rung)
    waiter.socket.sendall(b"SADD s a\nBZPOPMIN z 0\nSADD s b\n")
    assert waiter.read() == 1
    blocked(client, 1)
    assert client("SCARD", "s") == 1
    client("ZADD", "z", 1, "a")
    assert [waiter.read(), waiter.read()] == [[b"z", b"a", b"1"], 1]


def test_a_blocking_pop_times_out_and_never_waits_in_a_transaction(client):
    assert client("BZPOPMIN", "z", "0.0000001") is NullArray
    assert client.pipeline("MULTI", "BZPOPMIN z 0", "EXEC")[-1] == [NullArray]


def test_a_waiter_that_has_left_takes_nothing(rung, client, connect):
    waiter = connect(rung)
    waiter.socket.sendall(encode("BZPOPMIN", "z", 0) + encode("SADD", "s", "late") * 30_000)
    blocked(client, 1)
    waiter.close()
    blocked(client, 0)
    client("ZADD", "z", 1, "a")
    assert client.contents() == {b"z": [(b"a", 1)]}


def test_a_waiter_is_told_when_the_server_stops(rung, client, connect):
    waiter = connect(rung)
    waiter.send("BZPOPMIN", "z", 0)
    blocked(client, 1)
    rung.stop()
    assert waiter.read().text.startswith("TRYAGAIN")


def test_grpc_and_redis_clients_share_a_sorted_set(rung, client, connect):
    waiter = connect(rung)
    waiter.send("BZPOPMIN", "z", 0)
    blocked(client, 1)
    members = [{"member": b"mia", "score": 1}, {"member": b"zoe", "score": 2}]
    rung.sorted_sets.Add(sorted_set_pb2.SortedSetServiceAddRequest(key="z", members=members))
    assert waiter.read() == [b"z", b"mia", b"1"]
    assert client("ZREVRANK", "z", "zoe") == 0


def test_a_board_is_a_key_of_another_type(rung, client):
    rung.boards.AddScore(leaderboard_pb2.AddScoreRequest(board="b", member="mia", score=7))
    assert client.pipeline("TYPE b", "SADD b a", "ZUNION 1 b WITHSCORES", "SCAN 0 TYPE board") == [
        "board",
        WRONG_TYPE,
        [b"mia", b"7"],
        [b"0", [b"b"]],
    ]


def test_times_to_live(client):
    assert client.pipeline("TTL s", "SADD s a", "PTTL s") == [-2, 1, -1]
    assert client.pipeline("EXPIRE s 100", "TTL s", "PTTL s") == [1, 100, 100_000]
    assert client.pipeline("PEXPIRE s 7600 LT", "TTL s", "EXPIRE s 5 GT") == [1, 8, 0]
    assert client("PEXPIRE", "s", 2**63 - 1).text.startswith("ERR invalid expire time")
    assert client.pipeline(f"PEXPIRE s {-(2**63)}", "EXISTS s") == [1, 0]


def test_encodings_have_the_classic_names(client):
    client.pipeline("SADD s a", "ZADD z 1 a")
    small = client("MEMORY", "USAGE", "z", "SAMPLES", 0)
    assert client.pipeline("OBJECT ENCODING s", "OBJECT ENCODING z") == [b"ziplist"] * 2
    client.pipeline(f"SADD s {'x' * 65}", f"ZADD z 1 {'x' * 65}")
    assert client.pipeline("OBJECT ENCODING s", "OBJECT ENCODING z") == [b"hashtable", b"skiplist"]
    assert 0 < small < client("MEMORY", "USAGE", "z")
    assert client.pipeline("OBJECT ENCODING no", "MEMORY USAGE no") == [None, None]


def test_keys_and_members_have_rungs_limits(client):
    assert "UTF-8" in client("SADD", b"\xff", "a").text
    assert "512" in client("SADD", "k" * 513, "a").text
    assert "64 KiB" in client("ZADD", "z", 1, "a", 2, "x" * 65537).text
    assert client("DBSIZE") == 0
    assert client.pipeline("SADD s a", f"SRANDMEMBER s {1 - 2**63}")[1].text.startswith("ERR")


def test_hello_changes_the_protocol_from_its_own_reply_on(client):
    before, hello, after = client.pipeline("ZINCRBY z 1 a", "HELLO 3 SETNAME game", "ZSCORE z a")
    assert (before, hello[b"proto"], after) == (b"1", 3, 1.0)
    assert client("HELLO", 4) == Error("NOPROTO unsupported protocol version")
    assert client.pipeline("CLIENT GETNAME", "CLIENT ID") == [b"game", hello[b"id"]]


def test_clients_can_be_named_and_listed(rung, client, connect):
    assert connect(rung).pipeline("CLIENT SETNAME a", "CLIENT SETINFO LIB-NAME py") == ["OK"] * 2
    assert "cannot contain spaces" in client("CLIENT", "SETNAME", "a b").text
    assert re.search(rb"name=a .* lib-name=py ", client("CLIENT", "LIST"))
    assert b" name= " in client("CLIENT", "INFO")
    assert client.info()["connected_clients"] == "2"


def test_config_and_info_tell_the_truth(start_rung, client, connect):
    assert client("CONFIG", "GET", "APPENDO*", "nothing") == [b"appendonly", b"yes"]
    other = connect(start_rung("--in-memory", "--zset-max-ziplist-entries", 7))
    assert other("CONFIG", "GET", "appendonly", "*ziplist-entries")[1::2] == [b"no", b"7"]
    client("SADD", "s", "a")
    assert client("INFO", "keyspace") == b"# Keyspace\r\ndb0:keys=1,expires=0\r\n"


def test_info_shows_the_memory_in_use_and_its_limit(start_rung, connect):
    client = connect(start_rung("--max-memory", "256MiB"))
    before = client.info()
    client("SADD", "s", *(b"%d" % n + b"x" * 60_000 for n in range(200)))
    assert (before["maxmemory"], before["maxmemory_policy"]) == (str(256 << 20), "noeviction")
    assert int(client.info()["used_memory"]) > int(before["used_memory"]) + 10_000_000
    assert client("INFO", "memory").startswith(b"# Memory\r\n")


def test_logging_in_with_no_tokens_and_huge_counts_get_redis_answers(client, real_redis, connect):
    commands = ["AUTH default pw", "AUTH pw", "AUTH other pw", "HELLO 2 AUTH other pw"]
    commands += [f"ZRANDMEMBER z {count} WITHSCORES" for count in (2**62, -(2**62), 2**63 - 1)]
    commands += [f"{pick} {-(2**63)}" for pick in ("SRANDMEMBER s", "ZRANDMEMBER z")]
    commands += [f"ZRANDMEMBER z {-(2**63)} WITHSCORES", f"ZRANDMEMBER z {2**62 - 1} WITHSCORES"]
    assert client.pipeline(*commands) == connect(real_redis).pipeline(*commands)
    assert client("HELLO", 3, "AUTH", "default", "pw")[b"proto"] == 3


def test_nothing_is_faked(client):
    assert client("SET", "k", "v\r\n+OK") == Error(
        "ERR unknown command 'SET', with args beginning with: 'k' 'v  +OK' "
    )
    refused = ["SELECT 1", "CONFIG SET save 1", "CLIENT TRACKING ON", "AUTH x"]
    for command in refused:
        assert client.pipeline(command)[0].text.startswith("ERR"), command
    assert client.pipeline("SELECT 0", "ECHO hi", "PING hi") == ["OK", b"hi", b"hi"]


def test_commands_are_described_as_redis_describes_them(client, real_redis, connect):
    names = client("COMMAND", "LIST")
    assert len(client("COMMAND")) == client("COMMAND", "COUNT") == sum(b"|" not in n for n in names)
    theirs = connect(real_redis)("COMMAND", "INFO", *names)
    for ours, their in zip(client("COMMAND", "INFO", *names), theirs, strict=True):
        if ours[0] in (b"client|setinfo", b"zrank", b"zrevrank"):
            continue  # Changed in Redis 7.2.
        their[2] = [flag for flag in their[2] if flag in ("readonly", "write", "movablekeys")]
        assert ours[:6] == their[:6]


def test_every_command_survives_any_number_of_arguments(client):
    for name in set(client("COMMAND", "LIST")) - {b"quit", b"multi"}:
        for count in range(7):
            for word in "x", "-1":
                client(*name.split(b"|"), *[word] * count)
    assert client("PING") == "PONG"


def test_the_manual_names_every_command(client):
    quoted = re.findall(r"`([A-Z ]+)`", (ROOT / "docs/redis.md").read_text())
    named = {*quoted, *(name.split()[0] for name in quoted)}
    assert {n.decode().upper().replace("|", " ") for n in client("COMMAND", "LIST")} <= named


def test_an_aborted_transaction_leaves_the_connection_as_it_was(client):
    client.pipeline("WATCH s", "SADD s a")
    assert client.pipeline("MULTI", "HELLO 3", "CLIENT SETNAME mia", "EXEC")[-1] is NullArray
    assert client("CLIENT", "GETNAME") is None
    assert b"resp=2" in client("CLIENT", "INFO")


def test_exec_with_arguments_ends_the_transaction(client):
    *_, outcome, after = client.pipeline("MULTI", "SADD s a", "EXEC x", "SCARD s")
    assert (outcome.text.split()[0], after) == ("EXECABORT", 0)


def test_config_get_limits_its_patterns(client):
    assert "the limit is 1 KiB" in client("CONFIG", "GET", "*" * 2000).text
