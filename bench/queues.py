"""Measures Rung's queues beside Redis and beanstalkd, which must be on PATH.

bench/run queues [throughput] [restart] [memory] [lateness] [idle] [drain] [options] [bullmq]
"""

import argparse
import asyncio
import multiprocessing
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import combinations, product
from multiprocessing.synchronize import Event
from pathlib import Path

import grpc
import harness
import restart as restarts
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp
from harness import Server
from rung.v1 import batch_pb2, batch_pb2_grpc, queue_pb2, queue_pb2_grpc
from rung.v1.leaderboard_pb2 import AddScoreRequest
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub

MILLION = 1_000_000
SECONDS = 4
LOAD_QUEUE = "rung-bench:q"  # The one that queue_load uses.
HEARTBEAT_SECONDS = 30  # The server's default.


def load_command(
    job: str, server: Server, *amounts: int, programs: Path = harness.BIN
) -> list[str]:
    kind, port = server.name.split()[0].lower(), server.grpc_port or server.redis_port
    command = ["taskset", "-c", harness.CLIENT_CORE, programs / "queue_load", job, kind]
    return [*map(str, command), str(port), *map(str, amounts)]


def load(job: str, server: Server, *amounts: int, programs: Path = harness.BIN) -> list[float]:
    """Runs queue_load, and returns the numbers that it prints."""
    printed = subprocess.check_output(load_command(job, server, *amounts, programs=programs))
    return [float(word) for word in printed.split()]


def percentiles(samples: Sequence[float]) -> tuple[float, float, float]:
    cuts = statistics.quantiles(samples, n=1000, method="inclusive")
    return cuts[499], cuts[989], cuts[998]


def print_medians(title: str, runs: dict[str, list[Sequence[float]]]) -> None:
    print(title)
    for name, rows in runs.items():
        medians = (statistics.median(column) for column in zip(*rows, strict=True))
        print(f"  {name:30}" + "".join(f"{value:>12,.0f}" for value in medians))


def print_ratios(what: str, runs: dict[str, list[Sequence[float]]], column: int) -> None:
    """Compares each row with those before it."""
    medians = {name: statistics.median(row[column] for row in rows) for name, rows in runs.items()}
    for first, second in combinations(medians, 2):
        print(f"  {what}, {second} / {first}: {medians[second] / medians[first]:.2f}")


def rewriting(server: Server) -> bool:
    """Whether it is writing a checkpoint, or Redis's equivalent."""
    if server.grpc_port:
        return server.metrics()["checkpoint_running"] > 0
    return bool(server.redis().info("persistence")["aof_rewrite_in_progress"])


def rate_and_cpu(
    server: Server, job: str, *amounts: int, programs: Path = harness.BIN
) -> tuple[float, float]:
    harness.wait_until(lambda: not rewriting(server), "the backlog to settle", 60)
    before = server.cpu_seconds()
    tasks, seconds = load(job, server, *amounts, programs=programs)
    return tasks / seconds, (server.cpu_seconds() - before) * 1e9 / tasks


def throughput(args: argparse.Namespace) -> None:
    # A checkpoint of an empty queue costs nothing.
    for backlog in 0, args.tasks:
        runs: dict[str, list[Sequence[float]]] = defaultdict(list)
        for _ in range(args.rounds):
            with harness.rung(durable=True) as server:
                load("backlog", server, backlog)
                runs[server.name].append(rate_and_cpu(server, "throughput", args.seconds))
            with harness.peer("redis-server", durable=True) as server:
                # Its packed form is slower for sets that change this much.
                server.redis().config_set("zset-max-listpack-entries", 0)
                load("backlog", server, backlog)
                runs[server.name].append(rate_and_cpu(server, "throughput", args.seconds))
        title = f"Durable tasks a second, and server CPU for each in ns, with {backlog:,} pending"
        print_medians(title, runs)


