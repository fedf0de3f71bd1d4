"""Sends the same random commands to Redis and to Rung, and compares what comes back.

RUNG_DIFFERENTIAL_COMMANDS sets how many in all, and RUNG_DIFFERENTIAL_SEED which.
"""

import os
import re
from collections import Counter

import pytest
from random_commands import BoardCommands, RandomCommands
from resp_client import Error, Unordered
from rung.v1 import leaderboard_pb2

COMMANDS = int(os.environ.get("RUNG_DIFFERENTIAL_COMMANDS", 12_000))
SEED = int(os.environ.get("RUNG_DIFFERENTIAL_SEED", 1))

UNORDERED = {b"SMEMBERS", b"SINTER", b"SUNION", b"SDIFF", b"KEYS"}
PICKS = {b"SPOP", b"SRANDMEMBER", b"ZRANDMEMBER"}
SCANS = {b"SCAN", b"SSCAN", b"ZSCAN"}
# Redis looks at the keys of these before their options. Rung reports a bad option first.
KEYS_FIRST = (b"SSCAN", b"ZSCAN", b"ZUNION", b"ZINTER", b"ZDIFF")


def comparable(reply):
    """Scores become numbers, and RESP3 sets lose their order."""
    if isinstance(reply, Unordered):
        return Counter(reply)
    if isinstance(reply, list):
        return [comparable(item) for item in reply]
    if isinstance(reply, bytes) and re.fullmatch(rb"-?\d[\d.e+-]*", reply):
        return bytes, float(reply)
    return type(reply), reply


def shape(reply):
    return (
        (type(reply), [shape(item) for item in reply]) if isinstance(reply, list) else type(reply)
    )


def pairs(items):
    return (
        items
        if items and isinstance(items[0], list)
        else list(zip(items[::2], items[1::2], strict=True))
    )


