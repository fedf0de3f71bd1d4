"""History, restoring a key, erasure and scheduled backups. The first tests follow docs/undo.md."""

import json
import re
import shlex

import grpc
import pytest
from harness import ROOT, free_port, refused, wait_until
from resp.resp_client import RespClient
from rung.v1 import admin_pb2, leaderboard_pb2, queue_pb2
from test_format import FIXTURES, check_boards, check_keys
from undo_helpers import (
    check_every_option_is_restored,
    finish_large_restore,
    last_undo_time,
    now,
    score,
    standings,
    start_large_restore,
    trail,
)

CODE = grpc.StatusCode
MOMENT = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z"
ARENA = [("zoe", 7), ("mia", 7), ("ana", 3)]


def follow_docs(server, heading, moment=None):
    """Runs the section's commands, at this moment or else the first that `rung audit` shows."""
    section = (ROOT / "docs/undo.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    printed = ""
    for line in re.findall(r"^\$ rung (.*)$", section, re.MULTILINE):
        words = shlex.split(re.sub(MOMENT, moment or "", line))
        printed += server.cli(*words, cwd=server.folder).stdout
        moment = moment or words == ["audit"] and re.search(MOMENT, printed)[0]
    assert printed
    return printed


def fails(server, *arguments):
    done = server.cli(*arguments, check=False)
    assert done.returncode != 0
    return done.stderr


def files_with(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text in path.read_bytes()]


@pytest.fixture
def start_with_redis(start_server):
    clients = []

    def start(*flags):
        server = start_server("--resp-listen", f"127.0.0.1:{(port := free_port())}", *flags)
        clients.append(RespClient(port))
        server.redis = clients[-1]
        return server

    yield start
    for client in clients:
        client.close()


@pytest.fixture
def game(start_with_redis):
    server = start_with_redis()
    board = {"name": "arena", "max_score": 1000, "seasons": {"keep": 3}}
    server.boards.CreateBoard(leaderboard_pb2.CreateBoardRequest(board=board))
    score(server, "champion", 99)
    server.cli("close-season", "arena")
    for member, points in [*ARENA, ("cheat", 500)]:
        score(server, member, points)
    server.cli("hide", "arena", "cheat")
    server.queues.Schedule(queue_pb2.ScheduleRequest(queue="jobs", id="pay", payload=b"gold"))
    return server


def describe(server):
    views = ["board show", "seasons", "hidden", "top", "top --season previous"]
    return [server.cli("--json", *view.split(), "arena").stdout for view in views]


def test_a_deleted_board_comes_back_whole_and_stays(game):
    before = describe(game)
    game.cli("delete", "arena")
    game.cli("checkpoint")
    assert "Restored arena, a board with 5 entries" in follow_docs(game.restart(), "A deleted key")
    assert describe(game) == before
    assert describe(game.restart()) == before


def test_a_bad_import_is_undone(game, tmp_path):
    before, moment = describe(game), now()
    (tmp_path / "bad.csv").write_text("member,score\nana,900\nstranger,800\n")
    game.cli("import", "arena", tmp_path / "bad.csv")
    assert standings(game) != ARENA
    assert "never overwrites" in fails(game, "restore", "arena", "--at", moment)
    follow_docs(game, "A bad import or deploy", moment)
    assert describe(game) == before


def test_a_flushall_is_undone_key_by_key_or_all_at_once(game, start_server):
    before = describe(game)
    assert game.redis("FLUSHALL") == "OK"
    assert re.search(r"jobs +queue +1", follow_docs(game, "A flush"))
    assert describe(game) == before
    [delivery] = game.queues.PopDue(queue_pb2.PopDueRequest(queues=["jobs"])).deliveries
    assert delivery.task.payload == b"gold"
    assert describe(start_server("--restore", game.folder / "before.rung")) == before


def test_a_delete_in_mid_transaction_is_undone_from_just_before_it(game):
    for command in "MULTI", "ZADD arena 9 early", "DEL arena", "ZADD arena 1 late", "EXEC":
        game.redis(*command.split())
    game.cli("restore", "arena", "--at", last_undo_time(game), "--as", "copy")
    assert standings(game, "copy") == [("early", 9), *ARENA]


def test_a_restored_queue_is_paused(game):
    game.cli("restore", "jobs", "--at", now(), "--as", "again")
    queue = game.queues.GetQueue(queue_pb2.GetQueueRequest(queue="again")).queue
    assert (queue.paused, queue.pending) == (True, 1)


def test_leagues_teams_windows_and_task_options_come_back(server, tmp_path):
    check_every_option_is_restored(server, tmp_path / "backup")


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_restore_that_is_cut_off_leaves_all_or_nothing(server, ending):
    moment, _restore = start_large_restore(server)
    getattr(server, ending)()
    finish_large_restore(server.start(), moment)


def test_a_season_that_closes_again_waits_in_a_paused_queue(server):
    seasons = "--period", "monthly", "--grace", "1s", "--close-queue", "prizes"
    server.cli("board", "create", "cup", *seasons)
    server.cli("close-season", "cup")
    moment = trail(server)[0].time.ToJsonString()
    pop = queue_pb2.PopDueRequest(queues=["prizes"], wait={"seconds": 30})
    assert server.queues.PopDue(pop).deliveries
    warnings = server.cli("restore", "cup", "--at", moment, "--as", "copy").stderr
    assert "prizes has been paused" in warnings and "its own seasons" in warnings
    assert not server.queues.PopDue(queue_pb2.PopDueRequest(queues=["prizes"])).deliveries


def test_every_key_comes_back_from_a_backup_of_format_1(server):
    backup = FIXTURES / "format-1" / "backup"
    assert "is whole" in server.cli("verify", backup).stdout
    for key in json.loads(server.cli("--json", "verify", backup, "--keys").stdout)["keys"]:
        server.cli("restore", key["key"], "--from", backup)
    check_keys(server.restart())
    check_boards(server)


def test_a_damaged_backup_restores_nothing(game, tmp_path):
    game.cli("backup", path := tmp_path / "backup")
    assert "has no key" in fails(game, "restore", "other", "--from", path)
    whole = path.read_bytes()
    for data, fault in [
        (whole[:-1], "cut short"),
        (whole.replace(b"champion", b"Champion"), "fails its checksum"),
        (whole + whole, "more bytes follow"),
        (b"REDIS0011", "not a Rung backup"),
        (b"", "not a Rung backup"),
    ]:
        path.write_bytes(data)
        assert fault in fails(game, "verify", path)
        assert fault in fails(game, "restore", "arena", "--from", path, "--as", "copy")
    assert game.redis("EXISTS", "copy") == 0
    assert "cannot read" in fails(game, "verify", tmp_path)


def test_a_moment_outside_the_history_is_refused_with_the_earliest(game, start_server, tmp_path):
    start = game.admin.GetStatus(admin_pb2.GetStatusRequest()).history.start_time
    seconds = start.ToMicroseconds() / 1e6
    assert game.metric("rung_history_start_timestamp_seconds") == pytest.approx(seconds, abs=1)
    assert "back to" in game.cli("status").stdout
    earliest = re.findall(MOMENT, fails(game, "restore", "other", "--at", "1h ago"))[1]
    assert earliest[:23] == start.ToJsonString()[:23]
    assert "no key" in fails(game, "restore", "other", "--at", earliest)
    assert "future" in fails(game, "backup", tmp_path / "never", "--at", "2999-01-01T00:00:00Z")
    assert not (tmp_path / "never").exists()
    for flags in ["--in-memory"], ["--history", "0"]:
        assert "keeps no history" in fails(start_server(*flags), "restore", "a", "--at", now())


def test_a_key_that_does_not_fit_is_refused_and_leaves_nothing(start_with_redis, tmp_path):
    server = start_with_redis("--max-memory", "128MiB")
    for number in range(75):
        request = queue_pb2.ScheduleRequest(queue="big", id=str(number), payload=bytes(900_000))
        server.queues.Schedule(request)
    server.cli("backup", tmp_path / "backup")
    sources = ["--at", now()], ["--from", tmp_path / "backup"]
    # A sanitized server does not measure its heap.
    for source in sources if server.metric("rung_memory_used_bytes") > 30e6 else []:
        assert "memory is at its limit" in fails(server, "restore", "big", *source, "--as", "copy")
        assert server.redis("DBSIZE") == 1
    for source in sources:
        server.cli("delete", "big")
        wait_until(lambda: server.metric("rung_memory_used_bytes") < 50e6, "the queue to be freed")
        assert "75 tasks" in server.cli("restore", "big", *source).stdout


def test_an_erased_name_leaves_the_disk_and_no_restore_brings_it_back(game, tmp_path):
    name = "a-private-name"
    score(game, name, 50, metadata=b"private-metadata", request_id="first")
    game.cli("correct", "arena", name, 60)
    game.cli("backup", tmp_path / "backup")
    moment = now()
    game.cli("erase", name)
    for copy, source in enumerate([["--at", moment], ["--from", tmp_path / "backup"]]):
        assert "1 erased member" in game.cli("restore", "arena", *source, "--as", copy).stderr
        assert standings(game, str(copy)) == ARENA
    assert files_with(game.folder, name.encode())

    follow_docs(game, "Erasure")
    assert files_with(game.folder, b"private-") == []
    assert name not in game.cli("audit").stdout
    assert "outside the history" in fails(game, "restore", "arena", "--at", moment, "--as", "c")
    with refused(CODE.FAILED_PRECONDITION, "since been erased"):
        score(game.restart(), name, 50, metadata=b"private-metadata", request_id="first")
    assert standings(game) == ARENA


def test_routine_deletes_of_sets_leave_the_trail_and_the_log_readable(game):
    game.cli("delete", "jobs")
    for number in range(200):
        game.redis("SADD", f"tmp{number}", "a")
        game.redis("DEL", f"tmp{number}")
    assert game.log().count("DeleteKeys") == 11
    assert "deleted a queue of size 1" in game.log()
    assert (trail(game.restart())[10].key, trail(game)[10].deleted_type) == ("jobs", "queue")


def test_scheduled_backups_keep_their_number_and_say_when_the_next_is_due(game, tmp_path):
    folder = tmp_path / "backups"
    saved = [game.cli("--json", "backup", folder, "--keep", 2, "--every", "6h")]
    (folder / "backup-of-mine.rung").write_text("not one of them")
    saved += [game.cli("--json", "backup", folder, "--keep", 2, "--every", "6h") for _ in range(3)]
    newest = [json.loads(done.stdout)["file"] for done in saved[-2:]]
    assert sorted(map(str, folder.iterdir())) == [*newest, str(folder / "backup-of-mine.rung")]
    assert game.restart().metric("rung_backup_interval_seconds") == 6 * 3600
    assert game.metric("rung_last_backup_timestamp_seconds") > 0
    assert "the next is due" in game.cli("status").stdout
