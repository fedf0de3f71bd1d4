"""`rung backup` and `rungd --restore`, with the real programs."""

import json

import grpc
import pytest
from harness import refused, wait_until
from rung.v1 import admin_pb2, key_pb2, queue_pb2, sorted_set_pb2

MEMBERS = [b"%d" % number + b"." * 50_000 for number in range(60)]


def set_scores(server, members, score):
    scored = [{"member": member, "score": score} for member in members]
    server.sorted_sets.Add(sorted_set_pb2.SortedSetServiceAddRequest(key="big", members=scored))


def get_scores(server, members):
    request = sorted_set_pb2.SortedSetServiceScoreRequest(key="big", members=members)
    return [item.score for item in server.sorted_sets.Score(request).scores]


def count_keys(server):
    return server.keys.Count(key_pb2.KeyServiceCountRequest()).count


def refusal_to_restore(server, backup):
    server.flags = ["--restore", str(backup)]
    with pytest.raises(AssertionError):
        server.start()
    assert server.process.returncode == 1
    server.flags = []
    return server.log()


@pytest.fixture
def backup(server, tmp_path):
    set_scores(server, MEMBERS, 7)
    server.cli("backup", tmp_path / "backup")
    return tmp_path / "backup"


@pytest.mark.parametrize("flags", [[], ["--in-memory"]])
def test_a_backup_restores_into_a_store_that_then_keeps_it(start_server, tmp_path, flags):
    source, path = start_server(*flags), tmp_path / "backup"
    set_scores(source, MEMBERS, 7)
    result = json.loads(source.cli("--json", "backup", path).stdout)
    assert result == {"file": str(path), "bytes": path.stat().st_size}
    set_scores(source, MEMBERS, 8)

    copy = start_server("--restore", path)
    assert "tasks finished since then will run again" in copy.log()
    copy.flags = []
    assert get_scores(copy.restart(), MEMBERS) == [7] * len(MEMBERS)


@pytest.mark.parametrize("flags", [[], ["--in-memory"]])
def test_a_backup_taken_beside_writes_holds_one_instant(start_server, tmp_path, flags):
    source, path = start_server(*flags), tmp_path / "backup"
    for copy in range(8):  # More than the connection can buffer.
        set_scores(source, [b"%d/" % copy + member for member in MEMBERS], 0)
    with path.open("wb") as file:
        for number, piece in enumerate(source.admin.Backup(admin_pb2.BackupRequest()), 1):
            file.write(piece.data)
            # One end of the set has been sent already, and the other has not.
            set_scores(source, [b"low"], -number)
            set_scores(source, [b"left", b"right"], number)

    copy = start_server("--in-memory", "--restore", path)
    low, left, right = get_scores(copy, [b"low", b"left", b"right"])
    assert left == right > 0 and -low in (left, left + 1)


def test_a_token_is_not_reused_after_a_restore(server, start_server, tmp_path):
    server.queues.Schedule(queue_pb2.ScheduleRequest(queue="jobs", id="pay"))
    server.cli("backup", tmp_path / "backup")
    pop = queue_pb2.PopDueRequest(queues=["jobs"])
    [old] = server.queues.PopDue(pop).deliveries

    copy = start_server("--restore", tmp_path / "backup")
    [new] = copy.queues.PopDue(pop).deliveries
    reply = copy.queues.Ack(queue_pb2.AckRequest(tokens=[old.token, new.token]))
    assert reply.outcomes == [queue_pb2.ACK_OUTCOME_LEASE_LOST, queue_pb2.ACK_OUTCOME_DONE]


def test_a_bad_backup_is_refused_and_leaves_the_store_empty(backup, start_server):
    good = backup.read_bytes()
    target = start_server()
    target.stop()
    for bad, complaint in [
        (good[:-1], "is cut short"),
        (good[:2_000_000] + b"!" + good[2_000_001:], "is damaged"),
        (b"member,score\nmia,100\n", "is not a Rung backup"),
    ]:
        backup.write_bytes(bad)
        assert complaint in refusal_to_restore(target, backup)
    assert "No such file" in refusal_to_restore(target, backup.with_name("missing"))
    assert count_keys(target.start()) == 0


def test_a_restore_never_overwrites_data(backup, server):
    set_scores(server, MEMBERS[:1], 8)
    server.stop()
    assert "over existing data" in refusal_to_restore(server, backup)
    assert get_scores(server.start(), MEMBERS[:2]) == [8, 7]


def test_a_failed_backup_leaves_the_last_one_alone(backup, server):
    good = backup.read_bytes()
    server.stop()
    assert server.cli("backup", backup, check=False).returncode != 0
    assert backup.read_bytes() == good
    assert list(backup.parent.glob("backup*")) == [backup]


def test_a_backup_can_go_to_standard_output_but_not_over_a_folder(server, start_server, tmp_path):
    set_scores(server, [b"mia"], 7)
    (tmp_path / "piped").write_bytes(server.cli("backup", "-", text=False).stdout)
    assert get_scores(start_server("--restore", tmp_path / "piped"), [b"mia"]) == [7]
    assert "is not a plain file" in server.cli("backup", tmp_path, check=False).stderr


def test_stalled_backups_are_limited_until_their_readers_leave(server, tmp_path):
    for copy in range(8):
        set_scores(server, [b"%d/" % copy + member for member in MEMBERS], 0)
    stalled = [server.admin.Backup(admin_pb2.BackupRequest()) for _ in range(4)]
    for stream in stalled:
        next(stream)
    with refused(grpc.StatusCode.RESOURCE_EXHAUSTED, "4 backups are running"):
        next(server.admin.Backup(admin_pb2.BackupRequest()))
    stalled[0].cancel()
    path = tmp_path / "backup"
    wait_until(lambda: server.cli("backup", path, check=False).returncode == 0, "room")


def test_a_stalled_backup_fails_and_no_write_is_refused_for_it(start_server):
    server = start_server("--in-memory", "--max-memory", "64MiB")
    for copy in range(12):
        set_scores(server, [b"%d/" % copy + member for member in MEMBERS], 0)
    stalled = server.admin.Backup(admin_pb2.BackupRequest())
    next(stalled)
    for score in range(80):  # 80 MB of writes, which add no data.
        set_scores(server, MEMBERS[:20], score)
    with refused(grpc.StatusCode.RESOURCE_EXHAUSTED, "behind new writes"):
        list(stalled)
