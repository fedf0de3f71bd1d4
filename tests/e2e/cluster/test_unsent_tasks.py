"""Tasks whose worker leaves while their lease is being committed."""

from harness import wait_until
from queue_helpers import pop, schedule, span
from relay import Relay
from rung.v1 import queue_pb2 as pb
from rung.v1.queue_pb2_grpc import QueueServiceStub


def test_a_pop_that_is_cancelled_before_its_reply_spends_no_attempt(database, new_cluster):
    cluster = new_cluster()
    with Relay(database.primary.port) as relay:
        node = cluster.new_node(conninfo=database.conninfo(cluster.schema, relay.port)).start()
        cluster.leader()
        schedule(node, "a")
        relay.open.clear()
        request = pb.PopDueRequest(queues=["q"], lease=span(600))
        call = QueueServiceStub(node.channel).PopDue.future(request)
        wait_until(lambda: node.metric("rung_queue_tasks", state="leased") == 1, "the lease")
        call.cancel()
        # This follows the cancellation down the same connection.
        node.channel.unary_unary("/grpc.health.v1.Health/Check")(b"")
        relay.open.set()
        assert [delivery.task.attempts for delivery in pop(node, wait=span(10))] == [1]
        node.stop()
