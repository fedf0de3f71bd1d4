"""A Redis client that converts nothing, so that tests see exactly what a server sent."""

import socket
from dataclasses import dataclass
from typing import Any

Word = bytes | str | int | float


@dataclass(frozen=True)
class Error:
    text: str


class NullArray:
    """RESP2's second null, which some clients tell from the first."""


class Unordered(list[Any]):
    """A RESP3 set."""


def encode(*words: Word) -> bytes:
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(p), p) for p in parts)


class RespClient:
    """Simple strings are read as str, and bulk strings as bytes."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self.socket.makefile("rb")

    def __call__(self, *words: Word) -> Any:
        self.send(*words)
        return self.read()

    def send(self, *words: Word) -> None:
        self.socket.sendall(encode(*words))

    def pipeline(self, *commands: str) -> list[Any]:
        """Sends commands, each written as a line of words, in one packet."""
        self.socket.sendall(b"".join(encode(*command.split()) for command in commands))
        return [self.read() for _ in commands]

    def read(self) -> Any:
        line = self._input.readline()
        kind, text = line[:1], line[1:-2]
        match kind:
            case b"":
                raise EOFError
            case b"+":
                return text.decode()
            case b"-":
                return Error(text.decode(errors="replace"))
            case b":":
                return int(text)
            case b",":
                return float(text)
            case b"_":
                return None
            case b"$" | b"=":
                return None if text == b"-1" else self._input.read(int(text) + 2)[:-2]
            case b"*":
                return NullArray if text == b"-1" else [self.read() for _ in range(int(text))]
            case b"~":
                return Unordered(self.read() for _ in range(int(text)))
            case b"%":
                return {self.read(): self.read() for _ in range(int(text))}
        raise ValueError(f"not a reply: {line!r}")

    def read_to_end(self) -> bytes:
        return self._input.read()

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def info(self) -> dict[str, str]:
        lines = self("INFO").decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def contents(self) -> dict[bytes, Any]:
        """Every set, as a set, and every sorted set, as a list of (member, score). RESP2 only."""
        found: dict[bytes, Any] = {}
        for key in self("KEYS", "*"):
            match self("TYPE", key):
                case "set":
                    found[key] = set(self("SMEMBERS", key))
                case "zset":
                    flat = self("ZRANGE", key, 0, -1, "WITHSCORES")
                    found[key] = list(zip(flat[::2], map(float, flat[1::2]), strict=True))
        return found
