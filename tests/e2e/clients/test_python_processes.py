"""The Python library among threads, tasks, signals and forks.

Each test is a script, run by the same Python as the drivers.
"""

import os
import signal
import subprocess
import textwrap
from contextlib import contextmanager

import pytest
from board_helpers import scores_on
from driver import PYTHON
from harness import STUBS, wait_until
from queue_helpers import counts, get_task, schedule

PRELUDE = """
import asyncio, os, sys, threading, time, rung
ADDRESS = sys.argv[1]
client = rung.Client(ADDRESS, timeout=60)

def add(client=client, member="mia", **options):
    return client.add_score(board="b", member=member, score=1, mode="increment", **options)
"""


@contextmanager
def started(server, body):
    command = [PYTHON, "-u", "-c", PRELUDE + textwrap.dedent(body), server.address]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = {**os.environ, "PYTHONPATH": str(STUBS)}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    """Sends a line, and returns the rest of what it printed, and what it logged."""
    printed, logged = process.communicate("\n", timeout=60)
    assert process.returncode == 0, logged
    return printed, logged


def run(server, body):
    with started(server, body) as process:
        return finish(process)


@pytest.mark.parametrize(
    "body",
    [
        "add()",
        "add(request_id='r'); client.top_n(board='b', replica=True);"
        "next(client.watch_top_n(board='b'))",
        "asyncio.run(add(rung.aio.Client(ADDRESS)))",
    ],
    ids=["one call", "every other kind", "asyncio"],
)
def test_a_script_that_never_closes_its_client_exits_by_itself(server, body):
    assert run(server, body) == ("", "")
    assert scores_on(server) == {"mia": 1}


def test_a_client_made_before_a_fork_works_on_both_sides(server):
    body = """
        child = os.fork()
        for _ in range(100):
            add()
        sys.exit(child and os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    run(server, body)
    assert scores_on(server) == {"mia": 200}


def test_a_child_forked_after_a_call_gets_an_error_and_leaves_its_parent_alone(server):
    body = """
        add()
        if not os.fork():
            for each in (client, rung.Client(ADDRESS)):
                try:
                    add(each)
                except rung.RungError as error:
                    print(error.code, "forked" in error.message)
                each.close()
            sys.exit()
        assert os.wait()[1] == 0
        add()
    """
    assert run(server, body)[0] == "FAILED_PRECONDITION True\n" * 2
    assert scores_on(server) == {"mia": 2}


def test_a_thread_that_is_interrupted_passes_its_turn_on(server, relay):
    body = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
        add()
        print("connected")
        input()
        other = threading.Timer(0.1, add, [client, "zoe"])
        other.start()
        try:
            add()
        except KeyboardInterrupt:
            print("interrupted")
        other.join()
        add()
    """
    with started(relay, body) as process:
        process.stdout.readline()
        relay.replies.clear()
        print(file=process.stdin, flush=True)
        wait_until(lambda: scores_on(server) == {"mia": 2}, "the write")
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted\n"
        relay.replies.set()
        finish(process)
    assert scores_on(server) == {"mia": 3, "zoe": 1}


def test_hasty_threads_cost_patient_ones_nothing(server):
    body = """
        def hasty():
            while going:
                try:
                    add(member="hasty", timeout=0.0005)
                except rung.RungError as error:
                    assert error.code == "DEADLINE_EXCEEDED"

        going = True
        others = [threading.Thread(target=hasty) for _ in range(4)]
        patient = [threading.Thread(target=lambda: [add() for _ in range(50)]) for _ in range(4)]
        for thread in others + patient:
            thread.start()
        for thread in patient:
            thread.join()
        going = False
    """
    assert run(server, body) == ("", "")
    assert scores_on(server)["mia"] == 200


def test_an_idle_client_notices_that_its_server_has_restarted(start_server):
    server = start_server("--in-memory")
    with started(server, "add(); print(); time.sleep(1); input(); add()") as process:
        process.stdout.readline()
        server.restart()
        finish(process)
    assert scores_on(server) == {"mia": 1}


