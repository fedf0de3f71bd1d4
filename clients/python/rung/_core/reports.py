"""Tells the server what became of deliveries, through batched calls."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rung import _codec, types
from rung._core import errors, trace
from rung._core.convert import Fields, Seconds
from rung._core.errors import RungError
from rung._core.leases import Lease
from rung._core.method import Method
from rung._core.session import Session

_MAX_ERROR_BYTES = 1024  # The server keeps no more.


class Reports:
    """Each is tried until it is answered or `abandoned` is set. Tokens make a repeat harmless."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.abandoned = False

    async def ack(self, lease: Lease) -> None:
        await self._report([lease], _codec.QueueService_Ack, {"tokens": [lease.token]})

    async def fail(self, lease: Lease, error: str, give_up: bool = False) -> None:
        text = error.encode(errors="replace")[:_MAX_ERROR_BYTES].decode(errors="ignore")
        fields = _codec.encode_NackRequest(tokens=lease.token, error=text, give_up=give_up)
        await self._report([lease], _codec.QueueService_Nack, fields)

    async def release(self, leases: list[Lease], delay: Seconds | None = None) -> None:
        tokens = [lease.token for lease in leases]
        fields = _codec.encode_NackRequest(tokens=tokens, delay=delay, release=True)
        await self._report(leases, _codec.QueueService_Nack, fields)

    async def complete(
        self, lease: Lease, scores: Iterable[Any], tasks: Iterable[Any]
    ) -> types.CompleteResponse:
        fields = _codec.encode_CompleteRequest(token=lease.token, scores=scores, tasks=tasks)
        if traceparent := lease.task.headers.get(trace.HEADER):
            trace.add(_codec.QueueService_Complete, fields, traceparent)
        response = await self._report([lease], _codec.QueueService_Complete, fields)
        return _codec.decode_CompleteResponse(response)

    async def _report(self, leases: list[Lease], method: Method, fields: Fields) -> Any:
        for lease in leases:
            lease.reported = True
        try:
            return await self._call(method, fields)
        except BaseException:
            for lease in leases:
                lease.reported = False
            raise

    async def _call(self, method: Method, fields: Fields) -> Any:
        failures, in_doubt = 0, False
        while True:
            try:
                return await self._session.call(method, fields)
            except RungError as error:
                # A full client or server drains. But a completion may be what does not fit.
                full = (
                    error.code == "RESOURCE_EXHAUSTED"
                    and method is not _codec.QueueService_Complete
                )
                if self.abandoned or not (full or errors.is_transient(error)):
                    if in_doubt and not error.in_doubt:
                        raise errors.for_caller(error, in_doubt) from None
                    raise
                failures, in_doubt = failures + 1, in_doubt or error.in_doubt
            await self._session.runtime.sleep(errors.backoff(failures))
