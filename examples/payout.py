"""A worker that pays the top three of each cohort in the seasons that game.py closes.

    PYTHONPATH=build/python python3 examples/payout.py

A task can be delivered twice, but the coins and the task's ack go in one call, so a cohort is paid
once, even with several workers, and even if one of them dies halfway.
"""

import argparse
import json
import sys

import rung
from game import PAYOUT_QUEUE

WALLETS = "coins"
PRIZES = {1: 500, 2: 250, 3: 100}  # By rank, times the tier.


def pay(job: rung.Job) -> None:
    closed = json.loads(job.payload)
    # By rank and not by position, since an erased member leaves a gap.
    prizes = {
        place["member"]: PRIZES[place["rank"]] * closed["tier"]
        for place in closed["standings"]
        if place["rank"] in PRIZES
    }
    job.complete(
        scores=[
            {"board": WALLETS, "member": member, "score": prize, "mode": "increment"}
            for member, prize in prizes.items()
        ]
    )
    for member, prize in prizes.items():
        print(f"Cohort {closed['cohort']}: paid {member} {prize} coins", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Pay the winners of closed seasons.")
    parser.add_argument("--server", default="127.0.0.1:7400")
    parser.add_argument("--once", action="store_true", help="stop after paying one cohort")
    args = parser.parse_args()

    with rung.Client(args.server) as client:

        def handle(job: rung.Job) -> None:
            pay(job)
            if args.once:
                worker.stop()

        worker = client.work(PAYOUT_QUEUE, handle)
        try:
            worker.wait()
        except rung.RungError as error:
            sys.exit(error.message)


if __name__ == "__main__":
    main()
