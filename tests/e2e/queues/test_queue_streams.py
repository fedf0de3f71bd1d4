"""StreamDue."""

import os
import subprocess
import sys
import time

import grpc
import pytest
from grpc import StatusCode
from harness import ROOT, STUBS, refused, wait_until
from queue_helpers import (
    DueStream,
    ack,
    await_waiters,
    configure,
    counts,
    get_task,
    lateness,
    list_tasks,
    pop,
    schedule,
    schedule_many,
    span,
)
from rung.v1 import key_pb2, queue_pb2_grpc
from rung.v1 import queue_pb2 as pb


def ids(deliveries):
    return [delivery.task.id for delivery in deliveries]


def test_a_slow_worker_holds_only_its_credit(server):
    schedule_many(server, 10)
    slow = DueStream(server.queues, max_in_flight=2)
    assert ids(slow.take(2)) == ["0", "1"]
    assert ids(DueStream(server.queues).take(8)) == [str(id) for id in range(2, 10)]


def test_credit_returns_however_a_lease_ends(server):
    schedule_many(server, 6)
    stream = DueStream(server.queues, max_in_flight=1)
    delete = key_pb2.KeyServiceDeleteRequest(keys=["q"])
    endings = [
        lambda held: stream.send(acks=[held.token]),
        lambda held: ack(server, held),
        lambda held: stream.send(nacks=[pb.NackRequest(tokens=[held.token], delay=span(600))]),
        lambda held: server.queues.Cancel(pb.CancelRequest(queue="q", id=held.task.id)),
        lambda _: (server.keys.Delete(delete), schedule(server, "5")),
        lambda held: stream.send(extensions=[{"tokens": [held.token], "lease": span(0.001)}]),
    ]
    for id, end in enumerate(endings):
        [held] = stream.take(1)
        assert (held.task.id, counts(server).leased) == (str(id), 1)
        end(held)
    assert stream.take(1)[0].task.attempts == 2


def test_credit_counts_bytes(server):
    schedule_many(server, 5, payload=bytes(600))
    stream = DueStream(server.queues, max_in_flight_bytes=1000)
    first, _ = stream.take(2)
    assert counts(server).leased == 2
    ack(server, first)
    assert ids(stream.take(1)) == ["2"]


def test_each_token_gets_its_outcome_in_order(server):
    schedule_many(server, 2)
    stream = DueStream(server.queues)
    a, b = (delivery.token for delivery in stream.take(2))
    stream.send(acks=[a] * 1500)
    stream.send(nacks=[{"tokens": [b], "error": "oops"}], extensions=[{"tokens": [b]}])
    assert [(answer.token, answer.outcome) for answer in stream.take(1502, "outcomes")] == [
        (a, pb.ACK_OUTCOME_DONE),
        *[(a, pb.ACK_OUTCOME_GONE)] * 1499,
        (b, pb.ACK_OUTCOME_DONE),
        (b, pb.ACK_OUTCOME_LEASE_LOST),
    ]
    assert get_task(server, "1").last_error == "oops"


def test_idle_workers_share_a_burst(server):
    streams = [DueStream(server.queues, max_in_flight=100) for _ in range(3)]
    await_waiters(server, 3)
    schedule_many(server, 30)
    assert [len(next(stream.call).deliveries) for stream in streams] == [10, 10, 10]


def test_a_backlog_does_not_starve_a_workers_other_queue(start_server):
    server = start_server("--in-memory")
    schedule_many(server, 100_000, "busy")
    stream = DueStream(server.queues, ["busy", "quiet"], max_in_flight=1)
    [held] = stream.take(1)
    schedule(server, queue="quiet")
    served = []
    for _ in range(2):
        stream.send(acks=[held.token])
        [held] = stream.take(1)
        served.append(held.task.queue)
    assert "quiet" in served


def test_a_client_that_half_closes_keeps_receiving(server):
    stream = DueStream(server.queues, max_in_flight=1)
    stream.half_close()
    for id in "ab":
        schedule(server, id, delay=span(0.02))
        [delivery] = stream.take(1)
        assert delivery.task.id == id
        assert lateness(delivery.task) >= 0
        ack(server, delivery)


def test_the_tasks_of_a_broken_stream_wait_out_their_leases(server):
    schedule(server, "a")
    stream = DueStream(server.queues)
    [held] = stream.take(1)
    await_waiters(server, 1)
    stream.call.cancel()
    await_waiters(server, 0)
    assert not pop(server)
    assert ack(server, held) == [pb.ACK_OUTCOME_DONE]


def test_tasks_that_were_never_sent_return_with_no_attempt_spent(server):
    # This client reads nothing, and its window is too small for the outcomes that it asks for. So a
    # delivery is stuck behind them in the server.
    options = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with grpc.insecure_channel(server.address, options) as channel:
        schedule(server, "x" * 500, "other")
        [other] = pop(server, "other")
        stream = DueStream(queue_pb2_grpc.QueueServiceStub(channel), acks=[other.token] * 5000)
        wait_until(lambda: counts(server, "other").leased == 0, "the acks")
        await_waiters(server, 1)
        schedule(server, "a")
        assert [task.id for task in list_tasks(server, pb.TASK_STATE_LEASED)] == ["a"]
        stream.call.cancel()
    [delivery] = pop(server, wait=span(20))
    assert delivery.task.attempts == 1


