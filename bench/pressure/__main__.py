import argparse

from pressure.backlog import report_backlog
from pressure.delays import report_delays
from pressure.handover import report_handover
from pressure.memory import report_memory
from pressure.request_ids import report_request_ids

PARTS = {
    "handover": report_handover,
    "backlog": report_backlog,
    "delays": report_delays,
    "memory": report_memory,
    "request-ids": report_request_ids,
}


def main() -> None:
    parser = argparse.ArgumentParser("bench/run pressure", description="Rung under pressure.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--scale", type=float, default=1, help="of the data, such as 0.01")
    arguments = parser.parse_args()
    for part in arguments.only:
        PARTS[part](arguments.scale)


main()
