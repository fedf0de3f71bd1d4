"""What the real server does with its data folder: restarts, damage, a full disk, and flags."""

import resource
import stat
import subprocess
import time
from contextlib import suppress

import grpc
import pytest
from harness import refused, wait_until
from rung.v1 import key_pb2, leaderboard_pb2, queue_pb2, set_pb2


def add_member(server, member):
    server.sets.Add(set_pb2.SetServiceAddRequest(key="members", members=[member]))


def count_members(server):
    return server.sets.Card(set_pb2.SetServiceCardRequest(key="members")).count


def data_files(server):
    files = (server.folder / "rung-data").rglob("*")
    return {path: path.read_bytes() for path in files if path.is_file()}


def failed_start(server, *flags, code=1):
    """Returns what the server said."""
    command = [*server.command(), *flags]
    done = subprocess.run(command, cwd=server.folder, capture_output=True, text=True, timeout=30)
    assert done.returncode == code, done.stderr
    return done.stderr


def test_data_is_kept_by_default(server):
    add_member(server, b"mia")
    server.restart()
    add_member(server, b"zoe")
    server.stop()
    assert count_members(server.start()) == 2


def test_only_the_owner_can_read_a_new_folder_a_backup_or_a_restored_folder(server, start_server):
    add_member(server, b"mia")
    backup = server.folder / "backup"
    server.cli("backup", backup)
    restored = start_server("--restore", backup, "--data-dir", "new/data/").folder / "new/data"
    made = [backup]
    for folder in server.folder / "rung-data", restored:
        made += [folder, *folder.rglob("*")]
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in made}
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in made}


