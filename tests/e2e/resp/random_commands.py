"""Seeded random Redis commands over a few keys, so that they collide, with bad ones mixed in."""

import random
import re
from collections.abc import Callable

SET_KEYS = ["s1", "s2", "s3", "s4"]
SORTED_KEYS = ["z1", "z2", "z3", "z4"]
# Redis leaves ranges by name undefined unless all scores are equal, as they are in these keys.
LEX_KEYS = ["lex1", "lex2"]
YEAR_2100 = 4102444800

# Each form is a command in which <name> is replaced by the method of that name below, [a] is kept
# or dropped, and {a|b} is one of its choices.
FORMS = """
    SADD <s> <members>
    SADD <s> <members>
    SADD <s> <members>
    SREM <s> <members>
    SPOP <s> [<count>]
    SRANDMEMBER <s> [<count>]
    SMOVE <s> <s> <member>
    {SCARD|SMEMBERS} <s>
    SISMEMBER <s> <member>
    SMISMEMBER <s> <members>
    SSCAN <s> 0 [MATCH <pattern>] [COUNT <count>]
    {SINTER|SUNION|SDIFF} <s> [<s>] [<s>]
    {SINTERSTORE|SUNIONSTORE|SDIFFSTORE} <s> <s> [<s>] [<s>]
    SINTERCARD {1 <s>|2 <s> <s>|3 <s> <s> <s>} [LIMIT <count>]
    ZADD <z> <pairs>
    ZADD <z> <pairs>
    ZADD <z> <pairs>
    ZADD <z> [{NX|XX}] [{GT|LT|XX}] [{CH|LT}] <pairs>
    ZADD <z> [{NX|XX}] [{GT|LT}] [CH] INCR <score> <member>
    ZINCRBY <z> <score> <member>
    {ZSCORE|ZRANK|ZREVRANK} <z> <member>
    {ZMSCORE|ZREM} <z> <members>
    ZCARD <z>
    {ZCOUNT|ZCOUNT|ZREMRANGEBYSCORE} <z> <bound> <bound>
    ZREMRANGEBYRANK <z> <rank> <rank>
    ZRANGE <z> <rank> <rank> [REV] [WITHSCORES] {|||LIMIT <count> <count>}
    ZRANGE <z> <bound> <bound> BYSCORE [REV] [LIMIT <count> <count>] [WITHSCORES]
    ZREVRANGE <z> <rank> <rank> [WITHSCORES]
    {ZRANGEBYSCORE|ZREVRANGEBYSCORE} <z> <bound> <bound> [WITHSCORES] [LIMIT <count> <count>]
    ZRANGESTORE <z> <z> {<rank> <rank>|<bound> <bound> BYSCORE [LIMIT <count> <count>]} [REV]
    ZADD <lex> <level_pairs>
    {ZLEXCOUNT|ZLEXCOUNT|ZREMRANGEBYLEX} <lex> <name> <name>
    {ZRANGEBYLEX|ZREVRANGEBYLEX} <lex> <name> <name> [LIMIT <count> <count>]
    {ZRANGE|ZRANGESTORE <z>} <lex> <name> <name> BYLEX [REV] [LIMIT <count> <count>]
    {ZPOPMIN|ZPOPMAX} <z> [<count>]
    {BZPOPMIN|BZPOPMAX} <z> [<z>] <timeout>
    {ZMPOP|BZMPOP <timeout>} <inputs> {MIN|MAX} [COUNT <count>]
    ZRANDMEMBER <z> [<count> [WITHSCORES]]
    ZSCAN <z> 0 [MATCH <pattern>] [COUNT <count>]
    {ZUNION|ZINTER} <weighted> [AGGREGATE <aggregate>] [WITHSCORES]
    {ZUNIONSTORE|ZINTERSTORE} <z> <weighted> [AGGREGATE <aggregate>]
    {ZDIFF <inputs> [WITHSCORES]|ZDIFFSTORE <z> <inputs>}
    ZINTERCARD <inputs> [LIMIT <count>]
    {DEL|UNLINK|EXISTS|EXISTS|EXISTS} <key> [<key>]
    {TYPE|PERSIST|EXPIRETIME|PEXPIRETIME} <key>
    {RENAME|RENAMENX} {<s> <s>|<z> <z>}
    {EXPIREAT <key> <seconds>|PEXPIREAT <key> <milliseconds>} [{NX|XX}] [{GT|LT}]
    {DBSIZE|KEYS <pattern>|SCAN 0 [MATCH <pattern>] [COUNT <count>] [TYPE {set|zset|list}]}
"""
FORMS_SINCE_REDIS_8_8 = """
    {ZRANK|ZREVRANK} <z> <member> WITHSCORE
    {ZUNION|ZINTER} <weighted> AGGREGATE COUNT WITHSCORES
"""

