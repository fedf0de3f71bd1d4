"""Starts the servers that a benchmark compares, and reads what they cost."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import redis

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from rig import loopback
from rig.loopback import free_port as free_port

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("RUNG_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"
sys.path.insert(0, str(BUILD / "python"))

SERVER_CORE = str(max(os.sched_getaffinity(0)))
CLIENT_CORE = str(min(os.sched_getaffinity(0)))
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_until(condition: Callable[[], object], what: str, timeout: float = 300) -> None:
    """Waits longer than a test would, because a benchmark's data is large."""
    loopback.wait_until(condition, what, timeout)


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Server:
    name: str
    process: subprocess.Popen[bytes]
    folder: Path
    redis_port: int = 0
    grpc_port: int = 0
    metrics_port: int = 0

    def redis(self) -> Any:
        return redis.Redis(port=self.redis_port)

    def metrics(self) -> dict[str, float]:
        """Rung's series that have no labels, named without their rung_ prefix."""
        with DIRECT.open(f"http://127.0.0.1:{self.metrics_port}/metrics") as reply:
            series = re.findall(r"^rung_(\w+) (\S+)$", reply.read().decode(), re.MULTILINE)
        return {name: float(value) for name, value in series}

    def cpu_seconds(self) -> float:
        """Over all threads, in user and kernel mode; a forked child is not counted."""
        process_cpu_clock = (~self.process.pid << 3) | 2
        return time.clock_gettime(process_cpu_clock)

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def peak_resident_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) << 10


@contextmanager
def started(name: str, command: Sequence[object], **ports: int) -> Iterator[Server]:
    """Runs a server on its own core and in a scratch folder, once all its ports are open."""
    # Beside the build, because /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        pinned = ["taskset", "-c", SERVER_CORE, *map(str, command)]
        with open(Path(folder, "log"), "w") as log:
            process = subprocess.Popen(pinned, cwd=folder, stdout=log, stderr=log)
        try:
            wait_until(lambda: all(map(listening, ports.values())), f"{name} to start", 60)
            yield Server(name, process, Path(folder), **ports)
        finally:
            process.kill()
            process.wait()


@contextmanager
def rung(
    durable: bool, flags: Sequence[str] = (), preload: str | None = None, programs: Path = BIN
) -> Iterator[Server]:
    """`preload` names one of the libraries in bench/pressure."""
    grpc, resp, metrics = free_port(), free_port(), free_port()
    command = [
        programs / "rungd",
        "--listen",
        f"127.0.0.1:{grpc}",
        "--resp-listen",
        f"127.0.0.1:{resp}",
    ]
    command += ["--metrics-listen", f"127.0.0.1:{metrics}", *([] if durable else ["--in-memory"])]
    command += flags
    if preload:
        command = ["env", f"LD_PRELOAD={BIN}/lib{preload}.so", *command]
    with started("Rung", command, grpc_port=grpc, redis_port=resp, metrics_port=metrics) as server:
        yield server


@contextmanager
def peer(program: str, durable: bool) -> Iterator[Server]:
    """Redis or Valkey, with no persistence or with a sync before every reply."""
    port = free_port()
    command = [program, "--bind", "127.0.0.1", "--port", port, "--save", ""]
    command += ["--appendonly", "yes", "--appendfsync", "always"] if durable else []
    with started(peer_name(program), command, redis_port=port) as server:
        yield server


@cache
def peer_name(program: str) -> str:
    """Such as "Redis 8.8.0"."""
    words = subprocess.check_output([program, "--version"], text=True).split()
    return f"{words[0]} {words[2].removeprefix('v=')}"


def peer_programs() -> list[str]:
    return [name for name in ("redis-server", "valkey-server") if shutil.which(name)]


def load_command(server: Server, protocol: str, **options: object) -> list[str]:
    port = server.grpc_port if protocol == "grpc" else server.redis_port
    # The server is a scratch one, and reading the key first would count towards its CPU.
    options = {"server": f"127.0.0.1:{port}", "protocol": protocol, "check_key": False, **options}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return ["taskset", "-c", CLIENT_CORE, str(BIN / "rung-bench"), "--json", *flags]


def load(server: Server, protocol: str, **options: object) -> dict[str, float]:
    """Runs rung-bench, and adds the server's CPU for each operation to its report."""
    before = server.cpu_seconds()
    report: dict[str, float] = json.loads(
        subprocess.check_output(load_command(server, protocol, **options))
    )
    report["cpu_us"] = (server.cpu_seconds() - before) * 1e6 / report["operations"]
    return report
