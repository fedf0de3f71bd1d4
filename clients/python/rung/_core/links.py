"""Chooses among a client's addresses."""

from __future__ import annotations

from threading import Lock
from time import monotonic

from grpc import ChannelConnectivity
from rung._core import fork
from rung._core.errors import RungError
from rung._core.runtime import Link, Runtime
from rung._core.settings import Settings

_POLL_SECONDS = 0.02
_PROBE_SECONDS = 0.25


class Links:
    """A channel for each address, made at first use.

    Calls stay with one address until it fails, or take turns if they are replica reads.
    """

    def __init__(self, runtime: Runtime, settings: Settings, replica: bool) -> None:
        self._runtime, self._settings, self._replica = runtime, settings, replica
        self._links: list[Link] = []
        self._making = Lock()
        self._first = 0
        self._next_probe = 0.0
        self.trouble: RungError | None = None  # Why there is no connection, if that is known.

    async def connected(self, deadline: float) -> Link | None:
        """Waits for a connection. Tries all addresses at once, so a silent one costs nothing."""
        links = self._links or self._make()
        while True:
            first = self._first
            for step in range(len(links)):
                index = (first + step) % len(links)
                if (state := links[index].state()) is ChannelConnectivity.READY:
                    self._first = (index + 1) % len(links) if self._replica else index
                    self.trouble = None
                    return links[index]
                if state is ChannelConnectivity.TRANSIENT_FAILURE:
                    await self._learn_trouble(links[index])
            if (left := deadline - monotonic()) <= 0:
                return None
            await links[index].await_change(state, min(left, _POLL_SECONDS))

    def avoid(self, link: Link) -> None:
        """Prefers another address, since a node can be up and yet cut off from its leader."""
        self._first = (self._links.index(link) + 1) % len(self._links)

    async def close(self) -> None:
        for link in self._links:
            await link.close()

    def _make(self) -> list[Link]:
        with self._making:
            if not self._links:
                fork.note_connection()
                endpoints = self._settings.endpoints(self._replica)
                self._links = [self._runtime.link(endpoint) for endpoint in endpoints]
            return self._links

    async def _learn_trouble(self, link: Link) -> None:
        """gRPC tells why it cannot connect only to a call, which it then fails at once."""
        if monotonic() < self._next_probe:
            return
        self._next_probe = monotonic() + _PROBE_SECONDS
        try:
            await link.call("/grpc.health.v1.Health/Check", b"", _POLL_SECONDS)
        except RungError as error:
            if error.code == "UNAVAILABLE":
                self.trouble = error
