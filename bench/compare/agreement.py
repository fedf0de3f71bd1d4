"""Checks that Rung holds what its peers do, after the same requests."""

import random

import grpc
from harness import Server
from rung.v1 import batch_pb2
from rung.v1.batch_pb2_grpc import BatchServiceStub

from compare.servers import member

SAMPLE = 1000


def read_board(
    rung: Server, key: str, names: list[str]
) -> tuple[list[tuple[float, int]], list[float]]:
    """The score and rank of each name, and the top ten scores."""
    operations = [{"rank": {"board": key, "member": name}} for name in names]
    request = batch_pb2.ExecuteRequest(operations=[*operations, {"top_n": {"board": key}}])
    with grpc.insecure_channel(f"127.0.0.1:{rung.grpc_port}") as channel:
        *ranks, top = BatchServiceStub(channel).Execute(request).results
    places = [(result.rank.entry.score, result.rank.entry.rank) for result in ranks]
    return places, [entry.score for entry in top.top_n.entries]


def read_sorted_set(server: Server, key: str, numbers: list[int]) -> list[float | None]:
    """The score and rank of each member in turn."""
    pipeline = server.redis().pipeline(transaction=False)
    for number in numbers:
        pipeline.zscore(key, member(number)).zrevrank(key, member(number))
    return list(pipeline.execute())


def check_sorted_sets(servers: list[Server], key: str, members: int) -> None:
    """Compares a sample of scores and ranks on the Redis port, exactly."""
    numbers = random.sample(range(members), SAMPLE)
    ours, *theirs = (read_sorted_set(server, key, numbers) for server in servers)
    if not any(ours) or any(answers != ours for answers in theirs):
        raise RuntimeError(f"Rung and its peers disagree about {key}")


def check_agreement(servers: list[Server], key: str, members: int, raced: bool) -> None:
    """Compares a sample of scores and ranks, and the top ten.

    Updates that were in flight together may have run in another order on each server. After such a
    race, one score in a hundred and one of the top ten may differ, and ranks by a thousandth.
    """
    rung, *peers = servers
    names = [member(number) for number in random.sample(range(members), SAMPLE)]
    places, top = read_board(rung, key, names)
    odd_scores, odd_leaders, drift = (SAMPLE // 100, 1, members // 1000) if raced else (0, 0, 0)
    for peer in peers:
        client, disagreements = peer.redis(), 0
        for name, (score, rank) in zip(names, places, strict=True):
            # The servers break ties differently, so any place among equals will do.
            ahead = client.zcount(key, f"({score}", "+inf")
            equal = client.zcount(key, score, score)
            placed = ahead - drift < rank <= ahead + equal + drift
            disagreements += not (placed and client.zscore(key, name) == score)
        leaders = [score for _, score in client.zrevrange(key, 0, 9, withscores=True)]
        if disagreements > odd_scores or len(set(leaders) - set(top)) > odd_leaders:
            raise RuntimeError(f"Rung and {peer.name} disagree about {key}")
