"""The longest that a bystander waits while a server does something large.

The bystander reads a rank on a key of its own, 1,000 times a second, over the Redis protocol.
"""

import itertools
import json
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

import harness
from harness import Server

from compare.servers import MILLION, all_servers, fill
from compare.table import Table

MEMBERS = 10 * MILLION
SEEDS = itertools.count(2)


@contextmanager
def watched(server: Server, table: Table, label: str) -> Iterator[None]:
    fill(server, "redis", "quiet", 10)
    paced = {"work": "rank", "key": "quiet", "members": 10, "batch": 1, "rate": 1000}
    # With one in flight, a slow spell would pile up reads, and the pile would pass for a pause.
    paced["in_flight"] = 100
    command = harness.load_command(server, "redis", **paced)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as bystander:
        try:
            time.sleep(0.2)
            yield
        finally:
            bystander.send_signal(signal.SIGINT)
        table.add(label, server.name, json.loads(bystander.communicate()[0])["max_us"] / 1000)


def update(server: Server) -> None:
    harness.load(
        server, "redis", key="large", members=MEMBERS, operations=100_000, seed=next(SEEDS)
    )


def update_through_a_checkpoint(server: Server) -> None:
    if server.grpc_port:
        before = server.metrics()["checkpoints_total"]
        while server.metrics()["checkpoints_total"] == before:
            update(server)
    else:
        server.redis().execute_command("BGSAVE", "SCHEDULE")
        update(server)
        while server.redis().info("persistence")["rdb_bgsave_in_progress"]:
            update(server)


def measure_pauses(repeats: int) -> Table:
    table = Table("Worst pause with 10M members, ms", "share")
    for _ in range(repeats):  # One stall of the machine itself would decide a single run.
        measure_once(table)
    return table


def measure_once(table: Table) -> None:
    with all_servers() as servers:
        for server in servers:
            with watched(server, table, "Growing"):
                harness.load(server, "redis", work="fill", key="large", members=MEMBERS)
            if not server.grpc_port:
                with watched(server, table, "Checkpointing / BGSAVE, under updates"):
                    update_through_a_checkpoint(server)
            with watched(server, table, "Deleting the key (UNLINK)"):
                assert server.redis().unlink("large") == 1
                time.sleep(3)
    with harness.rung(durable=True) as rung:
        fill(rung, "redis", "large", MEMBERS)
        update_through_a_checkpoint(rung)  # So that the next one begins under watch.
        with watched(rung, table, "Checkpointing / BGSAVE, under updates"):
            update_through_a_checkpoint(rung)
