"""The client library for Rung: `Client` for threads, and `aio.Client` for asyncio.

`types` has what their methods take and return, and `rung.v1` the plain gRPC stubs.
"""

from rung import aio, types
from rung._core.errors import Code, RungError
from rung._core.settings import Tls
from rung._threads import Client, Job, Worker

__all__ = ["Client", "Code", "Job", "RungError", "Tls", "Worker", "aio", "types"]
