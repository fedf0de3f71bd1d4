"""A database that is away, unsafe, or has lost data."""

import socket

import grpc
import pytest
from contents import top
from harness import reason_of, refused, wait_until
from nodes import CODE, eventually, increment, unless_unavailable
from queue_helpers import counts, pop, schedule, span
from rung.v1 import key_pb2
from rung.v1 import leaderboard_pb2 as boards

ACCEPT_LOSS = "--postgres-allow-data-loss"


def test_replica_reads_go_on_while_the_database_is_away(own_database, cluster):
    leader, followers = cluster.leader(), cluster.followers()
    increment(leader)
    leader.redis()("SADD", "s", "a")
    cluster.await_agreement()
    cluster.await_roll_call(leader)
    own_database.primary.stop()

    for node in leader, *followers:
        with refused(CODE.UNAVAILABLE):
            increment(node, request_id="during")
        with refused(CODE.UNAVAILABLE):
            top(node)
        wait_until(lambda node=node: not node.status().database_reachable, "the status to say so")
        assert node.metric("rung_database_reachable") == 0
    for node in followers:
        assert top(node.replica) == {"mia": 1}
        assert node.redis()("SCARD", "s") == 1
        wait_until(lambda node=node: node.metric("rung_replica_lag_seconds") > 1, "lag to show")
    assert top(leader.replica) == {"mia": 1}, "its own memory has a write that may never commit"
    followers.pop().stop()

    own_database.primary.start()
    for node in leader, *followers:
        assert eventually(lambda node=node: increment(node, request_id="during")) == 2
        wait_until(lambda node=node: node.status().database_reachable, "the status to say so")
    cluster.await_agreement()


def test_a_follower_hides_an_expired_key_and_runs_no_timer(own_database, new_cluster):
    cluster = new_cluster().grow(2)
    leader, [follower] = cluster.leader(), cluster.followers()
    seasons = {"grace": span(1.5), "close_queue": "payouts"}
    leader.boards.CreateBoard(boards.CreateBoardRequest(board={"name": "cup", "seasons": seasons}))
    schedule(leader)
    increment(leader, board="brief")
    leader.boards.CloseSeason(boards.CloseSeasonRequest(board="cup"))
    pop(leader, lease=span(1.5))
    leader.keys.Expire(key_pb2.KeyServiceExpireRequest(key="brief", ttl=span(1.7)))
    increment(leader)
    eventually(lambda: top(follower.replica))
    own_database.primary.crash()

    def timers_work():
        return counts(follower.replica).leased, counts(follower.replica, "payouts").pending

    before = timers_work()
    wait_until(lambda: not top(follower.replica, "brief"), "the key to be hidden")
    assert follower.redis()("EXISTS", "brief") == 0
    assert top(follower.replica, "cup") == {}
    assert timers_work() == before

    own_database.primary.start()
    eventually(lambda: (counts(follower).leased, counts(follower, "payouts").pending) == (0, 1))
    cluster.await_agreement()


def test_a_write_that_no_standby_has_is_neither_acknowledged_nor_shown(own_database, new_cluster):
    own_database.add_standby()
    cluster = new_cluster().grow(2)
    leader, [follower] = cluster.leader(), cluster.followers()
    increment(leader)
    cluster.await_agreement()
    own_database.standby.stop()
    with refused(CODE.UNAVAILABLE):
        increment(leader, "ghost")

    # A commit whose wait for the standby is cancelled reports success, and becomes visible.
    cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    for _ in range(3):
        wait_until(lambda: own_database.primary.sql(cancel), "a commit that waits")
        for client in leader, leader.replica, follower.replica:
            assert unless_unavailable(lambda client=client: top(client)) in (None, {"mia": 1})

    own_database.promote()
    own_database.add_standby()
    assert eventually(lambda: increment(follower, request_id="after")) == 2
    assert all(node.running() for node in cluster.nodes)
    cluster.await_agreement()


