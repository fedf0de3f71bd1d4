"""The servers under comparison, and how each is given the same work."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import harness
from harness import Server

MILLION = 1_000_000


@contextmanager
def all_servers(durable: bool = False) -> Iterator[list[Server]]:
    """Rung first, and then its peers, all on one core."""
    with ExitStack() as stack:
        peers = (harness.peer(program, durable) for program in harness.peer_programs())
        yield [stack.enter_context(server) for server in (harness.rung(durable), *peers)]


def member(number: int) -> str:
    """As rung-bench spells it."""
    return f"m:{number:012}"


def native(server: Server) -> str:
    """A board over gRPC for Rung, and a sorted set for its peers."""
    return "grpc" if server.grpc_port else "redis"


def fill(server: Server, protocol: str, key: str, members: int, **options: object) -> None:
    """Gives every server the same members and scores."""
    options = {"batch": 1000, "seed": 1, **options}
    harness.load(server, protocol, work="fill", key=key, members=members, **options)
