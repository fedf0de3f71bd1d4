"""The options that both clients take."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from rung._core.convert import Seconds
from rung._core.settings import DEFAULT_ADDRESS, Settings, Tls


class BaseClient(ABC):
    def __init__(
        self,
        address: str | Sequence[str] = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        tls: Tls | bool = False,
        timeout: Seconds = 10,
        replica: bool = False,
        traceparent: Callable[[], str | None] | None = None,
    ) -> None:
        """Makes a client, which connects at its first call.

        Args:
            address: HOST:PORT, or several of them.
            token: A token's secret.
            tls: True to use TLS with the usual authorities, or the details.
            timeout: The default deadline of a call, within which it is retried.
            replica: Spreads reads over the nodes of a cluster, which may be a little behind.
            traceparent: Gives the caller's W3C trace context, or None. Each task that a call
                schedules gets it as its header "traceparent", unless it has one.
        """
        self._set_up(Settings(address, token, tls, timeout, replica, traceparent))

    @abstractmethod
    def _set_up(self, settings: Settings) -> None: ...
