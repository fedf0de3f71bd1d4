"""A worker: receives tasks as they fall due, runs each, and reports how it went.

    PYTHONPATH=build/python python3 examples/worker.py reminders

Replace `run` with your own work. A task can be delivered more than once, so that work should be
safe to repeat. On SIGINT or SIGTERM the worker finishes its task, and gives back any that it has
not started.
"""

import argparse
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from queue import SimpleQueue
from types import FrameType

import grpc
from rung.v1.queue_pb2 import (
    Delivery,
    ExtendRequest,
    GetQueueRequest,
    NackRequest,
    StreamDueRequest,
    Task,
)
from rung.v1.queue_pb2_grpc import QueueServiceStub


def run(task: Task) -> None:
    print(f"{task.queue}: {task.payload.decode()!r}", flush=True)


def attempt(delivery: Delivery) -> StreamDueRequest:
    """Runs one task, and returns the ack or nack for it."""
    try:
        run(delivery.task)
    except Exception as error:
        return StreamDueRequest(nacks=[NackRequest(tokens=[delivery.token], error=repr(error))])
    return StreamDueRequest(acks=[delivery.token])


class Worker:
    def __init__(self, stub: QueueServiceStub, queues: list[str]) -> None:
        self.stub = stub
        self.queues = queues
        self.runner = ThreadPoolExecutor(max_workers=1)
        self.outbox: SimpleQueue[StreamDueRequest | None] = SimpleQueue()  # None half-closes.
        self.unanswered: dict[str, StreamDueRequest] = {}  # Reports, by token.
        self.stopping = False

    def stop(self, number: int, _frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
        self.stopping = True
        self.outbox.put(StreamDueRequest(stop=True))

    def serve(self) -> None:
        """Works on one stream, until it has been stopped or it breaks."""
        outbox: SimpleQueue[StreamDueRequest | None] = SimpleQueue()
        # This worker runs one task at a time, so it leaves the others to whoever is free.
        outbox.put(StreamDueRequest(queues=self.queues, max_in_flight=1))
        self.outbox = outbox
        outbox.put(StreamDueRequest(stop=self.stopping))
        for report in self.unanswered.values():  # The last stream may have lost these.
            outbox.put(report)
        try:
            for response in self.stub.StreamDue(iter(outbox.get, None)):
                for answer in response.outcomes:
                    self.unanswered.pop(answer.token, None)
                for delivery in response.deliveries:
                    self.unanswered[delivery.token] = report = self.handle(delivery)
                    outbox.put(report)
                if response.stopped:
                    outbox.put(None)  # The server answers what it has been sent, and hangs up.
        finally:
            outbox.put(None)

    def await_server(self) -> None:
        """gRPC reconnects only while a call waits for it, or else in steps of 5 s."""
        time.sleep(0.25)
        with suppress(grpc.RpcError):
            request = GetQueueRequest(queue=self.queues[0])
            self.stub.GetQueue(request, timeout=1, wait_for_ready=True)

    def handle(self, delivery: Delivery) -> StreamDueRequest:
        tokens = [delivery.token]
        if self.stopping:
            return StreamDueRequest(nacks=[NackRequest(tokens=tokens, release=True)])
        running = self.runner.submit(attempt, delivery)
        # Keep the lease alive, or a long task would be delivered again meanwhile.
        while wait([running], delivery.lease.ToMicroseconds() / 3e6).not_done:
            try:
                self.stub.Extend(ExtendRequest(tokens=tokens), timeout=5, wait_for_ready=True)
            except grpc.RpcError as error:
                print(f"could not extend a lease: {error.details()}", file=sys.stderr)
        return running.result()


def main() -> None:
    parser = argparse.ArgumentParser(description="Print tasks as they fall due.")
    parser.add_argument("queues", nargs="+")
    parser.add_argument("--server", default="127.0.0.1:7400")
    args = parser.parse_args()

    # Without pings, a server that vanished would look like a quiet queue.
    pings = [("grpc.keepalive_time_ms", 10_000), ("grpc.http2.max_pings_without_data", 0)]
    direct = [("grpc.enable_http_proxy", 0)]  # Or gRPC sends even loopback to http_proxy.
    backoff = [("grpc.max_reconnect_backoff_ms", 2000)]  # The default is two minutes.
    channel = grpc.insecure_channel(args.server, pings + direct + backoff)
    worker = Worker(QueueServiceStub(channel), args.queues)
    signal.signal(signal.SIGINT, worker.stop)
    signal.signal(signal.SIGTERM, worker.stop)
    while not worker.stopping or worker.unanswered:
        try:
            worker.serve()
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                sys.exit(error.details())
            print(f"reconnecting: {error.details()}", file=sys.stderr)
            worker.await_server()


if __name__ == "__main__":
    main()
