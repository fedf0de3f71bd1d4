"""Replays the replies recorded from Redis over gRPC, in both encodings."""

import json
import math
from pathlib import Path

import grpc
import pytest
from harness import Server
from rung.v1 import key_pb2, set_pb2, sorted_set_pb2

CASES = json.loads((Path(__file__).parent / "redis_replies.json").read_text())

# Mistakes of Redis's syntax, which a typed request cannot make. None of them changes anything.
INEXPRESSIBLE = {
    "BZPOPMAX k1 soon",
    "BZPOPMIN k1 soon",
    "ZADD z 1 a abc b",
    "ZADD z abc a",
    "ZADD z INCR 1 a 2 b",
    "ZCOUNT z x 3",
    "ZRANGEBYSCORE z -inf +inf LIMIT -1 2",
    "ZRANK z b WITHSCORES",
    "ZREMRANGEBYRANK z (0 2",
    "ZREMRANGEBYRANK z 0 (2",
    "zrange z 0 -1 withscore",
    "zrangebyscore z 1 2 withscore",
    "zrevrange z 0 -1 withscore",
    *(
        f"{command} out {arguments}"
        for command in ("ZINTERSTORE", "ZUNIONSTORE")
        for arguments in ("3 z1 z2", "1 z1 z2", "0 z1", "2 z1 z2 AGGREGATE AVG")
    ),
}
CONDITIONS = {"NX": "if_absent", "XX": "if_present", "GT": "if_greater", "LT": "if_less"}
COMBINATIONS = {"INTER": "Intersect", "UNION": "Union", "DIFF": "Diff"}
ERRORS = {
    grpc.StatusCode.INVALID_ARGUMENT: "ERR",
    grpc.StatusCode.FAILED_PRECONDITION: "WRONGTYPE",
}


def score_text(score):
    return repr(score).removesuffix(".0")


def listed(members, with_scores=True):
    pairs = [(item.member.decode(), score_text(item.score)) for item in members]
    return [word for pair in pairs for word in (pair if with_scores else pair[:1])]


def to_range(name, low, high):
    if not name.endswith(("BYSCORE", "COUNT")):
        return {"by_rank": {"start": int(low), "stop": int(high)}}
    bounds = [{"score": float(end.lstrip("(")), "exclusive": end[0] == "("} for end in (low, high)]
    low, high = reversed(bounds) if "REV" in name else bounds
    return {"by_score": {"min": low, "max": high}}


def words_after(option, words, count):
    upper = [word.upper() for word in words]
    return upper[upper.index(option) + 1 :][:count] if option in upper else []


