"""Carries a producer's W3C trace context to the tasks that it schedules.

The calls of a batch share their gRPC headers, so there it goes in the request. A call that goes by
itself sends it as a header: a repeat of a `request_id` must be the same request, in any trace.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from rung import _codec
from rung._core.convert import Fields
from rung._core.method import Method

HEADER = "traceparent"

_FORM = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_SCHEDULING = (
    _codec.QueueService_Schedule,
    _codec.QueueService_Complete,
    _codec.BatchService_Execute,
)


def current(method: Method, source: Callable[[], str | None]) -> str | None:
    """None if the method cannot schedule a task, or if the caller has no valid trace context."""
    traceparent = source() if method in _SCHEDULING else None
    return traceparent if traceparent and _FORM.fullmatch(traceparent) else None


def add(method: Method, fields: Fields, traceparent: str) -> None:
    """Gives it to those tasks of a Schedule or Complete that have no trace context."""
    for task in [fields] if method is _codec.QueueService_Schedule else fields.get("tasks", ()):
        task.setdefault("headers", {}).setdefault(HEADER, traceparent)
