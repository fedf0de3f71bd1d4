"""Priorities, groups, deadlines, headers, history, search and Complete, through the real server."""

import json

import grpc
import pytest
from harness import refused, wait_until
from queue_helpers import (
    DueStream,
    ack,
    await_waiters,
    configure,
    counts,
    get_task,
    pop,
    schedule,
    schedule_many,
    span,
)

# isort: split
from rung.v1 import batch_pb2, leaderboard_pb2
from rung.v1 import queue_pb2 as pb

Code = grpc.StatusCode
TRACE = f"00-{'a1' * 16}-{'b2' * 8}-01"


def nack(server, delivery, error="", **fields):
    server.queues.Nack(pb.NackRequest(tokens=[delivery.token], error=error, **fields))


def ids(deliveries):
    return [delivery.task.id for delivery in deliveries]


@pytest.mark.release
def test_one_task_passes_a_backlog_by_its_priority_or_its_group(server):
    schedule_many(server, 100_000, priority=5, group="marketing")
    schedule(server, "receipt", priority=1)
    schedule(server, "quiet", priority=5, group="mia")
    for _ in range(2):
        (delivery,) = pop(server)
        assert (delivery.task.id, delivery.task.priority) == ("receipt", 1)
        nack(server, delivery, delay=span(0))
    assert ids(pop(server, max_tasks=3)) == ["receipt", "0", "quiet"]
    assert server.metric("rung_queue_priority_due_tasks", queue="q", priority="5") == 99_999
    assert server.metric("rung_queue_priority_oldest_due_age_seconds", queue="q", priority="5") > 0


def test_a_waiting_worker_gets_a_group_s_next_task_when_the_one_before_ends(server):
    configure(server, ordered=True)
    for id in "123":
        schedule(server, id, group="mia")
    (first,) = pop(server, max_tasks=3, worker="one")
    server.kill()
    server.start()
    stream = DueStream(server.queues, worker="two")
    await_waiters(server, 1)
    assert counts(server).leased == 1
    nack(server, first, "oops", delay=span(0.01))
    for expected in "123":
        (delivery,) = stream.take(1)
        assert (delivery.task.id, delivery.task.worker) == (expected, "two")
        assert [(f.attempt, f.error, f.worker) for f in delivery.task.failures] == (
            [(1, "oops", "one")] if expected == "1" else []
        )
        assert counts(server).leased == 1
        ack(server, delivery)


def test_lifting_a_limit_wakes_a_worker_for_every_group(server):
    configure(server, group_max_in_flight=1)
    tasks = [{"schedule": {"queue": "q", "group": str(n % 900)}} for n in range(1800)]
    server.batch.Execute(batch_pb2.ExecuteRequest(operations=tasks))
    assert len(pop(server, max_tasks=1000, lease=span(600))) == 900
    stream = DueStream(server.queues, max_in_flight=1000)
    await_waiters(server, 1)
    configure(server, group_max_in_flight=0)
    assert len({delivery.task.group for delivery in stream.take(900)}) == 900


def test_a_task_expires_by_itself_and_is_counted(server):
    server.queues.PauseQueue(pb.PauseQueueRequest(queue="q"))
    task = schedule(server, "late", expire_after=span(0.05))
    assert task.expire_time.ToNanoseconds() - task.due_time.ToNanoseconds() == 50_000_000
    wait_until(lambda: server.metric("rung_tasks_expired_total") == 1, "the expiry")
    dead = get_task(server, "late")
    assert (dead.state, dead.last_error, dead.attempts) == (pb.TASK_STATE_DEAD, "expired", 0)


def test_headers_and_the_call_s_trace_reach_the_worker(server):
    traced = [("traceparent", TRACE)]
    headers = {f"näme{n}": "v" * n for n in range(100)}
    server.queues.Schedule(pb.ScheduleRequest(queue="q", headers=headers), metadata=traced)
    batch = batch_pb2.ExecuteRequest(operations=[{"schedule": {"queue": "q"}}])
    server.batch.Execute(batch, metadata=traced)
    first, second = pop(server, max_tasks=2)
    assert dict(first.task.headers) == {**headers, "traceparent": TRACE}
    complete = pb.CompleteRequest(token=second.token, tasks=[{"queue": "q"}])
    server.queues.Complete(complete, metadata=traced)
    assert dict(second.task.headers) == dict(pop(server)[0].task.headers) == dict(traced)


def test_a_request_with_headers_can_be_repeated_after_a_restart(server):
    request = pb.ScheduleRequest(queue="q", request_id="r", headers={c: c for c in "abcdefghij"})
    first = server.queues.Schedule(request)
    server.restart()
    assert all(server.queues.Schedule(request) == first for _ in range(5))


def test_the_largest_tasks_fit_their_replies(server):
    headers = {chr(0x100 + n): "" for n in range(1000)} | {"big": "x" * 6000}
    for _ in range(200):
        schedule(server, headers=headers, group="g" * 512)
    for _ in range(6):
        leased = pop(server, max_tasks=1000, worker="w" * 256, lease=span(600))
        tokens = [delivery.token for delivery in leased]
        server.queues.Nack(pb.NackRequest(tokens=tokens, error="e" * 2000, delay=span(0)))
    page = server.queues.ListTasks(pb.ListTasksRequest(queue="q", page_size=1000))
    assert 0 < len(page.tasks) < 200 and page.next_page_token


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"priority": 9}, "priority is 9"),
        ({"headers": {"a": "x" * 8192}}, "headers"),
        ({"group": "a\0b"}, "NUL"),
        ({"expire_after": span(-1)}, "expire_after"),
    ],
)
def test_a_bad_option_changes_nothing(server, fields, message):
    with refused(Code.INVALID_ARGUMENT, message):
        schedule(server, **fields)
    assert not server.queues.ListQueues(pb.ListQueuesRequest()).queues