def test_a_task_that_is_cancelled_withdraws_its_call(server):
    body = """
        async def main():
            async with rung.aio.Client(ADDRESS, timeout=60) as client:
                calls = [asyncio.create_task(add(client, member)) for member in ("mia", "zoe")]
                await asyncio.sleep(0)
                calls[0].cancel()
                await calls[1]

        asyncio.run(main())
    """
    assert run(server, body) == ("", "")
    assert scores_on(server) == {"zoe": 1}


def test_an_asyncio_client_keeps_to_one_event_loop(server):
    body = """
        client = rung.aio.Client(ADDRESS, timeout=60)
        asyncio.run(add(client))
        try:
            asyncio.run(add(client))
        except RuntimeError as error:
            print(error)
    """
    assert "event loop" in run(server, body)[0]


CLOSING = {
    "threads": """
        watch, running = client.watch_top_n(board="b"), threading.Event()
        next(watch)
        watching = threading.Thread(target=list, args=[watch])
        watching.start()
        client.work("q", lambda job: (running.set(), time.sleep(0.1), add()))
        running.wait()
        client.close()
        watching.join()
        try:
            add()
        except rung.RungError as error:
            print(error.message)
    """,
    "asyncio": """
        async def main():
            client, running = rung.aio.Client(ADDRESS, timeout=60), asyncio.Event()

            async def handle(job):
                running.set()
                await asyncio.sleep(0.1)
                await add(client)

            async def watch():
                async for _ in client.watch_top_n(board="b"):
                    pass

            watching = asyncio.create_task(watch())
            client.work("q", handle)
            await running.wait()
            await client.close()
            await watching
            try:
                await add(client)
            except rung.RungError as error:
                print(error.message)

        asyncio.run(main())
    """,
}


@pytest.mark.parametrize("style", CLOSING)
def test_closing_ends_watches_and_lets_handlers_finish(server, style):
    schedule(server)
    assert run(server, CLOSING[style]) == ("the client is closed\n", "")
    assert (counts(server).pending, counts(server).leased) == (0, 0)
    assert scores_on(server) == {"mia": 1}


def test_a_report_outlasts_a_client_that_is_full(server):
    schedule(server)
    body = """
        from rung._core import batcher

        def handle(job):
            batcher.MAX_WAITING_CALLS = 0
            threading.Timer(0.2, setattr, [batcher, "MAX_WAITING_CALLS", 1]).start()
            worker.stop()

        worker = client.work("q", handle)
        worker.wait()
    """
    run(server, body)
    assert (counts(server).pending, counts(server).leased) == (0, 0)


def test_a_handler_that_returns_because_it_was_signalled_does_not_finish_its_task(server):
    schedule(server, "t")
    body = """
        def handle(job):
            worker.stop(timeout=0)
            job.cancelled.wait()

        worker = client.work("q", handle)
        worker.wait()
    """
    run(server, body)
    assert (counts(server).pending, get_task(server, "t").attempts) == (1, 0)


def test_a_handler_that_ignores_the_signal_holds_up_neither_the_stop_nor_the_exit(server):
    schedule(server, "t")
    body = """
        worker = client.work("q", lambda job: (worker.stop(timeout=0), time.sleep(600)))
        worker.wait()
    """
    run(server, body)
    assert (counts(server).pending, get_task(server, "t").attempts) == (1, 0)


@pytest.mark.parametrize(
    ("call", "error"),
    [("sys.exit(3)", "SystemExit: 3"), ("asyncio.sleep(0)", "needs rung.aio.Client")],
)
def test_a_handler_that_exits_or_is_never_awaited_fails_its_task(server, call, error):
    schedule(server, "t")
    run(server, f"worker = client.work('q', lambda job: worker.stop() or {call}); worker.wait()")
    assert error in get_task(server, "t").last_error
