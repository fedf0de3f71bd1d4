"""Runs the scenarios in this folder through each client library.

A driver is a small program over one library. Its last argument is the client's options, as JSON.
All but `addresses` may be missing, and the three files of `tls` are given by path:

    {"addresses": ["127.0.0.1:7400"], "token": "...", "replica": true, "traceparent": "...",
     "tls": {"ca": "...", "cert": "...", "key": "...", "server_name": "..."}}

It reads commands from stdin, one JSON object a line, and starts each at once and in order, without
waiting for those before it. When a command ends, the driver prints one of these lines:

    {"id": 7, "result": ...}
    {"id": 7, "error": {"code": "UNAVAILABLE", "reason": "IN_DOUBT", "in_doubt": true,
                        "message": "..."}}                  The reason is "" if there is none.

A command is {"id": 7, "do": VERB, ...}. Fields marked ? may be missing. The verbs down to `watch`,
except `walk`, also have `timeout_ms`, the call's own deadline.

    add      board, member, score,   AddScore as an increment, for the member's text repeated
             repeat?, request_id?    `repeat` times. Result: the new score.
    top      board, n, replica?      TopN. Result: how many entries came.
    walk     board, n                Iterates over all of TopN, n a page. Result: the members.
    pop      queue, wait_ms          PopDue. Result: the ids of the tasks.
    schedule task, payload,          Schedules a task with that id on the queue "q". Result: null.
             headers?, request_id?
    restore  key, time_ms            RestoreKey, to that Unix time. Result: the size of the key.
    watch    board                   WatchTopN. Prints {"event": "top", "members": [...]} for each
                                     message, and ends only with an error.
    work     queue, concurrency,     Runs the driver's one worker. Result, once it has stopped:
             lease_ms                null.
    stop     timeout_ms              Stops the worker cleanly, with this deadline. No answer.
    proceed                          Lets every handler that waits return, from now on. No answer.

The worker's handler prints {"event": "started", "task": ID, "headers": {...}} first, and {"event":
"ended", "task": ID} last, however it ends. In between it does what the task's payload says:

    ok       Returns.
    fail     Throws an error with the text "boom".
    snooze   Snoozes the task for an hour.
    give_up  Gives up, with the text "hopeless".
    reward   Finishes together with an increment of 1 on the board "rewards", for the task's id,
             and a task for the queue "receipts".
    hold     Waits for `proceed`, and returns. If the library signals the handler first, it prints
             {"event": "signalled", "task": ID} and throws.
    stuck    Waits for `proceed`, whatever the library signals.

At the end of stdin the driver closes its client, prints the answers of the calls that this waited
for, and exits with 0. That is asked only of a driver with no watch or worker; others are killed.
"""

import itertools
import json
import os
import subprocess
import sys
import threading
from collections import namedtuple
from pathlib import Path

from harness import RUNGD, STUBS

PATIENCE = 60  # Seconds; also the deadline of calls that are meant to succeed.

# The Python library's interpreter. RUNG_PYTHON may name another, as from scripts/newest-python.
PYTHON = os.environ.get("RUNG_PYTHON", sys.executable)

# The command that starts each driver.
DRIVERS = {
    "typescript": ["node", Path(__file__).with_name("typescript") / "driver.js"],
    "python": [PYTHON, Path(__file__).parent / "python/thread_driver.py"],
    "asyncio": [PYTHON, Path(__file__).parent / "python/asyncio_driver.py"],
    "cpp": [RUNGD.with_name("cpp_driver")],  # Under the same sanitizer as the server.
}

Failure = namedtuple("Failure", "code reason in_doubt message")


def on_each(drivers, start):
    """Starts a command on each driver before any is awaited, and pairs the two."""
    return [(driver, start(driver)) for driver in drivers]


class Driver:
    """A running driver. Each verb is a method that sends the command and returns its id."""

    def __init__(self, name, options):
        self.name = name
        self.process = subprocess.Popen(
            [*DRIVERS[name], json.dumps(options, default=str)],
            env={**os.environ, "PYTHONPATH": str(STUBS)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.ids = itertools.count(1)
        self.answers, self.events, self.exited = {}, [], False
        self.changed = threading.Condition()
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def add(self, member="mia", score=1, board="b", **fields):
        return self.call("add", board=board, member=member, score=score, **fields)

    def top(self, n=10, board="b", **fields):
        return self.call("top", board=board, n=n, **fields)

    def walk(self, n, board="b"):
        return self.send("walk", board=board, n=n)

    def pop(self, wait_ms, queue="q", **fields):
        return self.call("pop", queue=queue, wait_ms=wait_ms, **fields)

    def schedule(self, task, payload="ok", **fields):
        return self.call("schedule", task=task, payload=payload, **fields)

    def restore(self, key, time_ms, **fields):
        return self.call("restore", key=key, time_ms=time_ms, **fields)

    def watch(self, board="b", **fields):
        return self.call("watch", board=board, **fields)

    def work(self, concurrency=1, lease_ms=600_000, queue="q"):
        return self.send("work", queue=queue, concurrency=concurrency, lease_ms=lease_ms)

    def stop(self, timeout_ms=PATIENCE * 1000):
        self.send("stop", timeout_ms=timeout_ms)

    def proceed(self):
        self.send("proceed")

    def result(self, id):
        """Waits for a command to succeed."""
        answer = self.answer(id)
        assert "error" not in answer
        return answer["result"]

    def failure(self, id):
        """Waits for a command to fail."""
        answer = self.answer(id)
        assert "error" in answer
        return Failure(**answer["error"])

    def answer(self, id):
        return self.wait(lambda: self.answers.get(id), f"the answer to command {id}")

    def tasks(self, event):
        """The tasks that have had this event, in order."""
        return [seen["task"] for seen in self.events if seen["event"] == event]

    def await_tasks(self, event, count):
        self.wait(lambda: len(self.tasks(event)) >= count, f"{count} handlers to have {event}")
        return self.tasks(event)

    def most_handlers_at_once(self):
        steps = ({"started": 1, "ended": -1}.get(seen["event"], 0) for seen in self.events)
        return max(itertools.accumulate(steps))

    def await_top(self, *members):
        shown = {"event": "top", "members": list(members)}
        self.wait(lambda: self.events[-1:] == [shown], f"a watch to show {members}")

    def finish(self):
        """Ends the driver's input, and expects it to exit by itself."""
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.reader.join()
        self.process.stdout.close()
        self.process.stdin.close()

    def call(self, verb, timeout_ms=PATIENCE * 1000, **fields):
        return self.send(verb, timeout_ms=timeout_ms, **fields)

    def send(self, verb, **fields):
        id = next(self.ids)
        print(json.dumps({"id": id, "do": verb, **fields}), file=self.process.stdin, flush=True)
        return id

    def wait(self, condition, what):
        with self.changed:
            self.changed.wait_for(lambda: condition() or self.exited, PATIENCE)
            value = condition()
        assert value, f"{self.name} {'exited' if self.exited else 'timed out'} before {what}"
        return value

    def read(self):
        try:
            for line in map(json.loads, self.process.stdout):
                with self.changed:
                    if "event" in line:
                        self.events.append(line)
                    else:
                        self.answers[line["id"]] = line
                    self.changed.notify_all()
        finally:
            with self.changed:
                self.exited = True
                self.changed.notify_all()