def test_a_search_goes_through_the_whole_queue_except_in_a_batch(server):
    schedule_many(server, 5000, payload=b"hay")
    schedule(server, "last", payload=b"a needle")
    search = pb.ListTasksRequest(queue="q", contains="needle")
    assert [task.id for task in server.queues.ListTasks(search).tasks] == ["last"]
    batch = batch_pb2.ExecuteRequest(operations=[{"list_tasks": search}] * 2)
    page = server.batch.Execute(batch).results[0].list_tasks
    assert not page.tasks and page.next_page_token
    assert server.queues.CancelTasks(pb.CancelTasksRequest(queue="q", id_prefix="4")).count == 1111


def test_complete_happens_once_across_a_crash(server):
    schedule(server, "reward")
    request = pb.CompleteRequest(
        token=pop(server)[0].token,
        scores=[{"board": "gold", "member": "mia", "score": 5, "mode": "SCORE_MODE_INCREMENT"}],
        tasks=[{"queue": "mail", "priority": 1}],
        request_id="r",
    )
    first = server.queues.Complete(request)
    server.kill()
    server.start()
    assert server.queues.Complete(request) == first
    request.ClearField("request_id")
    with refused(Code.FAILED_PRECONDITION, "already been finished"):
        server.queues.Complete(request)
    rank = server.boards.Rank(leaderboard_pb2.RankRequest(board="gold", member="mia"))
    assert rank.entry.score == first.scores[0].entry.score == 5
    assert ids(pop(server, "mail", max_tasks=9)) == [first.tasks[0].id]


def test_the_cli_sets_and_shows_every_option(server):
    def run(*arguments):
        return " ".join(server.cli(*arguments).stdout.split())

    shown = run("configure", "q", "--ordered", "--drop-expired", "--group-max-in-flight", "2")
    assert "group max in flight 2 ordered yes drop expired yes" in shown
    assert "ordered" not in run("configure", "q", "--no-ordered")
    options = ["--priority", "1", "--group", "mia", "--expire-after", "1h", "--id", "a"]
    run("schedule", "--header", "k=[v,w]=", "q", "hello", "--header", "b=", *options)
    nack(server, pop(server, worker="w1")[0], "403 \x1b[2J", delay=span(0))
    shown = run("task", "q", "a")
    for text in ["priority 1 group mia created", "expires", "attempt 1, by w1: 403 \\x1b[2J"]:
        assert text in shown
    assert "header b= header k=[v,w]= payload hello" in shown
    assert "due by priority 1: 1, oldest" in run("queues", "q")

    score = ["--score", "gold", "mia", "-5"]
    run(
        "complete",
        *score,
        pop(server)[0].token,
        *score,
        "--mode",
        "increment",
        "--schedule",
        "q",
        "{}",
    )
    assert json.loads(run("--json", "rank", "gold", "mia"))["entry"]["score"] == -10
    assert pop(server)[0].task.payload == b"{}"


def test_the_cli_filters_and_never_takes_an_empty_filter_for_none(server):
    for id, group in [("a", "mia"), ("b", "mia"), ("c", "zoe")]:
        schedule(server, id, group=group)
    for delivery in pop(server, max_tasks=3):
        nack(server, delivery, f"no {delivery.task.id}", give_up=True)
    listed = server.cli("tasks", "q", "--state", "dead", "--contains", "no c").stdout
    assert [line.split()[0] for line in listed.splitlines()] == ["ID", "c"]
    assert server.cli("purge", "q", "--state", "dead", "--group", "", check=False).returncode != 0
    assert server.cli("schedule", "q", "x", "--group", "", check=False).returncode != 0
    assert server.cli("cancel", "q", "a", "--group", "mia", check=False).returncode != 0
    assert "Redrove 1 task" in server.cli("redrive", "q", "--id-prefix", "a").stdout
    assert "Cancelled 2 tasks" in server.cli("cancel", "q", "--group", "mia").stdout
    assert "Purged 1 task" in server.cli("purge", "q", "--state", "dead", "--group", "zoe").stdout


def test_a_command_gets_the_headers_and_can_complete_its_task(server):
    headers = {"traceparent": TRACE, "PATH": 'a"\0\n'}
    schedule(server, headers=headers, group="mia")
    script = """printf '%s\\n' "$RUNG_TASK_GROUP" "$TRACEPARENT" "$RUNG_TASK_HEADERS"
                "$@" "$RUNG_TASK_TOKEN" --schedule next payload"""
    command = ["sh", "-c", script, "sh", *server.cli_command("complete")]
    lines = server.cli("work", "q", "--count", "1", "--", *command).stdout.splitlines()
    assert (lines[0], lines[1], json.loads(lines[2])) == ("mia", TRACE, headers)
    assert counts(server).leased == 0
    assert [dict(d.task.headers) for d in pop(server, "next")] == [{"traceparent": TRACE}]


def test_the_cli_passes_on_its_own_trace_unless_it_is_given_one(server, monkeypatch):
    monkeypatch.setenv("TRACEPARENT", TRACE)
    server.cli("schedule", "q", "x")
    server.cli("schedule", "q", "x", "--header", "traceparent=mine")
    assert [d.task.headers["traceparent"] for d in pop(server, max_tasks=2)] == [TRACE, "mine"]