def restart(args: argparse.Namespace) -> None:
    """A restart with a backlog, just after a checkpoint and just before the next one ends."""
    with tempfile.TemporaryDirectory(dir=harness.BUILD) as scratch:
        fresh, longest = Path(scratch, "fresh"), Path(scratch, "longest")
        with harness.rung(durable=True, flags=["--history", "0"]) as server:
            load("backlog", server, args.tasks)
            address = f"127.0.0.1:{server.grpc_port}"
            subprocess.check_output([harness.BIN / "rung", "--server", address, "checkpoint"])
            time.sleep(1)  # The files before the checkpoint are still being deleted.
            shutil.copytree(server.folder / "rung-data", fresh)
            command = load_command("throughput", server, 3600)
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as busy:
                restarts.kill_at_the_longest_tail(server)
                busy.kill()
            shutil.copytree(server.folder / "rung-data", longest)
        runs: dict[str, list[Sequence[float]]] = defaultdict(list)
        for _, folder in product(range(args.rounds), (fresh, longest)):
            seconds, tail = restarts.time_rung(folder, members=0)
            runs[folder.name].append((seconds * 1000, tail * 100))
    print_medians(f"Restart in ms, and the tail in percent, with {args.tasks:,} pending", runs)


def memory(args: argparse.Namespace) -> None:
    print("Resident bytes for a pending task with a 16-byte payload and a generated id")
    for queues, tasks in (1, args.tasks), (args.tasks // 10, args.tasks // 10):
        with harness.rung(durable=False) as server:
            channel = grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}")
            before = server.resident_bytes()
            for first in range(0, tasks, 1000):
                batch = batch_pb2.ExecuteRequest()
                for number in range(first, first + 1000):
                    task = {"queue": f"queue:{number % queues}", "payload": bytes(16)}
                    batch.operations.add(schedule=task).schedule.delay.FromSeconds(86_400)
                results = batch_pb2_grpc.BatchServiceStub(channel).Execute(batch).results
                assert all(result.HasField("schedule") for result in results)
            time.sleep(3)  # For the allocator to give back what is free.
            each = (server.resident_bytes() - before) / tasks
            print(f"  {queues:,} queues of {tasks // queues:,}: {each:,.0f}")


def beanstalkd() -> AbstractContextManager[Server]:
    port = harness.free_port()
    command = ["beanstalkd", "-l", "127.0.0.1", "-p", port]
    return harness.started("beanstalkd", command, redis_port=port)


def sync_times(in_place: bool) -> list[float]:
    """The microseconds that a small write and its sync take, on the server's core and disk.

    It is an append, or else it goes over zeros, as most of Rung's small writes do.
    """
    times = []
    with tempfile.TemporaryDirectory(dir=harness.BUILD) as folder, ExitStack() as stack:
        file = os.open(f"{folder}/log", os.O_CREAT | os.O_WRONLY)
        stack.callback(os.close, file)
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, {int(harness.SERVER_CORE)})
        if in_place:
            os.pwrite(file, bytes(256 * SECONDS * 1000), 0)
            os.fdatasync(file)
        for _ in range(SECONDS * 1000):
            start = time.perf_counter()
            os.write(file, bytes(256))
            os.fdatasync(file)
            times.append((time.perf_counter() - start) * 1e6)
            time.sleep(max(0, start + 0.001 - time.perf_counter()))
    return times


def lateness(args: argparse.Namespace) -> None:
    runs: dict[str, list[Sequence[float]]] = defaultdict(list)
    with ExitStack() as stack:
        servers = {
            "beanstalkd": stack.enter_context(beanstalkd()),
            "Rung, in memory": stack.enter_context(harness.rung(durable=False)),
            "Rung, durable": stack.enter_context(harness.rung(durable=True)),
        }
        for server in servers.values():
            load("backlog", server, MILLION)
        harness.wait_until(lambda: not rewriting(servers["Rung, durable"]), "a checkpoint", 60)
        for _ in range(args.rounds):
            for name, server in servers.items():
                for job in ("by-delay", "by-due-time") if server.grpc_port else ("by-delay",):
                    samples = load(job, server, SECONDS)
                    assert min(samples) >= 0, f"{name} delivered a task early"
                    runs[f"{name}, {job}"].append(percentiles(samples))
            runs["sync of an append"].append(percentiles(sync_times(in_place=False)))
            runs["sync in place"].append(percentiles(sync_times(in_place=True)))
    print_medians("Lateness in µs (p50, p99, p99.9) at 1,000 a second with 1M pending", runs)


