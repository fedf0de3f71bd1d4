"""Starts the real programs on loopback.

RUNG_BUILD names the build folder, if it is not build/. SANITIZED_RUNGD names a rungd to run in
place of that folder's.
"""

import os
import re
import signal
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import grpc
import pytest

sys.path.append(str(Path(__file__).resolve().parents[1]))
from rig.loopback import free_port, wait_until

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RUNG_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"
SANITIZED = os.environ.get("SANITIZED_RUNGD")
RUNGD = Path(SANITIZED or BIN / "rungd").resolve()
STUBS = BUILD / "python"
sys.path.insert(0, str(STUBS))


@contextmanager
def refused(code, text=""):
    """Expects the call inside to fail with this gRPC status, and this text in its message."""
    with pytest.raises(grpc.RpcError) as failure:
        yield
    assert failure.value.code() == code, failure.value.details()
    assert text in failure.value.details()


def freeze(process):
    """Returns once every thread has stopped, which on a busy machine is well after the signal."""
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


def reason_of(error):
    """The reason in a failed call's status details, or None."""
    trailer = dict(error.trailing_metadata()).get("grpc-status-details-bin")
    if trailer is None:
        return None
    messages = import_module("rung.v1.error_pb2")
    status = messages.StatusDetails.FromString(trailer)
    assert (status.code, status.message) == (error.code().value[0], error.details())
    [detail] = status.details
    assert detail.type_url == "type.googleapis.com/google.rpc.ErrorInfo"
    return messages.ErrorInfo.FromString(detail.value).reason


class Server:
    """One rungd, which keeps its folder and its ports across restarts.

    Its stubs are boards, queues, sets, sorted_sets, keys, batch and admin.
    """

    SERVICES = {
        "boards": ("leaderboard", "LeaderboardService"),
        "queues": ("queue", "QueueService"),
        "sets": ("set", "SetService"),
        "sorted_sets": ("sorted_set", "SortedSetService"),
        "keys": ("key", "KeyService"),
        "batch": ("batch", "BatchService"),
        "admin": ("admin", "AdminService"),
    }

    def __init__(self, folder, *flags):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.flags = [str(flag) for flag in flags]
        self.grpc_port = free_port()
        self.address = f"127.0.0.1:{self.grpc_port}"
        self.metrics_address = f"127.0.0.1:{free_port()}"
        self.log_path = self.folder / "rungd.log"
        self.process = None
        self.channel = None

    def command(self):
        listen = ["--listen", self.address, "--metrics-listen", self.metrics_address]
        return [str(RUNGD), *listen, *self.flags]

    def start(self):
        return self.launch().await_serving()

    def launch(self):
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, stderr=log)
        return self

    def await_serving(self):
        wait_until(lambda: "serving gRPC" in self.log() or not self.running(), "rungd to start")
        assert self.running(), self.log()
        self.connect()
        return self

    def connect(self):
        if self.channel:
            self.channel.close()
        self.channel = grpc.insecure_channel(self.address, [("grpc.use_local_subchannel_pool", 1)])
        for name, (file, service) in self.SERVICES.items():
            stub = getattr(import_module(f"rung.v1.{file}_pb2_grpc"), f"{service}Stub")
            setattr(self, name, stub(self.channel))

    def running(self):
        return self.process is not None and self.process.poll() is None

    def log(self):
        return self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Sends SIGTERM, and expects a prompt and clean exit."""
        self.process.send_signal(signal.SIGTERM)
        try:
            assert self.process.wait(timeout=10) == 0, self.log()
        finally:
            self.kill()

    def restart(self):
        """After kill -9."""
        self.kill()
        return self.start()

    def close(self):
        if self.channel:
            self.channel.close()
        if self.running():
            self.stop()
        elif self.process:
            assert self.process.returncode not in (-signal.SIGABRT, -signal.SIGSEGV), self.log()

    def cli_command(self, *arguments):
        return [str(BIN / "rung"), "--server", self.address, *map(str, arguments)]

    def cli(self, *arguments, check=True, **options):
        """Runs rung against this server, and returns the finished process."""
        options = {"capture_output": True, "text": True, "timeout": 60, **options}
        done = subprocess.run(self.cli_command(*arguments), **options)
        assert not check or done.returncode == 0, done.stderr
        return done

    def scrape(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.metrics_address}/metrics") as reply:
            return reply.read().decode()

    def metric(self, name, **labels):
        """The sum of the series with this name and these labels."""
        series = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", self.scrape(), re.MULTILINE)
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        return sum(float(value) for has, value in series if all(w in has for w in wanted))