# What a board takes. It orders ties its own way, so BoardCommands keeps all scores distinct.
BOARD_FORMS = """
    ZADD <z> <pairs>
    ZADD <z> [{NX|XX}] [{GT|LT|XX}] [{CH|LT}] <pairs>
    ZADD <z> XX [{GT|LT}] [CH] INCR <score> <member>
    ZADD <z> NX INCR <first_pair>
    ZINCRBY <z> <increment>
    {ZSCORE|ZRANK|ZREVRANK} <z> <member>
    {ZMSCORE|ZMSCORE|ZREM} <z> <members>
    ZCARD <z>
    {ZCOUNT|ZCOUNT|ZREMRANGEBYSCORE} <z> <bound> <bound>
    ZREMRANGEBYRANK <z> <rank> <rank>
    ZRANGE <z> <rank> <rank> [REV] [WITHSCORES]
    ZRANGE <z> <bound> <bound> BYSCORE [REV] [LIMIT <count> <count>] [WITHSCORES]
    ZREVRANGE <z> <rank> <rank> [WITHSCORES]
    {ZRANGEBYSCORE|ZREVRANGEBYSCORE} <z> <bound> <bound> [WITHSCORES] [LIMIT <count> <count>]
    ZRANGESTORE stored <z> {<rank> <rank>|<bound> <bound> BYSCORE [LIMIT <count> <count>]} [REV]
    {ZUNIONSTORE|ZINTERSTORE|ZDIFFSTORE} stored 2 <z> <z>
    ZRANGE stored 0 -1 WITHSCORES
    ZRANDMEMBER <z> [<count> [WITHSCORES]]
    ZSCAN <z> 0 [MATCH <pattern>] [COUNT <count>]
"""

ODD_MEMBERS = [b"", b"\x00", b"\xff\xfe", b"a\r\nb", b"x" * 64, b"y" * 65, "é".encode()]
ODD_SCORES = (
    "inf -inf +inf infinity -0 +1 .5 1e3 0.1 0.2 1e-7 1e17 1.7e308 9007199254740993".split()
)
BAD_WORDS = ["nan", "abc", "1e400", "1.5x", "--1", "LIMIT", "WITHSCORES", "COUNT", "NX", "1.5"]


