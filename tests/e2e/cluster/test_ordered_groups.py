"""A group's order, Complete and a call's trace, through a follower and across a failover."""

from nodes import eventually
from queue_helpers import ack, configure, counts, get_task, pop, schedule, span
from rung.v1 import queue_pb2 as pb

TRACE = f"00-{'a1' * 16}-{'b2' * 8}-01"


def test_a_group_keeps_its_order_and_a_completion_happens_once(cluster):
    old, node = cluster.leader(), cluster.followers()[0]
    configure(node, ordered=True, lease=span(3600))
    for id in "123":
        task = pb.ScheduleRequest(queue="q", id=id, group="mia")
        node.queues.Schedule(task, metadata=[("traceparent", TRACE)])
    [first] = pop(node, max_tasks=3)
    complete = pb.CompleteRequest(token=first.token, tasks=[{"queue": "mail"}], request_id="r")
    completed = node.queues.Complete(complete)
    [second] = pop(node, max_tasks=3, worker="w1")
    node.queues.Nack(pb.NackRequest(tokens=[second.token], delay=span(3600)))
    for id in "ab":
        schedule(node, id, group="zoe")
    [running] = pop(node, max_tasks=3)
    old.kill()
    cluster.leader()

    assert eventually(lambda: node.queues.Complete(complete)) == completed
    assert counts(node, "mail").pending == 1
    assert not pop(node), "a task that waits for its retry holds its group, as does a lease"
    node.queues.Reschedule(pb.RescheduleRequest(queue="q", id="2", delay=span(0)))
    [again] = pop(node, max_tasks=3)
    assert (again.task.id, again.task.failures[0].worker) == ("2", "w1")
    assert ack(node, running) == [pb.ACK_OUTCOME_DONE]
    assert [delivery.task.id for delivery in pop(node, max_tasks=3)] == ["b"]
    assert get_task(node, "3").headers["traceparent"] == TRACE
