"""Converts between Python's values and what Protobuf's constructors take, for generated code."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

Seconds = float | timedelta
Fields = dict[str, Any]  # The fields of a message that are set, by name.

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Enum:
    def __init__(self, words: dict[int, str]) -> None:
        self._words = words
        self._numbers = {word: number for number, word in words.items()}

    def number(self, word: str) -> int:
        try:
            return self._numbers[word]
        except KeyError:
            raise ValueError(f"{word!r} is not one of {', '.join(self._numbers)}") from None

    def word(self, number: int) -> Any:
        """None if unspecified. A value from a newer server is its number, as text."""
        return self._words.get(number) or (str(number) if number else None)


def to_bytes(value: bytes | str) -> bytes:
    return value.encode() if isinstance(value, str) else value


def to_items(values: Iterable[Any]) -> Iterable[Any]:
    """Takes a lone string as one item, where Protobuf would take each of its characters."""
    return (values,) if isinstance(values, (str, bytes, dict)) else values


def to_fields(value: Any) -> Mapping[str, Any]:
    """Takes a dict, or a part of an earlier reply."""
    if isinstance(value, Mapping):
        return value
    if not dataclasses.is_dataclass(value):
        raise TypeError(f"expected a dict, not {type(value).__name__}")
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def check_oneof(**fields: Any) -> None:
    """Protobuf would keep the last of them in silence."""
    given = [name for name, value in fields.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"give only one of {' and '.join(given)}")


def to_timeout(value: Seconds) -> float:
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    if math.isnan(seconds):
        raise ValueError("a timeout must be a number of seconds")
    return min(seconds, 1e8)  # Timers overflow on infinity.


def to_duration(value: Seconds) -> Fields:
    microseconds = (value if isinstance(value, timedelta) else timedelta(0, value)) // _MICROSECOND
    seconds, rest = divmod(abs(microseconds), 1_000_000)
    sign = -1 if microseconds < 0 else 1
    return {"seconds": sign * seconds, "nanos": sign * rest * 1000}


def to_timestamp(value: datetime) -> Fields:
    if not isinstance(value, datetime):
        raise TypeError(f"expected a datetime, not {type(value).__name__}")
    if value.utcoffset() is None:
        raise ValueError(f"{value} has no time zone; make it with tzinfo, as in datetime.now(UTC)")
    seconds, rest = divmod((value - _EPOCH) // _MICROSECOND, 1_000_000)
    return {"seconds": seconds, "nanos": rest * 1000}


def to_field_mask(paths: Iterable[str]) -> Fields:
    return {"paths": list(to_items(paths))}


def from_duration(message: Any) -> timedelta:
    return timedelta(0, message.seconds, message.nanos // 1000)


def from_timestamp(message: Any) -> datetime:
    return _EPOCH + from_duration(message)


def from_field_mask(message: Any) -> list[str]:
    return list(message.paths)