class RandomCommands:
    def __init__(self, seed: int, redis_version: tuple[int, ...]) -> None:
        self.random = random.Random(seed)
        forms = FORMS + (FORMS_SINCE_REDIS_8_8 if redis_version >= (8, 8) else "")
        self._forms = [form for form in forms.splitlines() if form]

    def next(self) -> list[bytes]:
        form = self.random.choice(self._forms)
        words = [word for token in self._choose(form).split() for word in self._expand(token)]
        # Damage to these would wait for seconds, or give unequal scores to a key in LEX_KEYS.
        if self.random.random() < 0.08 and not re.search("<timeout>|<level_pairs>", form):
            self._damage(words)
        words[0] = self.random.choice([words[0], words[0].lower()])
        return words

    def _choose(self, form: str) -> str:
        count = 1
        while count:
            form, count = re.subn(r"\[([^][{}]*)\]|\{([^][{}]*)\}", self._choose_one, form)
        return form

    def _choose_one(self, match: re.Match[str]) -> str:
        return self.random.choice(match[2].split("|") if match[1] is None else [match[1], ""])

    def _expand(self, token: str) -> list[bytes]:
        value = getattr(self, token[1:-1])() if token.startswith("<") else token
        words = value if isinstance(value, list) else [value]
        return [word if isinstance(word, bytes) else str(word).encode() for word in words]

    def _damage(self, words: list[bytes]) -> None:
        """Drops, adds or replaces one word, past those that may name a key to create."""
        at = self.random.randint(min(3, len(words)), len(words))
        bad = [self.random.choice(BAD_WORDS).encode()]
        match self.random.randrange(3):
            case 0 if len(words) > 1:
                words.pop()
            case 1:
                words[at:at] = bad
            case _:
                words[at : at + 1] = bad

    def _usually(self, usual: object, rare: list) -> object:
        return self.random.choice(rare) if self.random.random() < 0.1 else usual

    def _size(self) -> int:
        """Now and then enough to leave the packed encoding."""
        return self.random.choice([1, 1, 1, 2, 2, 3, 5, 8, 20, 150])

    def key(self) -> object:
        return self.random.choice(SET_KEYS + SORTED_KEYS)

    def s(self) -> object:
        return self.key() if self.random.random() < 0.03 else self.random.choice(SET_KEYS)

    def z(self) -> object:
        return self.key() if self.random.random() < 0.03 else self.random.choice(SORTED_KEYS)

    def lex(self) -> object:
        return self.random.choice(LEX_KEYS)

    def member(self) -> object:
        number = self.random.randrange(self.random.choice([8, 40, 400]))
        return self._usually(f"m{number}", [*ODD_MEMBERS, 1, 2, 30, -4])

    def members(self) -> list:
        return [self.member() for _ in range(self._size())]

    def score(self) -> object:
        return self._usually(self.random.randint(-20, 20) / self.random.choice([1, 10]), ODD_SCORES)

    def pairs(self) -> list:
        return [word for member in self.members() for word in (self.score(), member)]

    def level_pairs(self) -> list:
        return [word for member in self.members() for word in (0, member)]

    def bound(self) -> object:
        return self._usually(f"{self.random.choice(['', '('])}{self.score()}", ["-inf", "+inf"])

    def name(self) -> object:
        bound = self.random.choice([b"[", b"("]) + self._expand("<member>")[0]
        return self._usually(bound, ["-", "+", "-", "+", "m1", "+x"])

    def rank(self) -> object:
        return self._usually(self.random.randint(-12, 12), [200, -200, 2**63 - 1, -(2**63)])

    def count(self) -> object:
        return self._usually(self.random.randint(0, 6), [-1, -3, 500])

    def timeout(self) -> object:
        return self._usually(0.002, [-1, "soon", "nan"])

    def pattern(self) -> object:
        return self.random.choice(["*", "m1*", "?[1-3]", "*[^0-4]", "\\m?", "s*", "*1*2", "[z"])

    def aggregate(self) -> object:
        return self._usually(self.random.choice(["SUM", "MIN", "max"]), ["AVG"])

    def inputs(self) -> list:
        keys = [self._usually(self.z(), SET_KEYS) for _ in range(self.random.randint(1, 4))]
        return [self._usually(len(keys), [len(keys)] * 5 + [0, -1]), *keys]

    def weighted(self) -> list:
        inputs = self.inputs()
        weights = ["WEIGHTS", *(self.score() for _ in inputs[1:])]
        return inputs + self.random.choice([[], weights])

    def seconds(self) -> object:
        return self._usually(YEAR_2100 + self.random.randrange(4), [1, -1, 2**63 - 1])

    def milliseconds(self) -> object:
        return self._usually(YEAR_2100 * 1000 + self.random.randrange(4000), [0, 1000, -1])


class BoardCommands(RandomCommands):
    """Each member's score has its own fraction, which is exact in binary and in decimal."""

    KEYS = ("descending", "ascending")

    def __init__(self, seed: int, has_member: Callable[[str, str], bool]) -> None:
        self.random = random.Random(seed)
        self._forms = [form for form in BOARD_FORMS.splitlines() if form]
        self._has_member = has_member
        self._key = self.KEYS[0]

    def _damage(self, words: list[bytes]) -> None:
        """Keeps the words whole, since a damaged write could make a tie."""

    def _pair(self, member: str) -> list:
        return [self.score() + int(member[1:]) / 512, member]

    def z(self) -> object:
        self._key = self.random.choice(self.KEYS)
        return self._key

    def member(self) -> str:
        return f"m{self.random.randrange(self.random.choice([8, 40, 400]))}"

    def score(self) -> int:
        return self.random.randint(-5, 5)

    def first_pair(self) -> list:
        return self._pair(self.member())

    def pairs(self) -> list:
        return [word for member in self.members() for word in self._pair(member)]

    def increment(self) -> list:
        member = self.member()
        return [self.score(), member] if self._has_member(self._key, member) else self._pair(member)

    def bound(self) -> object:
        bound = f"{self.random.choice(['', '('])}{self.first_pair()[0]}"
        return self._usually(bound, ["-inf", "+inf"])
