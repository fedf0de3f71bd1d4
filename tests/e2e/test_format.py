"""Every version must open the data folders and backups that earlier ones wrote."""

import math
import shutil

import pytest
from harness import ROOT, Server
from make_format_fixture import execute
from rung.v1 import admin_pb2, leaderboard_pb2, queue_pb2

FIXTURES = ROOT / "tests" / "fixtures"


def ask(server, operation):
    [result] = execute(server, operation)
    return getattr(result, result.WhichOneof("response"))


def check_keys(server):
    keys = {listed.key: listed.description for listed in ask(server, "key_list {}").keys}
    of_format_1 = {key for key in keys if not key.startswith("2:")}
    assert of_format_1 == {"friends", "ratings", "laps", "weekly", "payouts", "jobs", "timers"}
    assert keys["friends"].expire_time.ToJsonString() == "3000-01-01T00:00:00Z"
    friends = ask(server, 'set_members { key: "friends" }').members
    assert set(friends) == {b"mia", b"zoe", b"\0\xff"}
    ratings = ask(server, 'sorted_set_range { key: "ratings" }').members
    assert [(item.member, item.score) for item in ratings] == [(b"mia", -1.5), (b"top", math.inf)]


def check_boards(server):
    def top(season):
        entries = ask(server, f'top_n {{ board: "laps" season: "{season}" }}').entries
        return [(e.rank, e.member, e.score, *e.tiebreakers, e.metadata) for e in entries]

    assert top("previous") == [(1, "mia", 61, 2, b"red car")]
    assert top("current") == [(1, member, 60, 1, b"") for member in ("zoe", "ana", "bo")]
    ask(server, 'unhide_member { board: "laps" member: "cheat" }')
    assert [entry[:2] for entry in top("current")[:2]] == [(1, "cheat"), (2, "zoe")]

    laps = ask(server, 'get_board { board: "laps" }').board
    assert (laps.mode, laps.max_score) == (leaderboard_pb2.SCORE_MODE_SET, 500)
    assert (laps.seasons.keep, laps.seasons.close_queue) == (3, "payouts")
    weekly = ask(server, 'get_board { board: "weekly" }').board.seasons
    assert (weekly.calendar.local_time, weekly.calendar.time_zone) == ("18:30", "Europe/Paris")
    assert (weekly.calendar.weekday, weekly.grace.seconds) == (5, 60)


def check_queues(server, token):
    def task(queue, id):
        return ask(server, f'get_task {{ queue: "{queue}" id: "{id}" }}').task

    assert ask(server, 'get_queue { queue: "jobs" }').queue.settings.max_attempts == 7
    assert ask(server, 'get_queue { queue: "payouts" }').queue.pending == 1
    assert ask(server, 'get_queue { queue: "timers" }').queue.paused
    hourly, dead, leased = task("timers", "hourly"), task("jobs", "dead"), task("jobs", "leased")
    assert (hourly.due_time.seconds, hourly.repeat.interval.seconds) == (2_000_000_000, 3600)
    assert (dead.state, dead.last_error) == (queue_pb2.TASK_STATE_DEAD, "out of cheese")
    assert (leased.state, leased.attempts) == (queue_pb2.TASK_STATE_LEASED, 1)
    assert leased.payload == b"first"
    assert ask(server, f'ack {{ tokens: "{token}" }}').outcomes == [queue_pb2.ACK_OUTCOME_DONE]
    assert task("jobs", "leased").payload == b"second"


def check_format_2(server):
    def top(options):
        entries = ask(server, f'top_n {{ board: "2:league" {options} }}').entries
        return [(entry.member, entry.score) for entry in entries]

    def task(id):
        return ask(server, f'get_task {{ queue: "2:mail" id: "{id}" }}').task

    assert top("") == [("mia", 2)]
    assert top("view: VIEW_ROLLING") == [("mia", 9), ("zoe", 4)]
    assert top('view: VIEW_TEAMS season: "previous"') == [("red", 13)]
    settled = ask(server, 'get_cohort { board: "2:league" member: "mia" season: "previous" }')
    assert (settled.pool, settled.entries[0].zone) == ("eu", leaderboard_pb2.ZONE_PROMOTE)
    assert ask(server, 'get_cohort { board: "2:league" member: "mia" }').tier_name == "silver"
    [ban] = ask(server, "list_bans {}").bans
    assert (ban.member, ban.prefix) == ("banned", "2:")
    [template] = ask(server, "list_templates {}").templates
    race = ask(server, 'get_board { board: "2:race:1" }')
    assert template.board.order == race.board.order == leaderboard_pb2.ORDER_ASCENDING

    settings = ask(server, 'get_queue { queue: "2:mail" }').queue.settings
    assert (settings.group_max_in_flight, settings.drop_expired) == (1, True)
    urgent = task("urgent")
    assert (urgent.priority, urgent.group, dict(urgent.headers)) == (1, "eu", {"lang": "fr"})
    assert urgent.expire_time.seconds == 2_300_000_000
    assert task("nightly").repeat.calendar.cron == "30 4 * * *"
    [failure] = task("failed").failures
    assert (failure.attempt, failure.error, failure.worker) == (1, "no route", "sender")

    actions = {entry.action for entry in ask(server, "list_audit_entries {}").entries}
    assert {"BanMember", "EraseMember"} <= actions
    backup = server.admin.GetStatus(admin_pb2.GetStatusRequest()).last_backup
    assert backup.next_due_time.seconds - backup.time.seconds == 86_400


@pytest.mark.parametrize("name", ["format-1", "format-2"])
@pytest.mark.parametrize(("flag", "source"), [("--data-dir", "data"), ("--restore", "backup")])
def test_an_earlier_format_still_opens(start_server, tmp_path, name, flag, source):
    fixture = shutil.copytree(FIXTURES / name, tmp_path / name)
    server = start_server(flag, fixture / source)
    server.flags = server.flags if flag == "--data-dir" else []
    server.restart()  # Now from a folder that this version has written to.
    check_keys(server)
    check_boards(server)
    check_queues(server, (fixture / "token").read_text())
    if name != "format-1":
        check_format_2(server)


def test_a_missing_time_zone_is_not_taken_for_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("TZDIR", str(tmp_path))
    data = shutil.copytree(FIXTURES / "format-1" / "data", tmp_path / "data")
    server = Server(tmp_path, "--data-dir", data)
    with pytest.raises(AssertionError, match="Europe/Paris; install or update its tzdata"):
        server.start()
    assert "damaged" not in server.log()
