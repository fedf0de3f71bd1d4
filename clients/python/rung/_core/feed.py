"""A worker's StreamDue call, opened again whenever it breaks."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from rung import _codec
from rung._core import errors
from rung._core.convert import Fields
from rung._core.errors import RungError
from rung._core.leases import Lease, Leases
from rung._core.runtime import Link, Stream
from rung._core.session import Session
from rung.v1.queue_pb2 import StreamDueRequest, StreamDueResponse

Event = Callable[[], None]

_CONNECT_SECONDS = 0.1  # How often a feed with no connection checks whether it has been stopped.
_HEALTHY_SECONDS = 1  # A stream that lasted this long starts the backoff afresh.

logger = logging.getLogger("rung")


class Feed:
    """Fills `leases`. Its methods run in the worker's loop, to which background tasks `post`."""

    def __init__(
        self, session: Session, opening: Fields, leases: Leases, post: Callable[[Event], None]
    ) -> None:
        self._session, self._leases, self._post = session, leases, post
        self._links = session.links(_codec.QueueService_StreamDue)
        self._opening = StreamDueRequest(**opening)
        self._stream: Stream | None = None
        self._connecting = self._stopping = False
        self._credit = 0  # As the server has it.
        self._failures = 0

    def is_open(self) -> bool:
        return self._stream is not None

    def update_credit(self) -> None:
        """Opens a stream if there is none and a handler is free."""
        credit = self._leases.credit()
        if self._stream:
            credit = max(credit, 1)  # Zero would mean no change.
            if credit != self._credit and not self._stopping:
                self._credit = credit
                self._stream.send(StreamDueRequest(max_in_flight=credit).SerializeToString())
        elif credit > 0 and not self._connecting and not self._stopping:
            self._connecting = True
            self._session.runtime.spawn(self._connect(errors.backoff(self._failures)))

    def stop(self) -> None:
        """Deliveries may still arrive until the feed is no longer open."""
        if self._stream and not self._stopping:
            self._stream.send(StreamDueRequest(stop=True).SerializeToString())
            self._stream.send(None)
        self._stopping = True

    def cancel(self) -> None:
        self._stopping = True
        if self._stream:
            self._stream.cancel()

    async def _connect(self, pause: float) -> None:
        await self._session.runtime.sleep(pause)
        warning_time = monotonic() + _HEALTHY_SECONDS
        while not self._stopping:
            try:
                with self._session.using_links():
                    link = await self._links.connected(monotonic() + _CONNECT_SECONDS)
            except RungError:  # The client has been closed.
                return
            if link:
                return self._post(partial(self._open, link))
            if monotonic() > warning_time and self._links.trouble:
                logger.warning("a worker cannot connect: %s", self._links.trouble.message)
                warning_time = monotonic() + 60

    def _open(self, link: Link) -> None:
        self._connecting = False
        if self._stopping:
            return
        self._stream = link.stream(_codec.QueueService_StreamDue.path)
        self._credit = self._opening.max_in_flight = self._leases.credit()
        self._stream.send(self._opening.SerializeToString())
        self._session.runtime.spawn(self._receive(self._stream, link))

    async def _receive(self, stream: Stream, link: Link) -> None:
        start = monotonic()
        error = RungError("UNAVAILABLE", "the server ended the stream")
        try:
            while (message := await stream.receive()) is not None:
                deliveries = StreamDueResponse.FromString(message).deliveries
                self._post(partial(self._on_deliveries, deliveries, monotonic()))
        except RungError as failure:
            error = failure
        self._post(partial(self._on_end, link, error, monotonic() - start))

    def _on_deliveries(self, deliveries: Any, arrival: float) -> None:
        for delivery in deliveries:
            self._leases.add(Lease(delivery, arrival))

    def _on_end(self, link: Link, error: RungError, lasted: float) -> None:
        assert self._stream
        self._stream.cancel()
        self._stream = None
        self._leases.stream_ended()
        if not errors.is_transient(error):
            raise error
        if self._stopping:
            return
        self._links.avoid(link)
        self._failures = 1 if lasted > _HEALTHY_SECONDS else self._failures + 1
        if self._failures == 1:
            logger.warning("reconnecting a worker: %s", error.message)
