"""Writes a data folder and a backup that hold a row of every table, for test_format.py.

Run it once for each new format, and never change what an earlier run wrote:

    /usr/bin/python3 tests/e2e/make_format_fixture.py tests/fixtures/format-3

With a name that ends in .sql, it writes a dump of a schema in PostgreSQL instead.
"""

# ruff: noqa: E501
import re
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from google.protobuf import text_format
from harness import Server, wait_until

# isort: split
from rig.postgres import postgres
from rung.v1 import batch_pb2, leaderboard_pb2

EARLY_CHECKPOINT = "--checkpoint-min-bytes", "1KiB"

# The keys under "2:" hold the rows and fields that format 2 added.
IN_THE_CHECKPOINT = r"""
set_template { prefix: "2:race:" board { order: ORDER_ASCENDING } }
create_board { board { name: "2:league" teams: true seasons { rolling: 2 } league { cohort_size: 2 tiers [{ name: "bronze" promote: 1 }, { name: "silver" demote: 1 }] } } }
add_score { board: "2:league" member: "mia" score: 9 team: "red" pool: "eu" }
add_score { board: "2:league" member: "zoe" score: 4 team: "red" pool: "eu" }
add_score { board: "2:league" member: "leaver" score: 1 team: "blue" pool: "us" }
close_season { board: "2:league" }
update_queue { queue: "2:mail" settings { group_max_in_flight: 1 drop_expired: true } }
schedule { queue: "2:mail" id: "urgent" due_time { seconds: 2000000000 } priority: 1 group: "eu" expire_after { seconds: 300000000 } headers { key: "lang" value: "fr" } }
schedule { queue: "2:mail" id: "nightly" repeat { calendar { cron: "30 4 * * *" } } }
schedule { queue: "2:mail" id: "failed" }
pop_due { queues: "2:mail" worker: "sender" }
set_add { key: "friends" members: ["mia", "zoe", "\000\377", "gone"] }
key_expire { key: "friends" expire_time { seconds: 32503680000 } }
sorted_set_add { key: "old name" members [{ member: "mia" score: -1.5 }, { member: "top" score: inf }] }
set_add { key: "dropped" members: "ana" }
create_board { board { name: "laps" order: ORDER_ASCENDING mode: SCORE_MODE_SET rank_style: RANK_STYLE_DENSE tiebreakers: ORDER_DESCENDING max_score: 500 seasons { keep: 3 close_queue: "payouts" } } }
add_score { board: "laps" member: "mia" score: 61 tiebreakers: 2 metadata: "red car" }
close_season { board: "laps" }
add_score { board: "laps" member: "zoe" score: 60 tiebreakers: 1 }
add_score { board: "laps" member: "ana" score: 60 tiebreakers: 1 }
add_score { board: "laps" member: "cheat" score: 1 tiebreakers: 0 }
hide_member { board: "laps" member: "cheat" }
create_board { board { name: "weekly" seasons { grace { seconds: 60 } calendar { period: PERIOD_WEEKLY weekday: WEEKDAY_FRIDAY local_time: "18:30" time_zone: "Europe/Paris" } } } }
update_queue { queue: "jobs" settings { max_attempts: 7 dedupe_window { seconds: 60 } } }
schedule { queue: "jobs" id: "leased" payload: "first" }
schedule { queue: "jobs" id: "dead" payload: "poison" }
schedule { queue: "jobs" id: "done" }
pop_due { queues: "jobs" max_tasks: 3 lease { seconds: 3600 } }
"""

IN_THE_TAIL = """
set_remove { key: "friends" members: "gone" }
key_rename { key: "old name" destination: "ratings" }
key_delete { keys: "dropped" }
add_score { board: "laps" member: "bo" score: 60 tiebreakers: 1 }
nack { tokens: "%(dead)s" error: "out of cheese" give_up: true }
ack { tokens: "%(done)s" }
schedule { queue: "jobs" id: "leased" payload: "second" on_conflict: ON_CONFLICT_REPLACE }
schedule { queue: "timers" id: "hourly" due_time { seconds: 2000000000 } repeat { interval { seconds: 3600 } } }
pause_queue { queue: "timers" }
add_score { board: "2:league" member: "mia" score: 2 team: "blue" }
add_score { board: "2:league" member: "banned" score: 99 }
nack { tokens: "%(failed)s" error: "no route" give_up: true }
record_backup { interval { seconds: 86400 } }
"""


def execute(server, operations, request_id=""):
    """Runs one operation a line, and returns the results."""
    request = batch_pb2.ExecuteRequest(request_id=request_id)
    for line in operations.strip().splitlines():
        text_format.Parse(line, request.operations.add())
    results = server.batch.Execute(request).results
    assert not any(result.HasField("error") for result in results), results
    return results


def fill(server):
    """Returns the token of the task that it leaves leased."""
    results = execute(server, IN_THE_CHECKPOINT, request_id="fixture")
    tokens = {each.task.id: each.token for result in results for each in result.pop_due.deliveries}
    server.boards.BanMember(leaderboard_pb2.BanMemberRequest(member="banned", prefix="2:"))
    wait_until(lambda: server.metric("rung_checkpoints_total"), "a checkpoint")
    server.flags = server.flags[len(EARLY_CHECKPOINT) :]
    execute(server.restart(), IN_THE_TAIL % tokens)
    server.boards.EraseMember(leaderboard_pb2.EraseMemberRequest(member="leaver"))
    numbered = batch_pb2.PipelineRequest(client_id="fixture", sequence=1)
    numbered.operations.add(add_score={"board": "2:race:1", "member": "ana", "score": 7})
    [reply] = server.batch.Pipeline(iter([numbered]))
    assert reply.results[0].HasField("add_score"), reply
    return tokens["leased"]


def write_folder_and_backup(folder, target):
    with closing(Server(folder, *EARLY_CHECKPOINT).start()) as server:
        token = fill(server)
        target.mkdir(parents=True)
        (target / "token").write_text(token)
        server.cli("backup", target / "backup")
        server.kill()
    shutil.copytree(server.folder / "rung-data", target / "data")


def write_dump(folder, target):
    with postgres() as database:
        schema = target.stem.replace("-", "_")
        database.primary.sql(f"CREATE SCHEMA {schema} AUTHORIZATION rung")
        flags = *EARLY_CHECKPOINT, "--postgres", database.conninfo(schema)
        with closing(Server(folder, *flags).start()) as server:
            token = fill(server)
        primary = database.primary
        dump = primary.run("pg_dump", "--inserts", f"--schema={schema}", primary.as_superuser)
    statements = re.sub(r"(?m)^(--.*|\\.*|)\n", "", dump + "\n")
    target.write_text(f"-- token: {token}\n{statements}")


if __name__ == "__main__":
    target = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        (write_dump if target.suffix == ".sql" else write_folder_and_backup)(folder, target)
