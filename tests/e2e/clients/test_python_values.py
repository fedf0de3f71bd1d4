"""What the Python library takes and returns."""

import asyncio
import pickle
from datetime import UTC, datetime, timedelta, timezone
from importlib import import_module

import pytest
import rung
from harness import STUBS, free_port


@pytest.fixture
def client(server):
    with rung.Client(server.address, timeout=60) as connected:
        yield connected


@pytest.mark.parametrize("kind", [rung.Client, rung.aio.Client])
def test_every_rpc_is_a_method(kind):
    client = kind()
    owners = {
        "Batch": client.batch,
        "Key": client.keys,
        "Set": client.sets,
        "SortedSet": client.sorted_sets,
    }
    for path in STUBS.glob("rung/v1/*_pb2.py"):
        for service in import_module(f"rung.v1.{path.stem}").DESCRIPTOR.services_by_name.values():
            owner = owners.get(service.name.removesuffix("Service"), client)
            names = {name.replace("_", "") for name in dir(owner)}
            missing = {rpc.name for rpc in service.methods if rpc.name.lower() not in names}
            assert missing <= {"Pipeline", "StreamDue"}
            paged = [
                rpc for rpc in service.methods if "page_token" in rpc.input_type.fields_by_name
            ]
            assert all(f"iter{rpc.name.lower()}" in names for rpc in paged)
    assert "Submits a score" in client.add_score.__doc__


def test_settings_come_back_as_they_were_given_and_can_be_given_again(client):
    calendar = {"period": "weekly", "weekday": "friday", "time_zone": "Asia/Tokyo"}
    seasons = {"calendar": calendar, "grace": 1.5}
    settings = {"name": "b", "tiebreakers": ["ascending"], "min_score": 0, "seasons": seasons}
    board = client.create_board(board=settings).board
    assert (board.mode, board.tiebreakers) == ("best", ["ascending"])
    assert (board.min_score, board.max_score) == (0, None)
    assert board.seasons.grace == timedelta(seconds=1.5)
    assert board.seasons.calendar.weekday == "friday"
    assert not client.create_board(board=board).created

    changed = client.update_board(board={"name": "b"}, update_mask=["min_score"]).board
    assert changed.min_score is None


def test_an_empty_message_is_not_a_missing_one(client):
    assert client.create_board(board={"name": "with", "seasons": {}}).season.id == "1"
    assert client.create_board(board={"name": "without"}).season is None


def test_integers_and_bytes_are_exact(client):
    client.create_board(board={"name": "b", "tiebreakers": ["descending"]})
    entry = client.add_score(board="b", member="mia", tiebreakers=[2**63 - 1], metadata="é").entry
    assert (entry.tiebreakers, entry.metadata) == ([2**63 - 1], "é".encode())
    assert client.add_score(board="b", member="mia", tiebreakers=[0], mode="set").entry.metadata
    cleared = client.add_score(board="b", member="mia", tiebreakers=[0], metadata=b"", mode="set")
    assert cleared.entry.metadata == b""


def test_times_keep_their_microseconds_in_any_zone(client):
    due = (datetime.now(timezone(timedelta(hours=9))) + timedelta(1)).replace(microsecond=999_999)
    task = client.schedule(queue="q", id="t", due_time=due).task
    assert (task.due_time, task.due_time.tzinfo) == (due, UTC)
    moved = client.reschedule(queue="q", id="t", shift=-1.25).task
    assert moved.due_time == due - timedelta(seconds=1.25)


def test_a_lone_string_is_one_item_and_a_generator_serves_every_page(client):
    assert client.sets.add(key="s", members="mia").added == 1
    client.sets.add(key="t", members=(str(n) for n in range(5)))
    found = client.sets.iter_union(keys=(key for key in "st"), page_size=2)
    assert sorted(found) == [b"0", b"1", b"2", b"3", b"4", b"mia"]


def test_calls_that_go_by_themselves(client):
    client.schedule(queue="q")
    assert client.get_status().tasks.pending == 1
    assert client.purge(queue="q", state="pending").count == 1
    assert client.sorted_sets.pop(keys="z", wait=0.01).members == []
    [result] = client.batch.execute(operations=[{"key_count": {}}]).results
    assert (result.key_count.count, result.error) == (client.keys.count().count, None)


