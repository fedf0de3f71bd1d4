"""Rung with its Redis port open, and the redis-server that is first on PATH."""

import subprocess
from dataclasses import dataclass

import pytest
from harness import free_port, wait_until
from resp_client import RespClient


@pytest.fixture
def connect():
    """Opens a connection to a server, and closes it after the test."""
    clients = []

    def connect_to(server):
        clients.append(RespClient(server.port))
        return clients[-1]

    yield connect_to
    for client in clients:
        client.close()


@pytest.fixture
def start_rung(start_server):
    def start(*flags):
        port = free_port()
        server = start_server("--resp-listen", f"127.0.0.1:{port}", *flags)
        server.port = port
        return server

    return start


@pytest.fixture
def rung(start_rung):
    return start_rung()


@pytest.fixture
def client(rung, connect):
    return connect(rung)


@dataclass
class Redis:
    port: int

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"


@pytest.fixture
def real_redis(tmp_path):
    port = free_port()
    log = tmp_path / "redis.log"
    log.touch()
    # At the default hz, the shortest blocking pop takes a tenth of a second.
    flags = f"--bind 127.0.0.1 --port {port} --hz 500 --logfile {log.name}".split()
    with subprocess.Popen(["redis-server", *flags, "--save", ""], cwd=tmp_path) as process:
        try:
            wait_until(lambda: "Ready to accept" in log.read_text(), "redis-server to start")
            yield Redis(port)
        finally:
            process.kill()
