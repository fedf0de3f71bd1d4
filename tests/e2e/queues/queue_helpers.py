"""Shorthand for the queue tests."""

import time
from queue import SimpleQueue

from google.protobuf.duration_pb2 import Duration
from harness import wait_until

# isort: split
from rung.v1 import batch_pb2
from rung.v1 import queue_pb2 as pb


def span(seconds):
    duration = Duration()
    duration.FromNanoseconds(round(seconds * 1e9))
    return duration


def lateness(task):
    return (time.time_ns() - task.due_time.ToNanoseconds()) / 1e9


def schedule(server, id="", queue="q", **fields):
    return server.queues.Schedule(pb.ScheduleRequest(queue=queue, id=id, **fields)).task


def schedule_many(server, count, queue="q", **fields):
    """Adds tasks with the ids "0", "1" and so on, in as few batches as possible."""
    for start in range(0, count, 10_000):
        batch = batch_pb2.ExecuteRequest()
        for id in range(start, min(start + 10_000, count)):
            batch.operations.add(schedule=pb.ScheduleRequest(queue=queue, id=str(id), **fields))
        assert all(result.HasField("schedule") for result in server.batch.Execute(batch).results)


def pop(server, queue="q", **fields):
    return server.queues.PopDue(pb.PopDueRequest(queues=[queue], **fields), timeout=30).deliveries


def ack(server, *deliveries):
    return list(server.queues.Ack(pb.AckRequest(tokens=[d.token for d in deliveries])).outcomes)


def get_task(server, id, queue="q"):
    return server.queues.GetTask(pb.GetTaskRequest(queue=queue, id=id)).task


def counts(server, queue="q"):
    return server.queues.GetQueue(pb.GetQueueRequest(queue=queue)).queue


def configure(server, queue="q", **settings):
    request = pb.UpdateQueueRequest(queue=queue, settings=pb.QueueSettings(**settings))
    return server.queues.UpdateQueue(request).queue


def list_tasks(server, state, queue="q"):
    request = pb.ListTasksRequest(queue=queue, state=state, page_size=1000)
    while True:
        page = server.queues.ListTasks(request)
        yield from page.tasks
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def await_waiters(server, count):
    wait_until(lambda: server.metric("rung_waiters") == count, f"{count} waiters")


class DueStream:
    """The client's end of a StreamDue call."""

    def __init__(self, stub, queues=("q",), timeout=60, **opening):
        self.outbox = SimpleQueue()
        self.send(queues=queues, **opening)
        self.call = stub.StreamDue(iter(self.outbox.get, None), timeout=timeout)
        self.call.add_done_callback(lambda _: self.half_close())
        self.received = {"deliveries": [], "outcomes": []}

    def send(self, **fields):
        self.outbox.put(pb.StreamDueRequest(**fields))

    def half_close(self):
        self.outbox.put(None)

    def take(self, count, field="deliveries"):
        """Waits for the next `count` deliveries or outcomes."""
        while len(self.received[field]) < count:
            message = next(self.call)
            for name, items in self.received.items():
                items.extend(getattr(message, name))
        taken, self.received[field] = self.received[field][:count], self.received[field][count:]
        return taken