def test_a_frozen_worker_does_not_use_up_a_tasks_attempts(server):
    schedule(server, "a")
    frozen = DueStream(server.queues, lease=span(0.01))
    # Its rests are 0, 30, 150 and 630 ms, and then 2.5 s.
    assert [delivery.task.attempts for delivery in frozen.take(5)] == [1, 2, 3, 4, 5]
    assert not pop(server, "other", wait=span(0.2))
    assert get_task(server, "a").state == pb.TASK_STATE_PENDING
    assert get_task(server, "a").attempts == 5
    frozen.send()
    assert frozen.take(1)[0].task.attempts == 6


def test_a_quiet_stream_carries_heartbeats(server):
    stream = DueStream(server.queues, heartbeat_interval=span(0.1))
    beats = [next(stream.call).heartbeat.ToNanoseconds() for _ in range(3)]
    assert 0 < beats[0] < beats[-1] <= time.time_ns()


def test_each_stream_keeps_its_own_heartbeat_as_others_come_and_go(server):
    slow = DueStream(server.queues, heartbeat_interval=span(3600))
    await_waiters(server, 1)
    gone, staying = (DueStream(server.queues, heartbeat_interval=span(0.1)) for _ in range(2))
    assert next(gone.call).HasField("heartbeat")
    gone.call.cancel()
    beats = [next(staying.call).heartbeat.ToMilliseconds() for _ in range(4)]
    assert beats[-1] - beats[0] >= 300
    schedule(server, "a")
    assert ids(next(slow.call).deliveries) == ["a"]


def test_a_quiet_stream_stays_open_under_pings(server):
    # With gRPC's defaults, the server would hang up at the fourth ping. RUNG_QUIET_SECONDS=600
    # makes this ten minutes.
    seconds = float(os.environ.get("RUNG_QUIET_SECONDS", "22"))
    pings = [("grpc.keepalive_time_ms", 5_000), ("grpc.http2.max_pings_without_data", 0)]
    with grpc.insecure_channel(server.address, pings) as channel:
        stub = queue_pb2_grpc.QueueServiceStub(channel)
        stream = DueStream(stub, timeout=seconds + 60, heartbeat_interval=span(seconds))
        assert next(stream.call).HasField("heartbeat")
        schedule(server, "a")
        assert ids(stream.take(1)) == ["a"]


@pytest.mark.parametrize(
    ("text", "opening", "then"),
    [
        ("queues", {"queues": []}, {}),
        ("max_in_flight", {"max_in_flight": -1}, {}),
        ("heartbeat_interval", {"heartbeat_interval": span(0)}, {}),
        ("lease", {"lease": span(10**6)}, {}),
        ("first message", {}, {"queues": ["other"]}),
        ("max_in_flight", {}, {"max_in_flight": -1}),
        ("acks", {}, {"acks": ["junk"]}),
    ],
)
def test_a_malformed_message_ends_the_stream(server, text, opening, then):
    stream = DueStream(server.queues, **opening)
    stream.send(**then)
    with refused(StatusCode.INVALID_ARGUMENT, text):
        stream.take(1)


def test_sigterm_ends_streams_and_waits_and_loses_nothing(server):
    schedule(server, "held")
    schedule(server, "later", delay=span(600))
    stream = DueStream(server.queues)
    [held] = stream.take(1)
    waiting = server.queues.PopDue.future(pb.PopDueRequest(queues=["q"], wait=span(600)))
    health = server.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
    next(health)
    await_waiters(server, 2)

    server.stop()
    assert stream.call.code() == waiting.code() == StatusCode.UNAVAILABLE
    server.start()
    assert counts(server).pending == 1
    assert ack(server, held) == [pb.ACK_OUTCOME_DONE]


def test_the_example_worker_acks_nacks_and_reconnects(server):
    command = [sys.executable, ROOT / "examples/worker.py", "--server", server.address, "q"]
    environment = {**os.environ, "PYTHONPATH": str(STUBS)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as worker:
        try:
            schedule(server, "good", payload=b"hello", delay=span(0.05))
            assert worker.stdout.readline() == "q: 'hello'\n"
            wait_until(lambda: counts(server).leased == 0, "the ack")
            server.restart()
            schedule(server, "bad", payload=b"\xff")
            wait_until(lambda: "UnicodeDecodeError" in get_task(server, "bad").last_error, "a nack")
        finally:
            worker.kill()


def test_the_example_worker_keeps_the_lease_of_a_long_task(server):
    configure(server, lease=span(0.9))
    schedule(server, "long")
    slow = "import time, worker; worker.run = lambda _: time.sleep(600); worker.main()"
    command = [sys.executable, "-B", "-c", slow, "--server", server.address, "q"]
    environment = {**os.environ, "PYTHONPATH": f"{STUBS}:{ROOT / 'examples'}"}
    with subprocess.Popen(command, env=environment) as worker:
        try:
            wait_until(lambda: counts(server).leased == 1, "the delivery")
            assert not pop(server, wait=span(1.2))
            assert get_task(server, "long").attempts == 1
        finally:
            worker.kill()
