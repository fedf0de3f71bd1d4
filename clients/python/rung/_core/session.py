"""All of a client but its method signatures: how each call is sent, and closing."""

from __future__ import annotations

import os
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from rung._core import errors, fork, trace
from rung._core.batcher import MAX_CALL_BYTES, Call, too_large
from rung._core.convert import Fields, Seconds, to_timeout
from rung._core.errors import RungError
from rung._core.lane import Lane
from rung._core.links import Links
from rung._core.method import Method
from rung._core.runtime import Runtime, Stream
from rung._core.settings import Headers, Settings

_SLICED_SECONDS = 300
_CLOSE_POLL_SECONDS = 0.002


class Session:
    def __init__(self, runtime: Runtime, lane: type[Lane], settings: Settings) -> None:
        self.runtime, self.settings = runtime, settings
        # Each pair is for the leader, and then for replica reads.
        self._links = [Links(runtime, settings, replica) for replica in (False, True)]
        self._lanes = [lane(runtime, self._links[replica], replica) for replica in (False, True)]
        self._users: set[object] = set()
        self.workers: set[Callable[[], None]] = set()  # The `stop` of each that is running.
        self.streams: set[Stream] = set()  # Those of subscriptions.
        self.closed = False

    def call(
        self,
        method: Method,
        fields: Fields,
        timeout: Seconds | None = None,
        replica: bool | None = None,
    ) -> Coroutine[Any, Any, Any]:
        """Gives the response, or raises RungError."""
        if self.closed or fork.inherited:
            self.check_usable()
        replica = method.reads and self._wants_replica(replica)
        wait = fields["wait"]["seconds"] + fields["wait"]["nanos"] / 1e9 if "wait" in fields else 0
        if timeout is not None:
            seconds = to_timeout(timeout)
        elif method.sliced:
            seconds = max(self.settings.timeout, _SLICED_SECONDS)
        else:
            seconds = self.settings.timeout
        source = self.settings.traceparent
        traceparent = trace.current(method, source) if source else None
        if method.operation and not wait and not fields.get("request_id"):
            if traceparent:
                trace.add(method, fields, traceparent)
            return self._lanes[replica].call(Call(method, fields, monotonic() + seconds))
        headers = ((trace.HEADER, traceparent),) if traceparent else ()
        return self._call_alone(self._links[replica], method, fields, headers, wait, seconds)

    def links(self, method: Method, replica: bool | None = None) -> Links:
        return self._links[method.reads and self._wants_replica(replica)]

    def check_usable(self) -> None:
        fork.check()
        if self.closed:
            raise RungError("FAILED_PRECONDITION", "the client is closed")

    @contextmanager
    def using_links(self) -> Iterator[None]:
        """Keeps `close` from closing the channels meanwhile."""
        self._users.add(user := object())
        try:
            self.check_usable()
            yield
        finally:
            self._users.remove(user)

    async def close(self) -> None:
        if fork.inherited or self.closed:
            return
        await self.runtime.sleep(0)  # Lets tasks that have just been created make their calls.
        for stop in list(self.workers):
            stop()
        await self._wait_while(lambda: bool(self.workers))
        self.closed = True
        for stream in list(self.streams):
            stream.cancel()
        await self._wait_while(
            lambda: bool(self._users) or any(lane.is_busy() for lane in self._lanes)
        )
        for lane, links in zip(self._lanes, self._links, strict=True):
            lane.close()
            await links.close()

    async def _wait_while(self, condition: Callable[[], bool]) -> None:
        while condition():
            await self.runtime.sleep(_CLOSE_POLL_SECONDS)

    def _wants_replica(self, replica: bool | None) -> bool:
        return bool(self.settings.replica if replica is None else replica)

    async def _call_alone(
        self,
        links: Links,
        method: Method,
        fields: Fields,
        headers: Headers,
        wait: float,
        seconds: float,
    ) -> Any:
        start = monotonic()
        deadline = start + seconds + to_timeout(max(wait, 0))
        request = method.request(**fields)
        if method.takes_request_id and not method.reads and not request.request_id:
            request.request_id = os.urandom(16).hex()
        encoded = request.SerializeToString()
        if len(encoded) > MAX_CALL_BYTES:
            raise too_large(len(encoded))

        failures, failure, in_doubt = 0, None, False
        with self.using_links():
            while (link := await links.connected(deadline)) and (now := monotonic()) < deadline:
                # A request that has an id must be repeated as it was.
                if wait > 0 and not method.takes_request_id:
                    request.wait.FromMicroseconds(int(max(start + wait - now, 0) * 1e6))
                    encoded = request.SerializeToString()
                try:
                    reply = await link.call(method.path, encoded, deadline - now, headers)
                except RungError as error:
                    in_doubt = in_doubt or (errors.may_have_run(error) and not method.reads)
                    if not errors.is_transient(error):
                        raise errors.for_caller(error, in_doubt) from None
                    if error.code == "DEADLINE_EXCEEDED":
                        break
                    failures, failure = failures + 1, error
                else:
                    return method.response.FromString(reply)
                links.avoid(link)
                await self.runtime.sleep(min(errors.backoff(failures), deadline - monotonic()))
        raise errors.timed_out(links.trouble or failure, in_doubt)
