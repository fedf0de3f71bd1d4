"""Calls that answer with a stream of messages."""

from __future__ import annotations

import logging
from time import monotonic
from typing import Any

from rung._core import errors
from rung._core.convert import Fields
from rung._core.errors import RungError
from rung._core.method import Method
from rung._core.runtime import Stream
from rung._core.session import Session

_CONNECT_SECONDS = 0.1  # How often a subscription with no connection checks for a closed client.

logger = logging.getLogger("rung")


class Subscription:
    """A watch is opened again whenever it breaks, and ends quietly when the client is closed.

    Any other stream cannot resume, so it raises: its reader must know that it is incomplete.
    """

    def __init__(
        self, session: Session, method: Method, fields: Fields, replica: bool | None, watch: bool
    ) -> None:
        session.check_usable()
        self._session, self._method, self._watch = session, method, watch
        self._links = session.links(method, replica)
        self._request = method.request(**fields).SerializeToString()
        self._stream: Stream | None = None

    async def next(self) -> Any:
        """The next response, or None after the last."""
        failures = 0
        while True:
            try:
                with self._session.using_links():
                    stream = self._stream or await self._open()
                    message = await stream.receive()
                if message is not None:
                    return self._method.response.FromString(message)
                if not self._watch:
                    return None
            except RungError as error:
                if self._watch and self._session.closed:
                    return None
                if not self._watch or not errors.is_transient(error):
                    raise
                if not failures:
                    logger.warning("reconnecting a watch: %s", error.message)
            self.cancel()
            failures += 1
            await self._session.runtime.sleep(errors.backoff(failures))

    def cancel(self) -> None:
        if self._stream:
            self._session.streams.discard(self._stream)
            self._stream.cancel()
            self._stream = None

    async def _open(self) -> Stream:
        deadline = monotonic() + self._session.settings.timeout
        while not (link := await self._links.connected(monotonic() + _CONNECT_SECONDS)):
            self._session.check_usable()
            if monotonic() > deadline:
                raise errors.timed_out(self._links.trouble, in_doubt=False)
        self._stream = stream = link.stream(self._method.path)
        self._session.streams.add(stream)
        self._session.check_usable()  # A close before this line has missed the stream.
        stream.send(self._request)
        stream.send(None)
        return stream
