"""A worker that pays the top three of each season that game.py closes.

    PYTHONPATH=build/python python3 examples/payout.py

A task can be delivered twice, but the coins and the task's ack go in one call, so a season is paid
once, even with several workers, and even if one of them dies halfway.
"""

import argparse
import json
import sys

import grpc
from game import PAYOUT_QUEUE
from google.protobuf.duration_pb2 import Duration
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub
from rung.v1.queue_pb2 import Delivery, PopDueRequest
from rung.v1.queue_pb2_grpc import QueueServiceStub

WALLETS = "coins"
PRIZES = [500, 250, 100]


def pay(boards: LeaderboardServiceStub, delivery: Delivery) -> None:
    closed = json.loads(delivery.task.payload)
    top = boards.TopN(pb.TopNRequest(board=closed["board"], season=closed["season"], n=len(PRIZES)))
    coins = [
        pb.AddScoreRequest(
            board=WALLETS, member=entry.member, score=prize, mode=pb.SCORE_MODE_INCREMENT
        )
        for entry, prize in zip(top.entries, PRIZES, strict=False)
    ]
    boards.AddScores(pb.AddScoresRequest(scores=coins, ack=delivery.token))
    for paid in coins:
        print(f"Season {closed['season']}: paid {paid.member} {paid.score:g} coins", flush=True)


def work(channel: grpc.Channel, once: bool) -> None:
    queues, boards = QueueServiceStub(channel), LeaderboardServiceStub(channel)
    request = PopDueRequest(queues=[PAYOUT_QUEUE], wait=Duration(seconds=30))
    while True:
        for delivery in queues.PopDue(request).deliveries:
            try:
                pay(boards, delivery)
            except grpc.RpcError as error:
                # If the task is still unpaid, it comes back when its lease ends.
                print(f"task {delivery.task.id}: {error.details()}", file=sys.stderr)
                continue
            if once:
                return


def main() -> None:
    parser = argparse.ArgumentParser(description="Pay the winners of closed seasons.")
    parser.add_argument("--server", default="127.0.0.1:7400")
    parser.add_argument("--once", action="store_true", help="stop after paying one season")
    args = parser.parse_args()
    direct = [("grpc.enable_http_proxy", 0)]  # Or gRPC sends even loopback to http_proxy.
    with grpc.insecure_channel(args.server, direct) as channel:
        try:
            work(channel, args.once)
        except grpc.RpcError as error:
            sys.exit(error.details())


if __name__ == "__main__":
    main()
