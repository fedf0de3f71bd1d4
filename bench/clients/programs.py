"""The load programs, and how the benchmark talks to them.

A program's last two arguments are the server's HOST:PORT and a number of members. The key "board"
holds those members, named m:000000000000 and up. For each line of its input, such as

    {"call": "AddScore", "callers": 100, "seconds": 0.5}

it runs that many callers for that long. Each makes one call after another, awaiting every reply,
for a member picked at random. It then prints {"calls": 51234, "seconds": 0.502}. A call that fails
ends the program, and so does the end of its input.

    AddScore   An increment of 1    ZINCRBY
    Rank                            ZREVRANK WITHSCORE
    TopN       The top 10           ZREVRANGE WITHSCORES
"""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import harness
from harness import Server

HERE = Path(__file__).resolve().parent

# A Rung library; a client of Redis, of which a language's fastest counts; or a generated stub.
Kind = Literal["library", "peer", "stub"]


@dataclass(frozen=True)
class Program:
    language: str
    kind: Kind
    name: str
    command: Sequence[str]


def node(client: str) -> Sequence[str]:
    return ("node", str(HERE / "load.js"), client)


def python(style: str) -> list[Program]:
    clients: list[tuple[Kind, str, str]] = [
        ("library", "rung", "rung"),
        ("peer", "redis-py, a pool", "redis-pool"),
        ("peer", "redis-py, a connection each", "redis-connections"),
        ("stub", "grpcio stub", "stub"),
    ]
    command = ("python3", str(HERE / "load.py"), style)
    return [Program(style, kind, name, (*command, client)) for kind, name, client in clients]


PROGRAMS = [
    Program("Node", "library", "rung-client", node("rung")),
    Program("Node", "peer", "ioredis", node("ioredis")),
    Program("Node", "peer", "ioredis, auto-pipelining", node("ioredis-pipelining")),
    Program("Node", "stub", "grpc-js stub", node("stub")),
    *python("asyncio"),
    *python("threads"),
]


@dataclass(frozen=True)
class Result:
    per_second: float
    server_cpu_us: float  # For one call.


@dataclass(frozen=True)
class Running:
    program: Program
    server: Server
    process: subprocess.Popen[str]

    def measure(self, call: str, callers: int, seconds: float) -> Result:
        assert self.process.stdin and self.process.stdout
        before = self.server.cpu_seconds()
        order = {"call": call, "callers": callers, "seconds": seconds}
        print(json.dumps(order), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            raise SystemExit(f"The program for {self.program.name} failed.")
        cpu, report = self.server.cpu_seconds() - before, json.loads(line)
        return Result(report["calls"] / report["seconds"], cpu * 1e6 / report["calls"])


@contextmanager
def running(program: Program, server: Server, members: int) -> Iterator[Running]:
    """Starts a program on the core that the servers do not use."""
    address = f"127.0.0.1:{server.grpc_port or server.redis_port}"
    with subprocess.Popen(
        ["taskset", "-c", harness.CLIENT_CORE, *program.command, address, str(members)],
        env={**os.environ, "PYTHONPATH": str(harness.BUILD / "python")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield Running(program, server, process)