def test_an_existing_folder_keeps_its_mode(start_server, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    data.chmod(0o755)
    add_member(start_server("--data-dir", data), b"mia")
    assert stat.S_IMODE(data.stat().st_mode) == 0o755
    assert not any(path.stat().st_mode & 0o077 for path in data.rglob("*"))


def test_no_file_that_a_power_cut_tears_stops_a_start(server):
    add_member(server, b"mia")
    before = data_files(server)
    add_member(server, b"zoe")
    server.kill()
    for path, after in data_files(server).items():
        if path.suffix != ".log":  # Those were synced.
            half = len(after) // 2
            path.write_bytes(before[path][:half] + after[half:])
    assert count_members(server.start()) == 2


def test_stops_in_mid_checkpoint_take_no_lasting_room(start_server):
    server = start_server("--checkpoint-min-bytes", "1GiB")
    for id in range(64):
        server.queues.Schedule(
            queue_pb2.ScheduleRequest(queue="jobs", id=str(id), payload=bytes(1_000_000))
        )
    server.stop()

    def size():
        total = 0
        for path in (server.folder / "rung-data").glob("log/*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    before = size()
    server.flags = []
    for stop in server.stop, server.kill, server.stop, server.kill:
        server.start()
        wait_until(
            lambda: size() > before + 8_000_000 or server.metric("rung_checkpoints_total"), "slices"
        )
        stop()
    server.flags = ["--checkpoint-min-bytes", "1GiB"]
    server.start().stop()
    assert size() < before + 4_000_000
    assert (
        server.start().queues.GetQueue(queue_pb2.GetQueueRequest(queue="jobs")).queue.pending == 64
    )


def test_in_memory_keeps_nothing(start_server):
    server = start_server("--in-memory")
    add_member(server, b"mia")
    assert count_members(server.restart()) == 0
    assert list(server.folder.iterdir()) == [server.log_path]
    assert "cannot go with --data-dir" in failed_start(server, "--data-dir", "data", code=2)


def test_a_request_id_outlives_a_restart(server):
    request = leaderboard_pb2.AddScoreRequest(
        board="coins", member="mia", score=5, mode="SCORE_MODE_INCREMENT", request_id="purchase"
    )
    first = server.boards.AddScore(request)
    server.restart()
    assert server.boards.AddScore(request) == first
    request.score = 6
    with refused(grpc.StatusCode.INVALID_ARGUMENT, "different request"):
        server.boards.AddScore(request)
    rank = server.boards.Rank(leaderboard_pb2.RankRequest(board="coins", member="mia"))
    assert rank.entry.score == 5


def test_an_open_lease_runs_its_full_length_again_and_its_token_works(server):
    for id in ("acked", "abandoned"):
        server.queues.Schedule(queue_pb2.ScheduleRequest(queue="jobs", id=id))
    pop = queue_pb2.PopDueRequest(queues=["jobs"], max_tasks=2, lease={"seconds": 1})
    acked, _ = server.queues.PopDue(pop).deliveries
    server.kill()
    time.sleep(1)  # The lease would have ended by now.
    restarted = time.monotonic()
    server.start()

    reply = server.queues.Ack(queue_pb2.AckRequest(tokens=[acked.token]))
    assert reply.outcomes == [queue_pb2.ACK_OUTCOME_DONE]
    pop.wait.seconds = 20
    [again] = server.queues.PopDue(pop).deliveries
    assert time.monotonic() - restarted >= 1
    assert (again.task.id, again.task.attempts) == ("abandoned", 2)


def test_an_expiry_outlives_a_restart(server):
    add_member(server, b"mia")
    server.keys.Expire(key_pb2.KeyServiceExpireRequest(key="members", ttl={"seconds": 600}))
    describe = key_pb2.KeyServiceDescribeRequest(key="members")
    expiry = server.keys.Describe(describe).expire_time
    assert expiry.seconds > time.time()
    assert server.restart().keys.Describe(describe).expire_time == expiry


def test_endless_updates_do_not_fill_the_disk(start_server):
    server = start_server("--checkpoint-min-bytes", "1MiB", "--history-max-bytes", "20MB")
    task = queue_pb2.ScheduleRequest(queue="jobs", on_conflict="ON_CONFLICT_REPLACE")
    for update in range(200):  # 200 MB written over 4 MB of data.
        task.id, task.payload = str(update % 4), bytes([update]) * 1_000_000
        server.queues.Schedule(task)
    server.stop()
    assert sum(map(len, data_files(server).values())) < 70_000_000


def flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def zero_the_end(data):
    return data[: len(data) // 2].ljust(len(data), b"\0")


def cut_in_half(data):
    return data[: len(data) // 2]


@pytest.mark.parametrize("damage", [flip_a_bit, zero_the_end, cut_in_half])
def test_damage_stops_the_start_and_is_left_as_found(server, damage):
    for number in range(20):
        add_member(server, b"%d" % number + b"." * 1000)
        if number % 10 == 9:
            server.restart()  # Ends a segment, and cuts off its zeros.
    server.kill()

    data = server.folder / "rung-data"
    older, newer = sorted(data.glob("log/*"))
    for path in older, newer, data / "state":
        good = path.read_bytes()
        path.write_bytes(damage(good))
        before = data_files(server)
        message = failed_start(server)
        assert "the data in rung-data is damaged" in message and "--restore" in message
        assert data_files(server) == before
        path.write_bytes(good)
    assert count_members(server.start()) == 20


def test_a_disk_that_refuses_a_write_stops_the_server_and_a_restart_recovers(server):
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    acknowledged = 0
    with refused(grpc.StatusCode.UNAVAILABLE):
        while acknowledged < 100:
            add_member(server, b"%d" % acknowledged + b"." * 10_000)
            acknowledged += 1
    wait_until(lambda: not server.running(), "rungd to stop")
    assert server.process.returncode == 1
    assert "the log cannot be written" in server.log()
    assert count_members(server.start()) == acknowledged == 9


def test_a_second_server_on_the_folder_is_refused(server):
    add_member(server, b"mia")
    assert "another rungd is using rung-data" in failed_start(server)
    add_member(server, b"zoe")
    assert count_members(server.restart()) == 2


def test_a_data_dir_that_cannot_be_one_is_explained(server):
    message = failed_start(server, "--data-dir", server.log_path)
    assert "Not a directory" in message and "--data-dir" in message
