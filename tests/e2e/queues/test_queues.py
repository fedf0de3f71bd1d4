"""QueueService's unary calls. The rules themselves are tested on a fake clock in tests/core."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf.timestamp_pb2 import Timestamp
from grpc import StatusCode
from harness import refused, wait_until
from queue_helpers import (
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
from rung.v1 import batch_pb2, calendar_pb2, leaderboard_pb2
from rung.v1 import queue_pb2 as pb


def wait_for_task(server):
    return server.queues.PopDue.future(pb.PopDueRequest(queues=["q"], wait=span(30)))


def test_a_waiting_pop_gets_a_task_due_before_the_head_and_never_early(server):
    schedule(server, "hour", delay=span(3600))
    waiting = wait_for_task(server)
    await_waiters(server, 1)
    schedule(server, "soon", payload=b"\x00\xff", delay=span(0.05))
    [delivery] = waiting.result().deliveries
    assert lateness(delivery.task) >= 0
    assert (delivery.task.id, delivery.task.payload) == ("soon", b"\x00\xff")
    assert (delivery.task.attempts, delivery.lease.seconds) == (1, 30)
    assert ack(server, delivery, delivery) == [pb.ACK_OUTCOME_DONE, pb.ACK_OUTCOME_GONE]
    assert not pop(server, wait=span(0.01))


def test_calls_and_tasks_are_prompt_after_an_idle_second(start_server):
    # This looks for threads that nap when idle, which costs tens of milliseconds every time. A busy
    # machine can cost that too, so one prompt round is enough.
    server = start_server("--in-memory")

    def delay_after_idling():
        schedule(server, delay=span(1.1))
        [delivery] = pop(server, wait=span(20))
        ack(server, delivery)
        return lateness(delivery.task)

    def call_after_idling():
        time.sleep(1.1)
        start = time.monotonic()
        schedule(server, delay=span(3600))
        return time.monotonic() - start

    assert any(delay_after_idling() < 0.02 for _ in range(10))
    assert any(call_after_idling() < 0.02 for _ in range(10))


def test_the_oldest_live_waiter_gets_the_task(server):
    waiters = []
    for count in (1, 2, 3):
        waiters.append(wait_for_task(server))
        await_waiters(server, count)
    waiters[0].cancel()
    await_waiters(server, 2)
    schedule(server, "a")
    assert waiters[1].result().deliveries[0].task.id == "a"
    assert not waiters[2].done()


def test_a_task_that_falls_due_as_its_caller_gives_up_comes_back(server):
    for offset in range(-6, 7):
        schedule(server, "a", delay=span(0.02))
        request = pb.PopDueRequest(queues=["q"], wait=span(30), lease=span(0.05))
        server.queues.PopDue.future(request, timeout=0.02 + offset / 2000).exception()
        assert ack(server, *pop(server, wait=span(20))) == [pb.ACK_OUTCOME_DONE]


def test_tasks_and_leases_survive_a_kill(server):
    schedule(server, "leased")
    [held] = pop(server)
    due = schedule(server, "timer", delay=span(0.5)).due_time
    server.restart()
    [delivery] = pop(server, wait=span(20))
    assert (delivery.task.id, delivery.task.due_time) == ("timer", due)
    assert lateness(delivery.task) >= 0
    assert ack(server, held) == [pb.ACK_OUTCOME_DONE]


def test_a_request_id_makes_a_schedule_safe_to_repeat(server):
    first = schedule(server, request_id="r1")
    server.restart()
    assert schedule(server, request_id="r1") == first
    assert counts(server).pending == 1


def test_concurrent_shifts_add_up(server):
    due = schedule(server, "timer", delay=span(600)).due_time
    request = pb.RescheduleRequest(queue="q", id="timer", shift=span(-60))
    with ThreadPoolExecutor() as pool:
        list(pool.map(server.queues.Reschedule, [request, request]))
    assert (get_task(server, "timer").due_time.seconds - due.seconds) == -120


def test_conflict_policies_and_their_outcomes(server):
    def again(policy, seconds):
        request = pb.ScheduleRequest(queue="q", id="a", delay=span(seconds), on_conflict=policy)
        return pb.ScheduleOutcome.Name(server.queues.Schedule(request).outcome).split("_")[-1]

    assert again(pb.ON_CONFLICT_REJECT, 100) == "CREATED"
    with refused(StatusCode.ALREADY_EXISTS, "on_conflict"):
        again(pb.ON_CONFLICT_UNSPECIFIED, 100)
    assert again(pb.ON_CONFLICT_KEEP, 0) == "KEPT"
    assert again(pb.ON_CONFLICT_EARLIER, 200) == "KEPT"
    assert again(pb.ON_CONFLICT_LATER, 200) == "REPLACED"
    assert again(pb.ON_CONFLICT_REPLACE, 0) == "REPLACED"
    pop(server)
    assert again(pb.ON_CONFLICT_REPLACE, 0) == "DEFERRED"
    cancelled = server.queues.Cancel(pb.CancelRequest(queue="q", id="a")).task
    assert cancelled.state == pb.TASK_STATE_LEASED
    assert cancelled.HasField("replacement_due_time")


def test_bad_input_is_refused_and_changes_nothing(server):
    server.boards.AddScore(leaderboard_pb2.AddScoreRequest(board="board", member="mia"))
    schedule(server, "a")
    [held] = pop(server)
    invalid, out_of_range = StatusCode.INVALID_ARGUMENT, StatusCode.OUT_OF_RANGE
    for code, text, fields in [
        (invalid, "queue", {"queue": ""}),
        (invalid, "NUL", {"id": "a\0b"}),
        (invalid, "1 MiB", {"payload": bytes(2**20 + 1)}),
        (invalid, "delay", {"delay": span(-1)}),
        (invalid, "on_conflict", {"on_conflict": 99}),
        (invalid, "repeat", {"repeat": pb.Repeat()}),
        (out_of_range, "9999", {"due_time": Timestamp(seconds=253_402_300_799)}),
        (out_of_range, "milliseconds", {"due_time": Timestamp(seconds=time.time_ns() // 10**6)}),
        (StatusCode.FAILED_PRECONDITION, "not a queue", {"queue": "board"}),
    ]:
        with refused(code, text):
            schedule(server, **fields)
    for text, fields in [("max_tasks", {"max_tasks": -1}), ("lease", {"lease": span(0)})]:
        with refused(invalid, text):
            pop(server, **fields)
    with refused(invalid, "tokens"):
        server.queues.Ack(pb.AckRequest(tokens=[held.token, "junk"]))
    with refused(invalid, "state"):
        server.queues.Purge(pb.PurgeRequest(queue="q"))
    with refused(StatusCode.NOT_FOUND, "other"):
        get_task(server, "other")
    assert (counts(server).pending, counts(server).leased) == (0, 1)


def test_replies_fit_a_default_client(start_server):
    server = start_server("--in-memory")
    for _ in range(100):
        schedule(server, payload=bytes(100 << 10))
    assert 1 < len(pop(server, max_tasks=100)) == counts(server).leased < 100

    longest = "q" * 512
    for id in "abcde":
        schedule(server, id * 512, longest, payload=bytes(2**20))
    batch = batch_pb2.ExecuteRequest()
    for _ in range(5):
        batch.operations.add(pop_due=pb.PopDueRequest(queues=[longest]))
    taken = [d for result in server.batch.Execute(batch).results for d in result.pop_due.deliveries]
    assert len(taken) == counts(server, longest).leased
    assert set(ack(server, *taken, *pop(server, longest, max_tasks=5))) == {pb.ACK_OUTCOME_DONE}


def test_settings_are_kept_as_given(server):
    settings = {
        "lease": span(5),
        "max_attempts": 2,
        "min_backoff": span(0.5),
        "max_backoff": span(7),
        "jitter": 0,
        "rate_limit": 2.5,
        "rate_burst": 3,
        "max_in_flight": 4,
        "dedupe_window": span(60),
        "group_max_in_flight": 6,
        "ordered": True,
        "drop_expired": False,
    }
    for name, value in settings.items():
        configure(server, **{name: value})
    server.restart()
    assert counts(server).settings == pb.QueueSettings(**settings)


def test_waiters_wake_when_a_limit_lets_them(server):
    configure(server, max_in_flight=1, rate_limit=10)
    server.queues.PauseQueue(pb.PauseQueueRequest(queue="q"))
    schedule_many(server, 2)
    waiting = wait_for_task(server)
    await_waiters(server, 1)
    resumed = time.monotonic()
    server.queues.ResumeQueue(pb.ResumeQueueRequest(queue="q"))
    [first] = waiting.result().deliveries
    waiting = wait_for_task(server)
    await_waiters(server, 1)
    ack(server, first)
    assert waiting.result().deliveries[0].task.id == "1"
    assert time.monotonic() - resumed >= 0.1


def test_dead_letters_are_listed_redriven_and_purged(server):
    schedule_many(server, 2500, payload=b"payload")
    while deliveries := pop(server, max_tasks=1000):
        tokens = [delivery.token for delivery in deliveries]
        server.queues.Extend(pb.ExtendRequest(tokens=tokens))
        server.queues.Nack(pb.NackRequest(tokens=tokens, error="no such player", give_up=True))
    dead = list(list_tasks(server, pb.TASK_STATE_DEAD))
    assert [task.id for task in dead] == [str(id) for id in range(2500)]
    assert {(task.last_error, task.payload) for task in dead} == {("no such player", b"")}
    assert server.metric("rung_dead_letters_total") == 2500
    assert server.queues.Redrive(pb.RedriveRequest(queue="q")).count == 2500
    purge = pb.PurgeRequest(queue="q", state=pb.TASK_STATE_PENDING)
    assert server.queues.Purge(purge).count == 2500
    assert not server.queues.ListQueues(pb.ListQueuesRequest()).queues


def test_a_task_recurs(server):
    first = schedule(server, "tick", repeat=pb.Repeat(interval=span(0.05))).due_time
    for _ in range(3):
        [run] = pop(server, wait=span(20))
        assert (run.task.due_time.ToMicroseconds() - first.ToMicroseconds()) % 50_000 == 0
        assert ack(server, run) == [pb.ACK_OUTCOME_DONE]

    calendar = calendar_pb2.Calendar(local_time="04:00", time_zone="Asia/Tokyo")
    daily = schedule(server, "reset", repeat=pb.Repeat(calendar=calendar))
    assert daily.due_time.seconds % 86_400 == 19 * 3600
    server.restart()
    assert get_task(server, "reset").repeat.calendar.time_zone == "Asia/Tokyo"


def test_a_refused_score_leaves_its_task_unfinished(server):
    schedule(server, "reward")
    [delivery] = pop(server)

    def pay(score):
        scores = [leaderboard_pb2.AddScoreRequest(board="gold", member="mia", score=score)]
        server.boards.AddScores(leaderboard_pb2.AddScoresRequest(scores=scores, ack=delivery.token))

    with refused(StatusCode.INVALID_ARGUMENT):
        pay(float("nan"))
    assert get_task(server, "reward").state == pb.TASK_STATE_LEASED
    pay(5)
    with refused(StatusCode.FAILED_PRECONDITION, "finished"):
        pay(5)


def test_depth_and_lateness_are_reported_under_bounded_labels(server):
    schedule_many(server, 3, "a")
    pop(server, "a")
    batch = batch_pb2.ExecuteRequest()
    for number in range(300):
        batch.operations.add(schedule=pb.ScheduleRequest(queue=f'b"\n{number}'))
    server.batch.Execute(batch)

    assert server.metric("rung_queue_tasks", queue="a", state="pending") == 2
    assert server.metric("rung_queue_tasks", queue="a", state="leased") == 1
    assert server.metric("rung_queue_tasks", queue="(other)") == 101
    assert server.metric("rung_queue_tasks", state="pending") == 302
    assert server.metric("rung_task_lateness_seconds_count") == 1
    wait_until(lambda: server.metric("rung_queue_oldest_due_age_seconds", queue="a") > 0, "an age")


def test_the_worst_of_the_unlabelled_queues_shows_its_age_unless_paused(server):
    batch = batch_pb2.ExecuteRequest()
    for number in range(2000):
        batch.operations.add(schedule=pb.ScheduleRequest(queue=f"idle{number}", delay=span(600)))
    server.batch.Execute(batch)
    server.queues.PauseQueue(pb.PauseQueueRequest(queue="paused"))
    schedule(server, queue="paused")
    assert server.metric("rung_queue_oldest_due_age_seconds") == 0
    schedule(server, queue="stuck")
    assert server.metric("rung_queue_oldest_due_age_seconds", queue="(other)") > 0
    assert server.metric("rung_queue_due_tasks", queue="(other)") == 2


def test_a_speed_up_does_not_make_a_task_old(server):
    schedule(server, "timer", delay=span(3600))
    server.queues.Reschedule(pb.RescheduleRequest(queue="q", id="timer", shift=span(-8 * 3600)))
    server.restart()
    assert (counts(server).due, counts(server).oldest_due_age.seconds // 600) == (1, 0)
    pop(server)
    assert server.metric("rung_task_lateness_seconds_sum") < 600


def test_a_purge_spares_tasks_that_are_scheduled_after_it_began(start_server):
    server = start_server("--in-memory")
    schedule_many(server, 30_000)
    purge = server.queues.Purge.future(pb.PurgeRequest(queue="q", state=pb.TASK_STATE_PENDING))
    while counts(server).pending == 30_000:
        pass
    schedule(server, "new")
    assert purge.result().count == 30_000
    assert counts(server).pending == 1


def test_a_page_token_is_refused_by_any_other_listing(server):
    for queue in "ab":
        schedule_many(server, 2, queue)
    tasks = server.queues.ListTasks(pb.ListTasksRequest(queue="a", page_size=1)).next_page_token
    queues = server.queues.ListQueues(pb.ListQueuesRequest(page_size=1)).next_page_token
    for call, request in [
        (server.queues.ListTasks, pb.ListTasksRequest(queue="b", page_token=tasks)),
        (
            server.queues.ListTasks,
            pb.ListTasksRequest(queue="a", state="TASK_STATE_DEAD", page_token=tasks),
        ),
        (server.queues.ListQueues, pb.ListQueuesRequest(page_token=tasks)),
        (server.queues.ListQueues, pb.ListQueuesRequest(prefix="a", page_token=queues)),
    ]:
        with refused(StatusCode.INVALID_ARGUMENT, "page_token"):
            call(request)


def test_each_setting_changes_alone_even_to_zero(server):
    first = {
        **dict.fromkeys(["lease", "min_backoff", "dedupe_window"], span(7)),
        **dict.fromkeys(["max_attempts", "rate_limit", "rate_burst", "max_in_flight"], 7),
        "max_backoff": span(70),
        "jitter": 0.7,
        "group_max_in_flight": 7,
        **dict.fromkeys(["ordered", "drop_expired"], True),
    }
    then = {
        **dict.fromkeys(["min_backoff", "max_backoff", "dedupe_window"], span(0)),
        **dict.fromkeys(["jitter", "rate_limit", "max_in_flight", "group_max_in_flight"], 0),
        **dict.fromkeys(["ordered", "drop_expired"], False),
        **dict.fromkeys(["max_attempts", "rate_burst"], 1),
        "lease": span(1),
    }
    configure(server, **first)
    for name, value in then.items():
        first[name] = value
        assert configure(server, **{name: value}).settings == pb.QueueSettings(**first)


@pytest.mark.release
def test_failures_take_no_memory_past_the_limit(start_server):
    server = start_server("--in-memory", "--max-memory", "32MiB")
    configure(server, "series", max_attempts=1)
    schedule(server, queue="series", payload=bytes(2**20), repeat=pb.Repeat(interval=span(0.001)))
    schedule_many(server, 10_000)
    with refused(StatusCode.RESOURCE_EXHAUSTED):
        while True:
            schedule(server, queue="ballast", payload=bytes(2**20))
    while deliveries := pop(server, max_tasks=1000):
        tokens = [delivery.token for delivery in deliveries]
        server.queues.Nack(pb.NackRequest(tokens=tokens, error="x" * 1024, delay=span(600)))
    for _ in range(20):
        [run] = pop(server, "series", wait=span(10))
        server.queues.Nack(pb.NackRequest(tokens=[run.token]))
    assert server.metric("rung_memory_used_bytes") < 40 * 2**20
