"""A schema that an earlier version wrote, and a cluster that is updated node by node.

The second needs RUNG_OLD_SERVER, the path of a rungd of version 0.1.0; pytest -s shows its report.
"""

import os
import time

import pytest
from audited_load import AuditedLoad
from harness import wait_until
from test_format import FIXTURES, check_boards, check_format_2, check_keys, check_queues

OLD_SERVER = os.environ.get("RUNG_OLD_SERVER")
needs_old_server = pytest.mark.skipif(not OLD_SERVER, reason="RUNG_OLD_SERVER is not set")


def schema_version(cluster):
    return int(cluster.database.primary.sql(f"SELECT version FROM {cluster.schema}.rung_schema"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_schema_of_an_earlier_format_opens_whole(new_cluster, version):
    dump = (FIXTURES / f"format-{version}.sql").read_text()
    cluster = new_cluster()
    cluster.database.primary.sql(dump)
    cluster.schema = f"format_{version}"
    assert schema_version(cluster) == version
    first = cluster.grow(2).leader()
    assert schema_version(cluster) == 2
    check_keys(first)
    check_boards(first)
    if version > 1:
        check_format_2(first)
    first.stop()
    check_queues(cluster.leader(), token=dump.splitlines()[0].removeprefix("-- token: "))


def old_cluster(new_cluster):
    cluster = new_cluster("--checkpoint-min-bytes", "64KiB")
    for _ in range(3):
        node = cluster.new_node()
        node.command = lambda new=node.command: [OLD_SERVER, *new()[1:]]
        node.start()
    return cluster


def is_old(node):
    return "command" in vars(node)


def update(node, stop):
    getattr(node, stop)()
    del node.command
    node.start()


@needs_old_server
@pytest.mark.parametrize("stop", ["stop", "kill"])
@pytest.mark.parametrize("order", ["followers first", "leader first"])
def test_a_rolling_update_loses_nothing_and_stops_no_old_node(new_cluster, order, stop):
    cluster = old_cluster(new_cluster)
    longest = 0
    with AuditedLoad(cluster) as load:
        load.await_progress()
        while old := list(filter(is_old, cluster.nodes)):
            leader = cluster.leader()
            assert leader in old and schema_version(cluster) == 1
            old.sort(key=lambda node: node is leader, reverse=order == "leader first")
            start = time.monotonic()
            update(old[0], stop)
            load.await_progress()
            longest = max(longest, time.monotonic() - start)
            checkpoints = cluster.leader().metric("rung_checkpoints_total")
            load.wait_until(
                lambda n=checkpoints: cluster.leader().metric("rung_checkpoints_total") > n,
                "a checkpoint",
            )
            assert all(node.running() for node in cluster.nodes)
        load.audit()
    assert schema_version(cluster) == 2
    cluster.await_agreement()
    print(f"\n{order}, {stop}: {load.report()}; a node's update took up to {longest:.2f} s")


@needs_old_server
def test_an_old_node_that_misses_its_turn_exits_and_cannot_start_again(new_cluster):
    cluster = old_cluster(new_cluster)
    leader, [late, heir] = cluster.leader(), cluster.followers()
    update(heir, "stop")
    late.freeze()
    update(leader, "stop")
    late.thaw()
    wait_until(lambda: not late.running(), "the old node to exit")
    assert "is in format 2" in late.log()
    assert late.refusal() == 1
    assert "tables are of version 2" in late.log()