def wait_for_tasks(port: int, workers: int, all_waiting: Event) -> None:
    """Runs until it is killed, because gRPC's asyncio client hangs on closing this many streams."""

    async def wait() -> None:
        options = [("grpc.use_local_subchannel_pool", 1)]
        channels = [grpc.aio.insecure_channel(f"127.0.0.1:{port}", options) for _ in range(10)]
        stubs = [queue_pb2_grpc.QueueServiceStub(channel) for channel in channels]
        streams = [stubs[number % 10].StreamDue() for number in range(workers)]
        for stream in streams:
            await stream.write(queue_pb2.StreamDueRequest(queues=["q"]))
        all_waiting.set()
        await asyncio.Future()

    asyncio.run(wait())


def idle(_args: argparse.Namespace) -> None:
    print("Workers waiting on streams, with nothing due")
    context = multiprocessing.get_context("spawn")
    for workers in 10, 10_000:
        with harness.rung(durable=True) as server:
            all_waiting = context.Event()
            arguments = server.grpc_port, workers, all_waiting
            client = context.Process(target=wait_for_tasks, args=arguments, daemon=True)
            client.start()
            assert all_waiting.wait(60)
            time.sleep(1)
            before = server.cpu_seconds()
            time.sleep(HEARTBEAT_SECONDS)  # One heartbeat for each.
            share = (server.cpu_seconds() - before) / HEARTBEAT_SECONDS
            threads = len(os.listdir(f"/proc/{server.process.pid}/task"))
            # The rest are sending a heartbeat.
            assert server.metrics()["waiters"] > 0.9 * workers
            client.kill()
            print(f"  {workers:>6,} waiting: {threads} threads, {share:.2%} of a core")


def take_all(port: int, tasks: int) -> None:
    queues = queue_pb2_grpc.QueueServiceStub(grpc.insecure_channel(f"127.0.0.1:{port}"))
    ids: list[str] = []
    while len(ids) < tasks:
        deliveries = queues.PopDue(queue_pb2.PopDueRequest(queues=["q"], max_tasks=1000)).deliveries
        queues.Ack(queue_pb2.AckRequest(tokens=[delivery.token for delivery in deliveries]))
        ids += (delivery.task.id for delivery in deliveries)
    assert ids == [str(number) for number in range(tasks)], "out of order"


def drain(_args: argparse.Namespace) -> None:
    # The worker has its own process, or the timed calls would wait for Python's interpreter lock.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with harness.rung(durable=False) as server, pool:
        channel = grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}")
        boards = LeaderboardServiceStub(channel)
        instant = Timestamp(seconds=int(time.time()))
        for first in range(0, MILLION, 10_000):
            batch = batch_pb2.ExecuteRequest()
            for number in range(first, first + 10_000):
                task = queue_pb2.ScheduleRequest(queue="q", id=str(number), due_time=instant)
                batch.operations.add(schedule=task)
            batch_pb2_grpc.BatchServiceStub(channel).Execute(batch)

        draining, waits = pool.submit(take_all, server.grpc_port, MILLION), []
        while not draining.done():
            start = time.perf_counter()
            boards.AddScore(AddScoreRequest(board="b", member="mia"))
            waits.append((time.perf_counter() - start) * 1e6)
            time.sleep(0.001)
        draining.result()
    title = "AddScore in µs (p50, p99, p99.9) while 1M tasks due at one instant drain in order"
    print_medians(title, {"Rung, in memory": [percentiles(waits)]})


def plain_costs(programs: Path, args: argparse.Namespace) -> tuple[float, ...]:
    """Both servers get the baseline's load, which sends nothing that the older one lacks."""
    client = args.baseline or harness.BIN
    with harness.rung(durable=True, programs=programs) as server:
        rate, cpu = rate_and_cpu(server, "throughput", args.seconds, programs=client)
    with harness.rung(durable=False, programs=programs) as server:
        before = server.resident_bytes()
        load("backlog", server, args.tasks, programs=client)
        return rate, cpu, (server.resident_bytes() - before) / args.tasks


def costs_behind_a_backlog(groups: int, args: argparse.Namespace) -> tuple[float, ...]:
    with harness.rung(durable=True) as server:
        load("due-backlog", server, args.tasks, groups)
        return rate_and_cpu(server, "behind-backlog", args.seconds, groups)


