"""Trace context, from the caller that schedules a task to the worker that runs it."""

from queue_helpers import counts, get_task, pop

TRACE, OTHER = (f"00-{digit * 32}-{digit * 16}-01" for digit in "12")


def test_a_trace_reaches_the_worker_and_the_tasks_that_follow(server, connect):
    producer, worker = connect(server, traceparent=TRACE), connect(server)
    calls = (
        producer.schedule("batched", "reward", headers={"tenant": "eu"}),
        producer.schedule("alone", request_id="r"),
        producer.schedule("own", headers={"traceparent": OTHER}),
    )
    for call in calls:
        producer.result(call)
    worker.work()
    worker.await_tasks("ended", 3)
    assert {seen["task"]: seen["headers"] for seen in worker.events if "headers" in seen} == {
        "batched": {"traceparent": TRACE, "tenant": "eu"},
        "alone": {"traceparent": TRACE},
        "own": {"traceparent": OTHER},
    }
    [receipt] = pop(server, "receipts", wait={"seconds": 20})
    assert dict(receipt.task.headers) == {"traceparent": TRACE}


def test_a_request_id_can_be_repeated_from_another_trace(server, connect):
    for trace in TRACE, OTHER:
        client = connect(server, traceparent=trace)
        client.result(client.schedule("t", request_id="r"))
    assert counts(server).pending == 1
    assert get_task(server, "t").headers["traceparent"] == TRACE


def test_a_trace_context_that_is_malformed_is_left_out(server, connect):
    client = connect(server, traceparent=TRACE + "\n")
    for id, fields in ("batched", {}), ("alone", {"request_id": "r"}):
        client.result(client.schedule(id, **fields))
        assert not get_task(server, id).headers
