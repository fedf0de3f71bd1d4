"""Usage: python3 load.py asyncio|threads CLIENT HOST:PORT MEMBERS

The load program for Python. programs.py says what it reads and prints. Every asyncio client runs on
uvloop, and redis-py parses with hiredis. redis-py has no automatic pipelining.
"""

import asyncio
import itertools
import json
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import grpc
import redis
import redis.asyncio
import redis.utils
import rung
import uvloop
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub

STYLE, CLIENT, ADDRESS, MEMBERS = sys.argv[1:]
ASYNCIO = STYLE == "asyncio"
BOARD = "board"

Calls = dict[str, Callable[[str], Any]]


def on_rung() -> Calls:
    client: Any = rung.aio.Client(ADDRESS) if ASYNCIO else rung.Client(ADDRESS)
    return {
        "AddScore": lambda m: client.add_score(board=BOARD, member=m, score=1, mode="increment"),
        "Rank": lambda m: client.rank(board=BOARD, member=m),
        "TopN": lambda _: client.top_n(board=BOARD, n=10),
    }


def on_redis() -> Calls:
    assert redis.utils.HIREDIS_AVAILABLE
    host, port = ADDRESS.split(":")
    client = (redis.asyncio if ASYNCIO else redis).Redis(
        host=host,
        port=int(port),
        socket_timeout=None,
        single_connection_client=CLIENT == "redis-connections",
    )
    return {
        "AddScore": lambda m: client.zincrby(BOARD, 1, m),
        "Rank": lambda m: client.execute_command("ZREVRANK", BOARD, m, "WITHSCORE"),
        "TopN": lambda _: client.zrevrange(BOARD, 0, 9, withscores=True),
    }


def on_stub() -> Calls:
    direct = [("grpc.enable_http_proxy", 0)]
    stub = LeaderboardServiceStub((grpc.aio if ASYNCIO else grpc).insecure_channel(ADDRESS, direct))
    mode = pb.SCORE_MODE_INCREMENT
    return {
        "AddScore": lambda m: stub.AddScore(
            pb.AddScoreRequest(board=BOARD, member=m, score=1, mode=mode)
        ),
        "Rank": lambda m: stub.Rank(pb.RankRequest(board=BOARD, member=m)),
        "TopN": lambda _: stub.TopN(pb.TopNRequest(board=BOARD, n=10)),
    }


@cache
def connect(_number: int) -> Calls:
    return {"rung": on_rung, "stub": on_stub}.get(CLIENT, on_redis)()


# Drawn ahead, as a backend is handed its players' names.
names = itertools.cycle([f"m:{random.randrange(int(MEMBERS)):012}" for _ in range(int(MEMBERS))])


def block_on_calls(call: Callable[[str], Any], end: float) -> int:
    made = 0
    while time.monotonic() < end:
        call(next(names))
        made += 1
    return made


async def await_calls(call: Callable[[str], Any], end: float) -> int:
    made = 0
    while time.monotonic() < end:
        await call(next(names))
        made += 1
    return made


async def measure(call: str, callers: int, seconds: float) -> dict[str, float]:
    # The callers share one client, except that redis-py is quickest with one for each.
    calls = [connect(n if CLIENT == "redis-connections" else 0)[call] for n in range(callers)]
    start = time.monotonic()
    if ASYNCIO:
        made = await asyncio.gather(*(await_calls(each, start + seconds) for each in calls))
    else:
        with ThreadPoolExecutor(callers) as threads:
            made = list(threads.map(lambda each: block_on_calls(each, start + seconds), calls))
    return {"calls": sum(made), "seconds": time.monotonic() - start}


async def main() -> None:
    for line in sys.stdin:
        print(json.dumps(await measure(**json.loads(line))), flush=True)


with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
    runner.run(main())
