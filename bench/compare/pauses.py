"""The longest that a bystander waits while a server does something large.

The bystander reads a rank on a key of its own, 1,000 times a second, over the Redis protocol.
"""

import json
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

import harness
from harness import Server

from compare.servers import MILLION, fill
from compare.table import Table

MEMBERS = 10 * MILLION
CHECKPOINTING = "Checkpointing / BGSAVE, under updates"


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
    harness.load(server, "redis", key="large", members=MEMBERS, operations=100_000)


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


def watch_a_large_key(server: Server, table: Table) -> None:
    with watched(server, table, "Growing"):
        fill(server, "redis", "large", MEMBERS, batch=100)
    with watched(server, table, "For scale, updates alone"):
        for _ in range(10):
            update(server)
    if not server.grpc_port:
        with watched(server, table, CHECKPOINTING):
            update_through_a_checkpoint(server)
    with watched(server, table, "Deleting the key (UNLINK)"):
        assert server.redis().unlink("large") == 1
        time.sleep(3)


def measure_pauses(repeats: int) -> Table:
    """One server at a time, so that none pays for what another does in the background."""
    table = Table("Worst pause with 10M members, ms", "share")
    for _ in range(repeats):  # One stall of the machine itself would decide a single run.
        with harness.rung(durable=False) as rung:
            watch_a_large_key(rung, table)
        for program in harness.peer_programs():
            with harness.peer(program, durable=False) as peer:
                watch_a_large_key(peer, table)
        with harness.rung(durable=True) as rung:
            fill(rung, "redis", "large", MEMBERS)
            update_through_a_checkpoint(rung)  # So that the next one begins under watch.
            with watched(rung, table, CHECKPOINTING):
                update_through_a_checkpoint(rung)
    return table
