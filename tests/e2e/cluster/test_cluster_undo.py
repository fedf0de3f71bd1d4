"""The history in PostgreSQL, through followers and across a change of leader."""

from contents import contents
from nodes import eventually, write_through_checkpoints
from rung.v1 import admin_pb2
from undo_helpers import (
    check_every_option_is_restored,
    finish_large_restore,
    last_undo_time,
    score,
    standings,
    start_large_restore,
    trail,
)


def records_with(cluster, text):
    sql, schema = cluster.database.primary.sql, cluster.schema
    count = "SELECT count(*) FROM {}.rung_records_{} WHERE position('{}'::bytea in record) > 0"
    firsts = sql(f"SELECT first FROM {schema}.rung_segments").split()
    return sum(int(sql(count.format(schema, first, text))) for first in firsts)


def test_a_delete_is_undone_after_checkpoints_and_a_failover(new_cluster, start_server, tmp_path):
    cluster = new_cluster("--checkpoint-min-bytes", "64KiB").grow(3)
    first = cluster.leader()
    for member in "zoe", "mia":
        score(first, member)
    before = contents(first)
    first.cli("delete", "arena")
    write_through_checkpoints(first, 3)
    first.stop()
    [follower] = cluster.followers()

    assert eventually(lambda: trail(follower))[0].deleted_size == 2
    assert follower.admin.GetStatus(admin_pb2.GetStatusRequest()).history.bytes.used > 0
    moment = last_undo_time(follower)
    follower.cli("backup", tmp_path / "before", "--at", moment)
    assert contents(start_server("--restore", tmp_path / "before")) == before
    follower.cli("restore", "arena", "--at", moment)
    follower.cli("restore", "arena", "--from", tmp_path / "before", "--as", "copy")
    assert standings(follower) == standings(follower, "copy") == [("zoe", 1), ("mia", 1)]
    cluster.await_agreement()


def test_leagues_teams_windows_and_task_options_reach_the_followers(new_cluster, tmp_path):
    cluster = new_cluster().grow(2)
    check_every_option_is_restored(cluster.followers()[0], tmp_path / "backup")
    cluster.await_agreement()


def test_a_failover_in_mid_restore_leaves_all_or_nothing(new_cluster):
    cluster = new_cluster().grow(2)
    first = cluster.leader()
    moment, _restore = start_large_restore(first)
    first.kill()
    finish_large_restore(cluster.leader(), moment)
    first.start()
    cluster.await_agreement()


def test_dropping_the_history_takes_an_erased_name_out_of_the_tables(new_cluster):
    cluster = new_cluster().grow(2)
    [follower] = cluster.followers()
    for member in "mia", "a-private-name":
        score(follower, member, request_id=member[:3])
    follower.cli("erase", "a-private-name")
    assert records_with(cluster, "a-private-name") > 0
    follower.cli("checkpoint", "--drop-history")
    assert records_with(cluster, "a-private-name") == 0
    assert standings(cluster.new_node().start()) == [("mia", 1)]
    cluster.await_agreement()
