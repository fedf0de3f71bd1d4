"""Ports for servers, and waiting for them."""

import itertools
import os
import random
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

# Below the range that the kernel picks from, so that neither the next call nor an outgoing
# connection can take a port before its server does, or while that server restarts.
# Workers that run tests side by side each have their own share.
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
SHARE = range(10_000 + WORKER, 30_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
PORTS = itertools.cycle(random.sample(SHARE, len(SHARE)))

# gRPC would send even these to a proxy in the environment.
os.environ["no_grpc_proxy"] = "127.0.0.1,localhost"


def free_port() -> int:
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := next(PORTS)))
            return port


def wait_until(condition: Callable[[], T | None], what: str, timeout: float = 30) -> T:
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.005)
    return value
