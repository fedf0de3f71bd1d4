"""Calls that answer with a stream of messages."""

from __future__ import annotations

import logging
import math
from time import monotonic
from typing import Any

from rung._core import errors
from rung._core.convert import Fields, Seconds, to_timeout
from rung._core.errors import RungError
from rung._core.method import Method
from rung._core.runtime import Link, Mailbox, Stream
from rung._core.session import Session

_CONNECT_SECONDS = 0.1  # How often a subscription with no connection checks for a closed client.

logger = logging.getLogger("rung")


class Subscription:
    """Is retried until its first message, which must come by the deadline.

    From then on a watch is opened again whenever it breaks, and ends quietly when the client is
    closed. Any other stream cannot resume, so it raises: its reader must know of the gap.
    """

    def __init__(
        self,
        session: Session,
        method: Method,
        fields: Fields,
        timeout: Seconds | None,
        replica: bool | None,
        watch: bool,
    ) -> None:
        session.check_usable()
        self._session, self._method, self._watch = session, method, watch
        self._links = session.links(method, replica)
        self._request = method.request(**fields).SerializeToString()
        seconds = session.settings.timeout if timeout is None else to_timeout(timeout)
        self._deadline = monotonic() + seconds  # Infinite once a message has come.
        self._in_doubt = False
        self._link: Link | None = None
        self._stream: Stream | None = None

    async def next(self) -> Any:
        """The next response, or None after the last."""
        failures, failure = 0, None
        while monotonic() < self._deadline:
            try:
                with self._session.using_links():
                    if not (stream := self._stream or await self._open()):
                        continue
                    message = await self._receive(stream)
                if message is not None:
                    return self._method.response.FromString(message)
                if not self._watch:
                    return None
            except RungError as error:
                if self._watch and self._session.closed:
                    return None
                self._in_doubt |= errors.may_have_run(error) and not self._method.reads
                started = self._deadline == math.inf
                if not errors.is_transient(error) or (started and not self._watch):
                    raise errors.for_caller(error, self._in_doubt) from None
                if started and not failures:
                    logger.warning("reconnecting a watch: %s", error.message)
                if monotonic() < self._deadline:  # One that was cut short says nothing.
                    failure = error
            assert self._link
            self._links.avoid(self._link)
            self.cancel()
            failures += 1
            pause = min(errors.backoff(failures), self._deadline - monotonic())
            await self._session.runtime.sleep(pause)
        raise errors.timed_out(self._links.trouble or failure, self._in_doubt)

    async def last(self) -> Any:
        """Waits for the end of a call that writes, and returns its last response."""
        response = None
        try:
            while (later := await self.next()) is not None:
                response = later
        finally:
            self.cancel()
        return response

    def cancel(self) -> None:
        if self._stream:
            self._session.streams.discard(self._stream)
            self._stream.cancel()
            self._stream = None

    async def _open(self) -> Stream | None:
        """None if there is no connection yet."""
        self._link = await self._links.connected(
            min(self._deadline, monotonic() + _CONNECT_SECONDS)
        )
        if not self._link:
            return None
        self._stream = stream = self._link.stream(self._method.path)
        self._session.streams.add(stream)
        self._session.check_usable()  # A close before this line has missed the stream.
        stream.send(self._request)
        stream.send(None)
        return stream

    async def _receive(self, stream: Stream) -> bytes | None:
        if self._deadline == math.inf:
            return await stream.receive()
        # gRPC's own deadline would be for the whole stream.
        ended: Mailbox[bool] = self._session.runtime.mailbox()
        self._session.runtime.spawn(_cancel_if_silent(stream, ended, self._deadline))
        try:
            message = await stream.receive()
        finally:
            ended.put(True)
        self._deadline = math.inf
        return message


async def _cancel_if_silent(stream: Stream, ended: Mailbox[bool], deadline: float) -> None:
    if not await ended.get(max(deadline - monotonic(), 0)):
        stream.cancel()
