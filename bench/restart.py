"""Times restarts of Rung beside Redis loading its snapshot, and weighs a checkpoint's memory.

Both hold one sorted set of 14-byte members, and read files that are in the page cache. A restart
runs from starting the process to its first answer. Rung is always stopped with kill -9.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import harness
import redis
from harness import Server

KEY = "large"


@dataclass
class Sample:
    checkpoints: int
    checkpointing: bool
    tail: float  # Writes logged since the last finished checkpoint began, as a share of its size.
    resident_bytes: int


def sample(rung: Server) -> Sample:
    metrics = rung.metrics()
    return Sample(
        int(metrics["checkpoints_total"]),
        metrics["checkpoint_running"] > 0,
        metrics["log_tail_bytes"] / max(metrics["checkpoint_bytes"], 1),
        rung.resident_bytes(),
    )


@contextmanager
def updates(rung: Server, members: int) -> Iterator[None]:
    """Changes random members' scores as fast as the server allows."""
    options = {"members": members, "operations": 10**12, "batch": 1000, "in_flight": 8}
    command = harness.load_command(rung, "redis", key=KEY, **options)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as load:
        try:
            yield
        finally:
            load.kill()


def watch(rung: Server) -> Iterator[Sample]:
    while True:
        yield sample(rung)
        time.sleep(0.01)


def finish_checkpoint(rung: Server) -> None:
    harness.wait_until(lambda: not sample(rung).checkpointing, "the end of a checkpoint")


def watch_one_cycle(rung: Server) -> list[Sample]:
    """From now to the end of the next checkpoint."""
    samples: list[Sample] = []
    for now in watch(rung):
        if samples and now.checkpoints > samples[0].checkpoints:
            break
        samples.append(now)
    return samples


def kill_at_the_longest_tail(rung: Server) -> list[Sample]:
    """Of a server under load. Returns the cycle that it watched to learn how long that is."""
    cycle = watch_one_cycle(rung)
    nearly_longest = 0.97 * max(now.tail for now in cycle)
    harness.wait_until(lambda: sample(rung).tail >= nearly_longest, "the longest tail")
    rung.process.kill()
    rung.process.wait()
    return cycle


def prepare_rung(members: int, fresh: Path, longest: Path) -> list[Sample]:
    """Leaves data folders from just after a checkpoint and from just before the end of one."""
    with harness.rung(durable=True, flags=["--history", "0"]) as rung:
        data = rung.folder / "rung-data"
        harness.load(rung, "redis", work="fill", key=KEY, members=members, batch=1000, seed=1)
        finish_checkpoint(rung)
        with updates(rung, members):
            harness.wait_until(lambda: sample(rung).checkpointing, "a checkpoint")
        finish_checkpoint(rung)
        time.sleep(1)  # The files before the checkpoint are still being deleted.
        shutil.copytree(data, fresh)

        with updates(rung, members):
            cycle = kill_at_the_longest_tail(rung)
        shutil.copytree(data, longest)
    return cycle


def prepare_redis(members: int, folder: Path) -> None:
    with harness.peer("redis-server", durable=False) as peer:
        harness.load(peer, "redis", work="fill", key=KEY, members=members, batch=1000, seed=1)
        peer.redis().save()
        folder.mkdir()
        shutil.copy(peer.folder / "dump.rdb", folder)


def holds(port: int, members: int) -> bool:
    try:
        count = redis.Redis(port=port).zcard(KEY)
    except redis.ConnectionError:  # Not listening yet, or still loading.
        return False
    if count != members:
        raise RuntimeError(f"the server came back with {count} of {members} members")
    return True


def time_restart(command: list[object], port: int, members: int) -> tuple[float, str]:
    """Returns the seconds, and the server's log."""
    start = time.monotonic()
    with harness.started("the server", command) as server:
        harness.wait_until(lambda: holds(port, members), "the data to load")
        return time.monotonic() - start, (server.folder / "log").read_text()


def time_redis(folder: Path, members: int) -> float:
    port = harness.free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder, "--save", ""]
    return time_restart(command, port, members)[0]


def time_rung(folder: Path, members: int) -> tuple[float, float]:
    """Returns the seconds, and the tail as a share of the checkpoint."""
    port = harness.free_port()
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        data = shutil.copytree(folder, Path(scratch, "data"))
        command: list[object] = [harness.BIN / "rungd", "--data-dir", data]
        command += ["--resp-listen", f"127.0.0.1:{port}"]
        for flag in ("--listen", "--metrics-listen"):
            command += [flag, f"127.0.0.1:{harness.free_port()}"]
        seconds, log = time_restart(command, port, members)
    [(checkpoint, tail)] = re.findall(r"checkpoint of (\d+) bytes and (\d+) bytes", log)
    return seconds, int(tail) / int(checkpoint)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=harness.BUILD) as scratch:
        snapshot, fresh, longest = (Path(scratch, name) for name in ("redis", "fresh", "longest"))
        prepare_redis(options.members, snapshot)
        cycle = prepare_rung(options.members, fresh, longest)
        folders = {"just after a checkpoint": fresh, "with the longest tail": longest}
        peer_runs: list[float] = []
        runs: dict[str, list[tuple[float, float]]] = {label: [] for label in folders}
        for _ in range(options.rounds):
            peer_runs.append(time_redis(snapshot, options.members))
            for label, folder in folders.items():
                runs[label].append(time_rung(folder, options.members))

    peer = median(peer_runs)
    print(f"| Restart with {options.members:,} members | Tail | Seconds | To the peer |")
    print("| --- | ---: | ---: | ---: |")
    print(f"| {harness.peer_name('redis-server')}, from its snapshot | | {peer:.2f} | |")
    for label, results in runs.items():
        seconds, tail = median(seconds for seconds, _ in results), results[0][1]
        print(f"| Rung, {label} | {tail:.0%} | {seconds:.2f} | {seconds / peer:.2f} |")

    steady = median(now.resident_bytes for now in cycle if not now.checkpointing)
    peak = max(now.resident_bytes for now in cycle if now.checkpointing)
    print(
        f"\nResident under updates: {steady / 2**20:.0f} MiB between checkpoints, and at most"
        f" {peak / 2**20:.0f} MiB during one ({peak / steady - 1:+.1%})."
    )


if __name__ == "__main__":
    main()