def costs_beside_blocked_groups(groups: int, args: argparse.Namespace) -> tuple[float, ...]:
    """Each group has one task out with a worker, which is its limit, and another that is due."""
    with harness.rung(durable=True) as server:
        queues = queue_pb2_grpc.QueueServiceStub(
            grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}")
        )
        limit = queue_pb2.QueueSettings(group_max_in_flight=1, lease=Duration(seconds=3600))
        queues.UpdateQueue(queue_pb2.UpdateQueueRequest(queue=LOAD_QUEUE, settings=limit))
        load("due-backlog", server, 2 * groups, groups)
        while queues.PopDue(
            queue_pb2.PopDueRequest(queues=[LOAD_QUEUE], max_tasks=1000)
        ).deliveries:
            pass
        return rate_and_cpu(server, "throughput", args.seconds)


def options(args: argparse.Namespace) -> None:
    """What priorities and groups cost a queue that uses them, and one that does not."""
    builds = {**({"baseline": args.baseline} if args.baseline else {}), "this build": harness.BIN}
    many = {f"5 priorities, {n:,} groups": n for n in (args.tasks // 10, args.tasks)}
    blocked = {f"{n:,} groups": n for n in (10, args.tasks)}
    tables: list[tuple[str, Callable[..., Sequence[float]], Mapping[str, object]]] = [
        ("and resident bytes for a pending one, with no options", plain_costs, builds),
        (f"behind {args.tasks:,} that are due", costs_behind_a_backlog, {"plain": 0, **many}),
        ("beside groups at their limit", costs_beside_blocked_groups, blocked),
    ]
    for title, measure, rows in tables:
        runs: dict[str, list[Sequence[float]]] = defaultdict(list)
        for _, (name, argument) in product(range(args.rounds), rows.items()):
            runs[name].append(measure(argument, args))
        print_medians(f"Tasks a second, and server CPU for each in ns, {title}", runs)
        print_ratios("CPU", runs, 1)
        if measure is plain_costs:
            print_ratios("Bytes", runs, 2)


def jobs_a_second(library: str, setting: Sequence[int], jobs: int) -> float:
    on_rung = library == "rung"
    with harness.rung(True) if on_rung else harness.peer("redis-server", True) as server:
        port = server.grpc_port or server.redis_port
        command = ["node", harness.ROOT / "bench/queue/jobs.js", library, port, jobs, *setting]
        pinned = ["taskset", "-c", harness.CLIENT_CORE, *map(str, command)]
        return float(subprocess.check_output(pinned))


def bullmq(args: argparse.Namespace) -> None:
    """Tries each side at every setting, and then measures it at its best."""
    bulks, concurrencies = [100, 1000], [30, 200, 1000]
    # Rung's library always batches calls; under BullMQ, ioredis does if it is asked to.
    batching = {"bullmq": [0, 1], "rung": [1]}
    best = {
        library: max(
            product(bulks, concurrencies, choices),
            key=partial(jobs_a_second, library, jobs=args.jobs // 2),
        )
        for library, choices in batching.items()
    }
    runs: dict[str, list[Sequence[float]]] = defaultdict(list)
    for _, (library, setting) in product(range(args.rounds), best.items()):
        runs[library].append((jobs_a_second(library, setting, args.jobs), *setting))
    peer = harness.peer_name("redis-server")
    print_medians(f"Durable jobs a second, jobs added at once, concurrency, batching; {peer}", runs)
    print_ratios("Jobs a second", runs, 0)


def main() -> None:
    parts: list[Callable[[argparse.Namespace], None]] = [throughput, restart, memory, lateness]
    parts += idle, drain, options, bullmq
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description="Measure Rung's queues.")
    parser.add_argument("parts", nargs="*", default=by_name, help=", ".join(by_name))
    parser.add_argument("--rounds", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--tasks", type=int, default=MILLION, help="the backlog, and most groups")
    parser.add_argument("--seconds", type=int, default=SECONDS, help="of a run for throughput")
    parser.add_argument("--jobs", type=int, default=50_000, help="in a run against BullMQ")
    parser.add_argument(
        "--baseline",
        type=lambda text: Path(text).resolve(),
        help="a folder with an earlier rungd and queue_load, for options",
    )
    args = parser.parse_args()
    for name in args.parts:
        by_name[name](args)


if __name__ == "__main__":
    main()