def test_a_write_in_doubt_gets_an_error_that_no_client_retries(own_database, new_cluster):
    own_database.add_standby()
    leader = new_cluster().grow(1).leader()
    redis, later = leader.redis(), leader.redis()
    assert redis("ZINCRBY", "z", 1, "a") == later("ZSCORE", "z", "a") == b"1"
    own_database.standby.stop()

    # The blocking pop starts a request of its own, which never reaches the engine.
    redis.socket.sendall(b"ZSCORE z a\nZINCRBY z 1 a\nBZPOPMIN z 0\nZINCRBY z 10 a\n")
    with pytest.raises(grpc.RpcError) as in_doubt:
        increment(leader)
    with pytest.raises(grpc.RpcError) as not_run:
        increment(leader)
    assert (reason_of(in_doubt.value), reason_of(not_run.value)) == ("IN_DOUBT", "NOT_LEADER")
    prefixes = [redis.read().text.split()[0] for _ in range(4)]
    assert prefixes == ["INDOUBT", "INDOUBT", "TRYAGAIN", "TRYAGAIN"]
    assert redis.read_to_end() == b""
    assert later("ZINCRBY", "z", 100, "a").text.startswith("TRYAGAIN")

    own_database.standby.start()
    eventually(lambda: increment(leader, request_id="after"))
    assert leader.redis()("ZSCORE", "z", "a") in (b"1", b"2")


def test_nodes_stop_when_the_database_has_lost_what_it_committed(own_database, new_cluster):
    own_database.add_standby(synchronous=False)
    refuser = new_cluster().new_node()
    assert refuser.refusal() != 0
    assert "asynchronous" in refuser.log() and ACCEPT_LOSS in refuser.log()

    cluster = new_cluster(ACCEPT_LOSS).grow(3)
    increment(cluster.leader())
    flushed = own_database.primary.sql("SELECT pg_current_wal_lsn()")
    replayed = f"SELECT pg_last_wal_replay_lsn() >= '{flushed}'"
    wait_until(lambda: own_database.standby.sql(replayed) == "t", "the standby to have that")
    own_database.standby.stop()
    increment(cluster.leader())
    cluster.await_agreement()
    own_database.promote()
    for node in cluster.nodes:
        assert node.process.wait(timeout=30) == 1
        assert "lost" in node.log()
    assert top(cluster.nodes[0].start()) == {"mia": 1}, "a restart accepts what is left"


def test_a_database_without_fsync_needs_the_flag(own_database, new_cluster):
    own_database.primary.configure("fsync", "off")
    node = new_cluster().new_node()
    assert node.refusal() != 0
    assert "fsync" in node.log() and ACCEPT_LOSS in node.log()
    node.flags.append(ACCEPT_LOSS)
    assert increment(node.start()) == 1


def test_a_write_is_durable_even_if_the_database_commits_lazily(own_database, new_cluster):
    own_database.primary.configure("synchronous_commit", "off")
    own_database.primary.configure("wal_writer_delay", "10s")
    leader = new_cluster().grow(1).leader()
    increment(leader)
    own_database.primary.crash()
    own_database.primary.start()
    assert eventually(lambda: increment(leader, request_id="after")) == 2


def test_a_connection_that_cannot_work_stops_the_start_and_hides_the_password(new_cluster):
    cluster = new_cluster()
    database, password = cluster.database, cluster.database.password
    good = database.conninfo(cluster.schema)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        nowhere = database.conninfo(cluster.schema, port)
        for conninfo, complaint in [
            (nowhere, "refused"),
            (f"postgresql://rung:{password}@127.0.0.1:{port}/postgres", "refused"),
            (good.replace(password, f"{password}-wrong"), "authentication failed"),
            (database.conninfo("missing"), "CREATE SCHEMA"),
            (database.conninfo("public"), "CREATE SCHEMA"),
            (f"{good} colour=red", ""),
            (f"host=127.0.0.1 port={port} password=two {password}", ""),
            (f"postgresql://rung:{password}%zz@127.0.0.1:{port}/postgres", ""),
        ]:
            node = cluster.new_node(conninfo=conninfo)
            assert node.refusal() in (1, 2), node.log()
            assert node.log() and complaint in node.log()
            assert password not in node.log()
        unquoted = cluster.new_node("user=rung", f"password={password}", conninfo=nowhere)
        assert unquoted.refusal() == 2
        assert password not in unquoted.log()
    node = cluster.new_node().start()
    assert password not in node.log() + node.scrape() + node.cli("status").stdout


@pytest.mark.parametrize("flags", [["--in-memory"], ["--data-dir", "data"]])
def test_there_is_one_place_for_the_log(new_cluster, flags):
    node = new_cluster().new_node(*flags)
    assert node.refusal() == 2
    assert "--postgres" in node.log() and flags[0] in node.log()


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]"])
def test_a_wildcard_is_no_address_to_advertise(new_cluster, host):
    cluster = new_cluster("--insecure")
    # The missing schema ends the start before any port opens, if nothing else has.
    node = cluster.new_node(conninfo=cluster.database.conninfo("missing"))
    node.address = node.address.replace("127.0.0.1", host)
    assert node.refusal() == 2
    assert "--advertise" in node.log()