class Comparison:
    def __init__(self, redis, rung):
        self.redis, self.rung = redis, rung
        self.version = tuple(map(int, redis.info()["redis_version"].split(".")))
        self.counts = Counter()

    def both(self, *words):
        self.counts["commands"] += 1
        self.redis.send(*words)
        self.rung.send(*words)
        return self.redis.read(), self.rung.read()

    def same(self, *words):
        self.expect(words, *self.both(*words))

    def expect(self, words, theirs, ours):
        name = words[0].upper()
        if isinstance(ours, Error):
            self.counts["errors"] += 1
            if not self.excused(words, theirs, ours):
                assert isinstance(theirs, Error), (words, theirs, ours)
                assert ours.text.startswith(theirs.text), (words, theirs, ours)
        elif name in UNORDERED and isinstance(theirs, list):
            assert (type(ours), sorted(ours)) == (type(theirs), sorted(theirs)), words
        elif name in PICKS:
            assert shape(ours) == shape(theirs), (words, theirs, ours)
        else:
            assert comparable(ours) == comparable(theirs), (words, theirs, ours)

    def excused(self, words, theirs, ours):
        name = words[0].upper()
        if name.startswith(KEYS_FIRST) and ours.text.startswith("ERR"):
            no_key = theirs == [b"0", []]
            return no_key or (isinstance(theirs, Error) and theirs.text.startswith("WRONGTYPE"))
        # Before 7.2, a fourth word was one too many.
        return self.version < (7, 2) and name.endswith(b"RANK") and isinstance(theirs, Error)

    def command(self, words):
        name = words[0].upper()
        if name in SCANS:
            self.scan(words, cursor_at=1 if name == b"SCAN" else 2)
            return
        if name == b"SPOP" and len(words) > 1:
            held = self.redis("SMEMBERS", words[1])
        theirs, ours = self.both(*words)
        self.expect(words, theirs, ours)
        if name in PICKS and ours not in (None, []) and not isinstance(ours, Error):
            theirs, ours = ([r] if isinstance(r, bytes) else r for r in (theirs, ours))
            if name == b"SPOP":
                assert len(set(ours) & set(held)) == len(ours), words
                self.pop_the_same(words[1], theirs, ours)
            else:
                self.check_picks(words, ours)

    def pop_the_same(self, key, theirs, ours):
        if set(theirs) != set(ours):
            self.redis("SADD", key, *theirs)
            self.redis("SREM", key, *ours)

    def check_picks(self, words, picks):
        if len(words) == 4:
            picks, scores = zip(*pairs(picks), strict=True)
            expected = self.redis("ZMSCORE", words[1], *picks)
            assert list(map(float, scores)) == list(map(float, expected)), words
        elif words[0].upper() == b"ZRANDMEMBER":
            assert None not in self.redis("ZMSCORE", words[1], *picks), words
        else:
            assert all(self.redis("SMISMEMBER", words[1], *picks)), words
        repeats_allowed = len(words) > 2 and words[2].startswith(b"-")
        assert repeats_allowed or len(set(picks)) == len(picks), words

    def scan(self, words, cursor_at):
        """Pages are each server's own business, so compare whole scans."""
        theirs, ours = self.both(*words)
        if isinstance(theirs, Error) or isinstance(ours, Error):
            self.expect(words, theirs, ours)
            return
        found = []
        for client, (cursor, items) in (self.redis, theirs), (self.rung, ours):
            while cursor != b"0":
                cursor, page = client(*words[:cursor_at], cursor, *words[cursor_at + 1 :])
                items += page
            if words[0].upper() == b"ZSCAN":
                items = [(member, float(score)) for member, score in pairs(items)]
            found.append(items)
        assert sorted(found[1]) == sorted(set(found[0])), words

    def transaction(self, commands):
        commands = [words for words in commands if words[0].upper() not in PICKS | SCANS]
        self.same(b"MULTI")
        refused_by_one = False
        for words in commands:
            theirs, ours = self.both(*words)
            refused_by_one |= isinstance(theirs, Error) != isinstance(ours, Error)
            assert not refused_by_one or self.version < (7, 2), (words, theirs, ours)
        if refused_by_one:
            self.same(b"DISCARD")
            return
        theirs, ours = self.both(b"EXEC")
        if not isinstance(theirs, list):
            self.expect([b"EXEC"], theirs, ours)
            return
        for words, their_reply, our_reply in zip(commands, theirs, ours, strict=True):
            self.expect(words, their_reply, our_reply)


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("packed_members", [128, 0])
def test_rung_answers_as_redis_does(real_redis, start_rung, connect, protocol, packed_members):
    rung = start_rung("--in-memory", "--zset-max-ziplist-entries", packed_members)
    compare = Comparison(connect(real_redis), connect(rung))
    compare.both("HELLO", protocol)
    commands = RandomCommands(SEED * 1000 + packed_members + protocol, compare.version)
    readers = connect(real_redis), connect(rung)

    while compare.counts["commands"] < COMMANDS // 4:
        for _ in range(10):
            for _ in range(50):
                compare.command(commands.next())
            compare.transaction([commands.next() for _ in range(commands.random.randrange(5))])
        assert readers[1].contents() == readers[0].contents()
    print(f"Redis {compare.version}: {dict(compare.counts)}")
    assert 0.05 < compare.counts["errors"] / compare.counts["commands"] < 0.3


@pytest.mark.parametrize("packed_members", [128, 0])
def test_a_board_answers_as_a_sorted_set_in_redis_does(
    real_redis, start_rung, connect, packed_members
):
    rung = start_rung("--in-memory", "--zset-max-ziplist-entries", packed_members)
    for key in BoardCommands.KEYS:
        board = {"name": key, "order": f"ORDER_{key.upper()}"}
        rung.boards.CreateBoard(leaderboard_pb2.CreateBoardRequest(board=board))
    compare = Comparison(connect(real_redis), connect(rung))
    commands = BoardCommands(
        SEED * 1000 + packed_members,
        lambda key, member: compare.redis("ZSCORE", key, member) is not None,
    )

    while compare.counts["commands"] < COMMANDS // 4:
        for _ in range(50):
            compare.command(commands.next())
        for key in BoardCommands.KEYS:
            compare.same(b"ZRANGE", key, 0, -1, "WITHSCORES")
    assert [compare.rung("TYPE", key) for key in BoardCommands.KEYS] == ["board", "board"]
    assert compare.counts["errors"] < compare.counts["commands"] / 20