def test_a_deleted_league_is_found_in_the_audit_trail_and_restored(client):
    league = {"tiers": [{"name": "bronze", "promote": 1}, {"name": "gold"}], "cohort_size": 2}
    client.create_board(board={"name": "b", "seasons": {}, "league": league})
    client.add_scores(scores=[{"board": "b", "member": m, "score": len(m)} for m in ("jo", "mia")])
    client.delete_board(board="b")
    entry = next(client.iter_list_audit_entries(page_size=1))
    assert client.restore_key(key=entry.key, time=entry.undo_time).restored.size == 2
    assert [e.zone for e in client.get_cohort(board="b", member="jo").entries] == [
        "promote",
        "stay",
    ]
    assert [item.board for item in client.iter_get_member(member="jo")] == ["b"]


def test_a_backup_streams_and_restores(client, start_server, tmp_path):
    client.sets.add(key="s", members=[bytes([n]) * 60_000 for n in range(30)])
    (tmp_path / "backup").write_bytes(b"".join(chunk.data for chunk in client.backup()))
    with rung.Client(start_server("--restore", tmp_path / "backup").address) as restored:
        assert restored.sets.card(key="s").count == 30


def test_a_restore_and_a_checkpoint_run_without_being_iterated(client, server):
    client.add_score(board="b", member="mia", score=1)
    client.delete_board(board="b")
    [entry] = client.iter_list_audit_entries()
    assert client.restore_key(key=entry.key, time=entry.undo_time).restored.size == 1

    async def drop_history():
        async with rung.aio.Client(server.address, timeout=60) as other:
            return await other.checkpoint(drop_history=True)

    assert asyncio.run(drop_history()).finished
    with pytest.raises(rung.RungError) as refusal:
        client.restore_key(key="b", time=entry.undo_time, destination="copy")
    assert (refusal.value.code, refusal.value.in_doubt) == ("OUT_OF_RANGE", False)


@pytest.mark.parametrize(
    ("method", "fields", "text"),
    [
        ("add_score", {"scor": 1}, "scor"),
        ("add_score", {"mode": "incremnt"}, "best, set, increment"),
        ("add_score", {"score": "1"}, "str"),
        ("add_score", {"tiebreakers": [2**63]}, "range"),
        ("add_score", {"member": "half \ud83c"}, "surrogate|[Uu]nicode|UTF"),
        ("add_score", {"member": b"zo\xeb"}, "(?i)utf"),
        ("add_score", {"timeout": float("nan")}, "timeout"),
        ("add_scores", {"scores": [{"bord": "b"}]}, "bord"),
        ("create_board", {"board": "b"}, "expected a dict"),
        ("schedule", {"due_time": datetime(2030, 1, 1)}, "time zone"),
        ("schedule", {"due_time": datetime.now(UTC), "delay": 0}, "only one of due_time and delay"),
    ],
)
def test_a_mistake_raises_before_anything_is_sent(method, fields, text):
    with pytest.raises((TypeError, ValueError), match=text):
        getattr(rung.Client(f"127.0.0.1:{free_port()}"), method)(**fields)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"address": "localhost"}, "HOST:PORT"),
        ({"address": "http://localhost:7400"}, "HOST:PORT"),
        ({"address": []}, "at least one"),
        ({"token": "game write secret"}, "one secret"),
        ({"token": ""}, "one secret"),
        ({"traceparent": "00-"}, "a function"),
        ({"tls": rung.Tls(ca=b"text")}, "PEM"),
        ({"tls": rung.Tls(key=b"-----BEGIN ")}, "together"),
    ],
)
def test_a_bad_option_says_what_to_change(options, text):
    with pytest.raises(ValueError, match=text):
        rung.Client(**options)


def test_an_error_survives_the_trip_to_another_process(client):
    client.schedule(queue="q")
    with pytest.raises(rung.RungError) as failure:
        client.rank(board="q", member="mia")
    copy = pickle.loads(pickle.dumps(failure.value))
    assert (copy.code, copy.reason, copy.in_doubt) == ("FAILED_PRECONDITION", "WRONG_TYPE", False)


def test_a_server_that_is_away_is_named_with_the_cause():
    with rung.Client(f"127.0.0.1:{free_port()}", timeout=0.5) as client:
        for call in (client.top_n, client.get_status, lambda: next(client.backup())):
            with pytest.raises(rung.RungError, match="Connection refused"):
                call()
