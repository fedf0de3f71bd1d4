"""Keeps a forked child off gRPC if its parent has used it.

The child would share the parent's sockets and have none of gRPC's threads, so its calls could hang
or take the parent's replies. It would also number its batches under the parent's client id.
"""

import os

from rung._core.errors import RungError

_connected = False
inherited = False  # Whether this process was forked from one that had connected.


def note_connection() -> None:
    global _connected
    _connected = True


def check() -> None:
    if inherited:
        raise RungError(
            "FAILED_PRECONDITION",
            "this process was forked after its parent connected to Rung, which gRPC does not "
            "survive. Fork before the first call, or start processes with multiprocessing's "
            "'spawn' or 'forkserver'",
        )


def _after_fork() -> None:
    global inherited
    inherited = _connected


if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(after_in_child=_after_fork)