class Translator:
    """Runs a Redis command as gRPC calls, and answers in Redis's form."""

    def __init__(self, server):
        self.server = server

    def key(self, rpc, **fields):
        request = getattr(key_pb2, f"KeyService{rpc}Request")(**fields)
        return getattr(self.server.keys, rpc)(request)

    def set(self, rpc, **fields):
        request = getattr(set_pb2, f"SetService{rpc}Request")(**fields)
        return getattr(self.server.sets, rpc)(request)

    def zset(self, rpc, **fields):
        request = getattr(sorted_set_pb2, f"SortedSetService{rpc}Request")(**fields)
        return getattr(self.server.sorted_sets, rpc)(request)

    def run(self, name, *words):
        name = name.upper()
        try:
            if name == "DEL":
                return self.key("Delete", keys=words).deleted
            if name == "EXISTS":
                return int(self.key("Describe", key=words[0]).type != "")
            return (self.on_set if name[0] == "S" else self.on_sorted_set)(name, *words)
        except grpc.RpcError as error:
            return {"error": ERRORS[error.code()]}

    def on_set(self, name, key, *words):
        members = [word.encode() for word in words]
        match name:
            case "SADD":
                return self.set("Add", key=key, members=members).added
            case "SREM":
                return self.set("Remove", key=key, members=members).removed
            case "SCARD":
                return self.set("Card", key=key).count
            case "SISMEMBER":
                return int(self.set("Contains", key=key, members=members).contains[0])
            case "SMOVE":
                moved = self.set("Move", source=key, destination=words[0], member=members[1]).moved
                return int(moved)
            case "SINTERSTORE" | "SUNIONSTORE" | "SDIFFSTORE":
                return self.set(COMBINATIONS[name[1:-5]], destination=key, keys=words).count
            case "SMEMBERS":
                reply = self.set("Members", key=key)
            case "SPOP":
                reply = self.set("Pop", key=key, count=int(words[0]))
            case "SRANDMEMBER":
                count = int(words[0])
                reply = self.set("Random", key=key, count=abs(count), allow_repeats=count < 0)
            case _:
                reply = self.set(COMBINATIONS[name[1:]], keys=[key, *words])
        return [member.decode() for member in reply.members]

    def on_sorted_set(self, name, key, *words):
        members = [word.encode() for word in words]
        match name:
            case "ZADD":
                return self.zadd(key, list(words))
            case "ZINCRBY":
                return self.zadd(key, ["INCR", *words])
            case "ZCARD":
                return self.zset("Card", key=key).count
            case "ZCOUNT":
                return self.zset("Count", key=key, range=to_range(name, *words)).count
            case "ZREM":
                return self.zset("Remove", key=key, members=members).removed
            case "ZREMRANGEBYRANK" | "ZREMRANGEBYSCORE":
                return self.zset("RemoveRange", key=key, range=to_range(name, *words)).removed
            case "ZSCORE":
                (found,) = self.zset("Score", key=key, members=members).scores
                return score_text(found.score) if found.HasField("score") else None
            case "ZRANK" | "ZREVRANK":
                return self.zrank(name, key, *words)
            case "ZPOPMIN" | "ZPOPMAX":
                count = int(words[0]) if words else None
                return listed(self.zset("Pop", keys=[key], max="MAX" in name, count=count).members)
            case "BZPOPMIN" | "BZPOPMAX":
                fraction, seconds = math.modf(float(words[-1]))
                wait = {"seconds": int(seconds), "nanos": round(fraction * 1e9)}
                reply = self.zset("Pop", keys=[key, *words[:-1]], max="MAX" in name, wait=wait)
                return [reply.key, *listed(reply.members)] if reply.members else None
            case "ZINTERSTORE" | "ZUNIONSTORE":
                return self.zstore(name, key, int(words[0]), words[1:])
            case _:
                return self.zrange(name, key, *words)

    def zadd(self, key, words):
        options = set()
        while words[0] in (*CONDITIONS, "CH", "INCR"):
            options.add(words.pop(0))
        condition = {field: option in options for option, field in CONDITIONS.items()}
        if "INCR" in options:
            change = {"amount": float(words[0]), "member": words[1].encode()}
            reply = self.zset("Increment", key=key, condition=condition, **change)
            return score_text(reply.score) if reply.HasField("score") else None
        pairs = zip(words[::2], words[1::2], strict=True)
        members = [{"score": float(score), "member": member.encode()} for score, member in pairs]
        reply = self.zset("Add", key=key, members=members, condition=condition)
        return reply.added + (reply.updated if "CH" in options else 0)

    def zrank(self, name, key, member, with_score=None):
        try:
            reply = self.zset("Rank", key=key, member=member.encode(), reverse="REV" in name)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.NOT_FOUND:
                return None
            raise
        return [reply.rank, score_text(reply.score)] if with_score else reply.rank

    def zrange(self, name, key, low, high, *options):
        offset, limit = map(int, words_after("LIMIT", options, 2) or (0, -1))
        window = {"offset": offset, "limit": limit if limit >= 0 else None}
        selection = {"range": to_range(name, low, high), "reverse": "REV" in name}
        reply = self.zset("Range", key=key, **selection, **window)
        return listed(reply.members, "WITHSCORES" in map(str.upper, options))

    def zstore(self, name, destination, count, words):
        return self.zset(
            COMBINATIONS[name[1:-5]],
            destination=destination,
            keys=words[:count],
            weights=map(float, words_after("WEIGHTS", words, count)),
            aggregate="AGGREGATE_" + (words_after("AGGREGATE", words, 1) or ["SUM"])[0],
        ).count


@pytest.fixture(scope="module", params=[128, 0], ids=["ziplist", "large"])
def translator(request, tmp_path_factory):
    flags = ["--in-memory", "--zset-max-ziplist-entries", request.param]
    server = Server(tmp_path_factory.mktemp("replies"), *flags).start()
    translator = Translator(server)
    translator.run("SADD", "probe", "a")
    assert (translator.key("Describe", key="probe").encoding == "ziplist") == (request.param > 0)
    yield translator
    server.close()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_grpc_answers_as_redis_did(translator, case):
    translator.key("DeleteAll", confirm=True)
    for step in case["steps"]:
        if " ".join(step["command"]) in INEXPRESSIBLE:
            continue
        arrange = sorted if step.get("unordered") else lambda reply: reply
        assert arrange(translator.run(*step["command"])) == arrange(step["reply"]), step["command"]
