"""The driver of rung.Client, with a thread for each command. driver.py has the protocol."""

import json
import sys
import threading
from datetime import UTC, datetime

import rung

printing = threading.Lock()


def say(**line):
    with printing:
        print(json.dumps(line), flush=True)


def say_error(id, error):
    say(
        id=id, error={name: getattr(error, name) for name in "code reason in_doubt message".split()}
    )


def client_options():
    options = json.loads(sys.argv[-1])
    tls = rung.Tls(**options["tls"]) if "tls" in options else False
    if traceparent := options.get("traceparent"):
        options["traceparent"] = lambda: traceparent
    return {"address": options.pop("addresses"), **options, "tls": tls}


def seconds(command):
    """Renames the fields that are in milliseconds."""
    return {
        name.removesuffix("_ms"): value / 1000 if name.endswith("_ms") else value
        for name, value in command.items()
    }


def reward(job):
    return [{"board": "rewards", "member": job.id, "score": 1, "mode": "increment"}]


class Verbs:
    def __init__(self, client):
        self.client = client
        self.proceeding = threading.Event()

    def add(self, member, repeat=1, **fields):
        return self.client.add_score(member=member * repeat, mode="increment", **fields).entry.score

    def top(self, **fields):
        return len(self.client.top_n(**fields).entries)

    def walk(self, **fields):
        return [entry.member for entry in self.client.iter_top_n(**fields)]

    def pop(self, queue, **fields):
        return [found.task.id for found in self.client.pop_due(queues=queue, **fields).deliveries]

    def schedule(self, task, **fields):
        self.client.schedule(queue="q", id=task, **fields)

    def restore(self, time, **fields):
        last = self.client.restore_key(time=datetime.fromtimestamp(time, UTC), **fields)
        return last.restored.size

    def watch(self, **fields):
        for top in self.client.watch_top_n(**fields):
            say(event="top", members=[entry.member for entry in top.entries])

    def work(self, queue, **options):
        self.worker = self.client.work(queue, self.handle, **options)
        self.worker.wait()

    def stop(self, timeout):
        self.worker.stop(timeout)

    def proceed(self):
        self.proceeding.set()

    def handle(self, job):
        say(event="started", task=job.id, headers=job.task.headers)
        try:
            match job.payload:
                case b"fail":
                    raise ValueError("boom")
                case b"snooze":
                    job.snooze(3600)
                case b"give_up":
                    job.give_up("hopeless")
                case b"reward":
                    job.complete(scores=reward(job), tasks=[{"queue": "receipts"}])
                case b"hold":
                    while not self.proceeding.is_set():
                        if job.cancelled.wait(0.01):
                            say(event="signalled", task=job.id)
                            raise InterruptedError
                case b"stuck":
                    self.proceeding.wait()
        finally:
            say(event="ended", task=job.id)

    def run(self, id, do, **fields):
        try:
            say(id=id, result=getattr(self, do)(**fields))
        except rung.RungError as error:
            say_error(id, error)


def main():
    with rung.Client(**client_options()) as client:
        verbs = Verbs(client)
        for line in sys.stdin:
            threading.Thread(target=verbs.run, kwargs=seconds(json.loads(line))).start()


if __name__ == "__main__":
    main()
