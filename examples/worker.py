"""A worker: receives tasks as they fall due, runs each, and reports how it went.

    PYTHONPATH=build/python python3 examples/worker.py reminders

Replace `run` with your own work. A task can be delivered more than once, so that work should be
safe to repeat. On SIGINT or SIGTERM the worker finishes its task, and gives back any that it has
not started.
"""

import argparse
import signal
import sys

import rung


def run(job: rung.Job) -> None:
    """Returning finishes the task. If this raises, the task is tried again later."""
    print(f"{job.task.queue}: {job.payload.decode()!r}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Print tasks as they fall due.")
    parser.add_argument("queues", nargs="+")
    parser.add_argument("--server", default="127.0.0.1:7400")
    args = parser.parse_args()

    with rung.Client(args.server) as client:
        worker = client.work(args.queues, run)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: worker.stop())
        try:
            worker.wait()
        except rung.RungError as error:
            sys.exit(error.message)


if __name__ == "__main__":
    main()
