"""A client's options, checked and put in gRPC's terms."""

from __future__ import annotations

import ipaddress
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc
from rung._core.convert import Seconds, to_timeout

DEFAULT_ADDRESS = "127.0.0.1:7400"

Pem = str | os.PathLike[str] | bytes
Headers = tuple[tuple[str, str], ...]

_CHANNEL_OPTIONS = {
    # Pings notice a server that has vanished. It accepts one every 5 s.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
    # gRPC would stay away for up to two minutes after an outage, and keep a name for 30 s.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,
    # Only this library knows which retries are safe.
    "grpc.enable_retries": 0,
    "grpc.service_config_disable_resolution": 1,
    "grpc.max_receive_message_length": -1,
}


@dataclass(frozen=True, kw_only=True)
class Tls:
    """How to connect with TLS. Give each file by its path, or its PEM contents as bytes.

    `ca` is trusted in place of the usual authorities. `cert` and `key` are the client's own.
    `server_name` is the name in the server's certificate, if that is not the host in its address.
    """

    ca: Pem | None = None
    cert: Pem | None = None
    key: Pem | None = field(default=None, repr=False)
    server_name: str | None = None


@dataclass(frozen=True)
class Endpoint:
    """What it takes to open a channel to one address."""

    target: str
    options: list[tuple[str, Any]]
    credentials: Any  # None without TLS.
    headers: Headers


class Settings:
    def __init__(
        self,
        address: str | Sequence[str],
        token: str | None,
        tls: Tls | bool,
        timeout: Seconds,
        replica: bool,
        traceparent: Callable[[], str | None] | None,
    ) -> None:
        if traceparent is not None and not callable(traceparent):
            raise ValueError("traceparent must be a function that gives the current trace context")
        addresses = address.split(",") if isinstance(address, str) else address
        if not addresses:
            raise ValueError("give at least one address")
        self._addresses = [_host_and_port(one.strip()) for one in addresses]
        self._headers: Headers = () if token is None else (("authorization", _bearer(token)),)
        self._tls = Tls() if tls is True else tls or None
        self._pems = _read_pems(self._tls) if self._tls else None
        self.timeout = to_timeout(timeout)
        self.replica = replica
        self.traceparent = traceparent

    def endpoints(self, replica: bool) -> list[Endpoint]:
        options: dict[str, Any] = dict(_CHANNEL_OPTIONS)
        headers = self._headers
        if self._tls and self._tls.server_name:
            options["grpc.ssl_target_name_override"] = self._tls.server_name
        if replica:
            options["grpc.lb_policy_name"] = "round_robin"  # Over all the addresses of a name.
            headers += (("rung-read", "replica"),)
        credentials = grpc.ssl_channel_credentials(*self._pems) if self._pems else None
        return [
            Endpoint(
                f"dns:///[{host}]:{port}" if ":" in host else f"dns:///{host}:{port}",
                # gRPC would hand even a loopback address to the proxy in the environment.
                [*options.items(), ("grpc.enable_http_proxy", int(not _is_loopback(host)))],
                credentials,
                headers,
            )
            for host, port in self._addresses
        ]


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address and "@" not in address:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError(f"{address!r} is not HOST:PORT, such as {DEFAULT_ADDRESS} or [::1]:7400")


def _is_loopback(host: str) -> bool:
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return ip.is_loopback or ip.is_unspecified


def _bearer(token: str) -> str:
    secret = token.removeprefix("\ufeff").strip()  # As read from a file.
    if not secret or not all("!" <= character <= "~" for character in secret):
        raise ValueError("token must be one secret, without its name or role")
    return f"Bearer {secret}"


def _read_pems(tls: Tls) -> list[bytes | None]:
    if (tls.cert is None) != (tls.key is None):
        raise ValueError("give a client certificate's cert and key together")
    pems = []
    for name, pem in (("ca", tls.ca), ("key", tls.key), ("cert", tls.cert)):
        if isinstance(pem, str) and "-----BEGIN " in pem:
            pem = pem.encode()  # As a path, a private key would end up in an error's text.
        elif pem is not None and not isinstance(pem, bytes):
            pem = Path(pem).read_bytes()
        if pem is not None and b"-----BEGIN " not in pem:
            raise ValueError(f"the TLS {name} is not in PEM form")
        pems.append(pem)
    return pems
