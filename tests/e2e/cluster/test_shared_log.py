"""Checkpoints and trimming in the database, and backups into and out of it."""

from contents import contents, top
from harness import wait_until
from nodes import increment, rewrite_ballast, write_through_checkpoints
from queue_helpers import pop, schedule, span
from rung.v1 import key_pb2, set_pb2

OFTEN = "--checkpoint-min-bytes", "64KiB", "--history", "0"


def fill(server):
    """Gives it a key of each type."""
    for member in "mia", "zoe", "ana":
        increment(server, member)
        schedule(server, member)
    pop(server, lease=span(3600))
    server.sets.Add(set_pb2.SetServiceAddRequest(key="s", members=[b"a", b"b"]))
    server.keys.Expire(key_pb2.KeyServiceExpireRequest(key="s", ttl=span(3600)))
    rewrite_ballast(server, 0)


def test_a_new_node_has_caught_up_when_it_serves_though_the_log_was_trimmed(new_cluster):
    cluster = new_cluster(*OFTEN).grow(1)
    leader = cluster.leader()
    fill(leader)
    write_through_checkpoints(leader, 4)
    expected = contents(leader)
    newcomer = cluster.new_node().start()
    assert newcomer.memory(expected) == expected
    assert [path.suffix for path in newcomer.folder.iterdir()] == [".log"], "it needs no disk"


def test_a_follower_that_falls_behind_the_trim_loads_again(new_cluster):
    cluster = new_cluster(*OFTEN).grow(2)
    leader, [follower] = cluster.leader(), cluster.followers()
    fill(leader)
    cluster.await_agreement()
    follower.freeze()
    leader.keys.Delete(key_pb2.KeyServiceDeleteRequest(keys=["s"]))
    increment(leader)
    write_through_checkpoints(leader, 4)
    follower.thaw()
    expected = cluster.await_agreement()
    leader.stop()
    assert contents(cluster.leader()) == expected


def test_the_database_does_not_grow_with_the_writes(new_cluster):
    cluster = new_cluster("--checkpoint-min-bytes", "1MiB", "--history-max-bytes", "2MiB").grow(2)
    leader = cluster.leader()
    written = write_through_checkpoints(leader, 40)
    size = cluster.database.size
    wait_until(lambda: size(cluster.schema) < written / 4, "the trim")
    cluster.await_agreement()


def test_a_backup_goes_from_an_embedded_store_to_postgres_and_back(
    server, start_server, new_cluster, tmp_path
):
    fill(server)
    server.cli("backup", tmp_path / "embedded")
    cluster = new_cluster()
    first = cluster.new_node("--restore", tmp_path / "embedded").start()
    follower = cluster.new_node().start()
    assert cluster.await_agreement() == contents(server)

    increment(first, "bob")
    follower.cli("backup", tmp_path / "shared")
    assert contents(start_server("--restore", tmp_path / "shared")) == contents(first)


def test_a_restore_never_overwrites_data_or_joins_a_cluster(server, new_cluster, tmp_path):
    increment(server, "restored")
    server.cli("backup", tmp_path / "backup")
    cluster = new_cluster().grow(1)
    leader, restorer = cluster.leader(), cluster.new_node("--restore", tmp_path / "backup")
    assert restorer.refusal() == 1, "the database is empty, but a node is serving"
    assert "restore" in restorer.log()
    assert increment(leader) == 1

    leader.stop()
    assert restorer.refusal() == 1
    assert "over existing data" in restorer.log()
    assert top(leader.start()) == {"mia": 1}


def test_a_bad_backup_leaves_the_database_ready_for_a_good_one(server, new_cluster, tmp_path):
    fill(server)
    path = tmp_path / "backup"
    server.cli("backup", path)
    good = path.read_bytes()
    node = new_cluster().new_node("--restore", path)
    path.write_bytes(good[:-1])
    assert node.refusal() == 1
    assert "is cut short" in node.log()
    path.write_bytes(good)
    assert contents(node.start()) == contents(server)


def test_clusters_in_different_schemas_share_nothing(new_cluster):
    one, other = new_cluster().grow(1), new_cluster().grow(1)
    increment(one.leader())
    assert top(other.leader()) == {}
    assert one.database.size(one.schema) > 0
    assert one.database.size("public") == 0
