"""Tasks whose call, or server, ends while their lease is being committed."""

import pytest
from harness import wait_until
from queue_helpers import DueStream, pop, schedule, span
from relay import Relay
from rung.v1 import queue_pb2 as pb
from rung.v1.queue_pb2_grpc import QueueServiceStub


@pytest.fixture
def stalled(database, new_cluster):
    """A node with one due task, which commits nothing until its relay is opened."""
    cluster = new_cluster()
    with Relay(database.primary.port) as relay:
        node = cluster.new_node(conninfo=database.conninfo(cluster.schema, relay.port)).start()
        cluster.leader()
        schedule(node, "a")
        relay.open.clear()
        yield node, relay
        node.close()


def await_lease(node):
    wait_until(lambda: node.metric("rung_queue_tasks", state="leased") == 1, "the lease")


def test_a_pop_that_is_cancelled_before_its_reply_spends_no_attempt(stalled):
    node, relay = stalled
    request = pb.PopDueRequest(queues=["q"], lease=span(600))
    call = QueueServiceStub(node.channel).PopDue.future(request)
    await_lease(node)
    call.cancel()
    # This follows the cancellation down the same connection.
    node.channel.unary_unary("/grpc.health.v1.Health/Check")(b"")
    relay.open.set()
    assert [delivery.task.attempts for delivery in pop(node, wait=span(10))] == [1]


def test_a_server_that_stops_first_sends_what_it_has_leased(stalled):
    node, relay = stalled
    stream = DueStream(QueueServiceStub(node.channel))
    await_lease(node)
    node.process.terminate()
    wait_until(lambda: "shutting down" in node.log(), "the shutdown")
    stream.send(max_in_flight=5)  # Refused, which ends the stream.
    relay.open.set()
    assert stream.take(1)[0].task.id == "a"
    assert node.process.wait(10) == 0
