"""Resident memory: what a fresh server grows by, for each member that it is given."""

import random
import time
from collections.abc import Callable
from contextlib import ExitStack

from harness import Server

from compare.servers import MILLION, all_servers, fill, member, native
from compare.table import Table

# Allocators hand freed pages back over about ten seconds.
SETTLE_SECONDS = 12


def fill_small_sorted_sets(server: Server) -> None:
    scores = random.Random(1)
    pipeline = server.redis().pipeline(transaction=False)
    for key in range(100_000):
        members = {member(scores.randrange(10**9)): scores.randrange(MILLION) for _ in range(20)}
        pipeline.zadd(f"key:{key}", members)
        if key % 100 == 99:
            pipeline.execute()


def fill_set(server: Server) -> None:
    client = server.redis()
    for start in range(0, MILLION, 1000):
        client.sadd("set", *map(member, range(start, start + 1000)))


def fill_and_thin_out(server: Server) -> None:
    fill(server, "redis", "zset", MILLION)
    assert server.redis().zremrangebyrank("zset", 0, 899_999) == 900_000


def fill_and_delete(server: Server) -> None:
    fill(server, "redis", "zset", MILLION)
    assert server.redis().delete("zset") == 1


CASES: dict[str, tuple[Callable[[Server], None], int]] = {
    "Sorted set of 1M": (lambda server: fill(server, "redis", "zset", MILLION), MILLION),
    "Board of 1M / sorted set": (
        lambda server: fill(server, native(server), "b", MILLION),
        MILLION,
    ),
    "100,000 sorted sets of 20": (fill_small_sorted_sets, 2 * MILLION),
    "Set of 1M": (fill_set, MILLION),
    "Sorted set of 1M, after removing nine in ten": (fill_and_thin_out, MILLION // 10),
    "Sorted set of 1M, after DEL, a former member": (fill_and_delete, MILLION),
}


def measure_memory() -> Table:
    table = Table("Resident bytes a member", "share")
    with ExitStack() as stack:
        started = [
            (label, server) for label in CASES for server in stack.enter_context(all_servers())
        ]
        for _, server in started:
            fill(server, native(server), "warm-up", 1000)
        time.sleep(SETTLE_SECONDS)
        empty = [server.resident_bytes() for _, server in started]
        for label, server in started:
            load, _ = CASES[label]
            load(server)
        time.sleep(SETTLE_SECONDS)
        for (label, server), before in zip(started, empty, strict=True):
            _, members = CASES[label]
            table.add(label, server.name, (server.resident_bytes() - before) / members)
    return table
