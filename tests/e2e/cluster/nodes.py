"""Several rungd that share one log in PostgreSQL, and shorthand for asking them things."""

import itertools
import signal
from contextlib import ExitStack

import grpc
from clients import Client
from contents import contents
from google.protobuf.json_format import MessageToDict
from harness import Server, free_port, freeze, wait_until
from resp.resp_client import RespClient
from rung.v1 import admin_pb2, key_pb2, sorted_set_pb2
from rung.v1 import leaderboard_pb2 as boards

CODE = grpc.StatusCode


class Node(Server):
    """Has Server's stubs, and in `replica` the same ones with the header for replica reads."""

    def __init__(self, folder, *flags, credentials=None):
        self.redis_port = free_port()
        self.http_address = f"127.0.0.1:{free_port()}"
        ports = [
            "--resp-listen",
            f"127.0.0.1:{self.redis_port}",
            "--http-listen",
            self.http_address,
        ]
        super().__init__(folder, *ports, *flags)
        self.credentials = credentials or {}
        self.frozen = False
        self.starts = itertools.count(1)
        self.connections = ExitStack()

    def launch(self):
        self.log_path = self.folder / f"rungd.{next(self.starts)}.log"
        return super().launch()

    def connect(self):
        client = self.client()
        self.channel, self.replica = client.channel, self.client(read="replica")
        for name in self.SERVICES:
            setattr(self, name, getattr(client, name))

    def client(self, read=None, **credentials):
        """A connection of its own, whose calls have `read` as their rung-read header."""
        client = Client(self, **{**self.credentials, **credentials})
        if read:
            client.metadata.append(("rung-read", read))
        self.connections.callback(client.channel.close)
        return client

    def redis(self):
        client = RespClient(self.redis_port)
        self.connections.callback(client.close)
        return client

    def status(self):
        return self.admin.GetStatus(admin_pb2.GetStatusRequest()).cluster

    def roles(self):
        return {row["address"]: row["role"] for row in MessageToDict(self.status())["nodes"]}

    def memory(self, keys):
        """The contents of these keys by replica reads, if it has no others and forwarded none."""
        forwarded = self.metric("rung_forwarded_total")
        found = contents(self.replica, keys)
        count = self.replica.keys.Count(key_pb2.KeyServiceCountRequest()).count
        own = self.metric("rung_forwarded_total") == forwarded
        return found if own and count == len(keys) else None

    def freeze(self):
        freeze(self.process)
        self.frozen = True

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)
        self.frozen = False

    def leads(self):
        return self.running() and not self.frozen and self.metric("rung_is_leader") == 1

    def refusal(self):
        """Starts, expects to exit without serving, and returns the exit code."""
        self.launch()
        wait_until(lambda: "serving gRPC" in self.log() or not self.running(), "rungd to exit")
        assert "serving gRPC" not in self.log()
        return self.process.returncode

    def close(self):
        self.connections.close()
        if self.frozen:
            self.thaw()
        super().close()


class Cluster:
    """Nodes with the same flags and a schema of their own. The first to start leads."""

    def __init__(self, database, folder, *flags, credentials=None):
        self.database, self.folder = database, folder
        self.flags, self.credentials = flags, credentials
        self.schema = database.new_schema()
        self.nodes = []

    def new_node(self, *flags, conninfo=None):
        """Does not start it."""
        flags = ["--postgres", conninfo or self.database.conninfo(self.schema), *self.flags, *flags]
        folder = self.folder / f"{self.schema}.node{len(self.nodes)}"
        self.nodes.append(Node(folder, *flags, credentials=self.credentials))
        return self.nodes[-1]

    def grow(self, count):
        """Starts them all at once, as a Deployment does."""
        for node in [self.new_node().launch() for _ in range(count)]:
            node.await_serving()
        return self

    def leader(self, other_than=None):
        def find():
            return next((n for n in self.nodes if n is not other_than and n.leads()), None)

        return wait_until(find, "a leader")

    def followers(self):
        leader = self.leader()
        return [node for node in self.nodes if node is not leader and node.running()]

    def await_roll_call(self, node):
        """Waits until this node's status lists every node, each in its role."""
        expected = {follower.address: "ROLE_FOLLOWER" for follower in self.followers()}
        expected[self.leader().address] = "ROLE_LEADER"
        wait_until(lambda: node.roles() == expected, "every node's row")

    def await_agreement(self):
        """Waits until each running node's own memory holds what default reads show."""
        expected = eventually(lambda: contents(self.leader()))
        for node in filter(Node.running, self.nodes):
            try:
                eventually(lambda node=node: node.memory(expected) == expected)
            except TimeoutError:
                assert node.memory(expected) == expected
        return expected

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with ExitStack() as stack:
            for node in self.nodes:
                stack.callback(node.close)


def unless_unavailable(call):
    try:
        return call()
    except grpc.RpcError as error:
        if error.code() != CODE.UNAVAILABLE:
            raise


def eventually(call):
    """Repeats the call while it is UNAVAILABLE or its result is false."""
    return wait_until(lambda: unless_unavailable(call), "a true answer")


def increment(client, member="mia", board="b", **fields):
    mode = boards.SCORE_MODE_INCREMENT
    request = boards.AddScoreRequest(board=board, member=member, score=1, mode=mode, **fields)
    return client.boards.AddScore(request).entry.score


def rewrite_ballast(client, turn, **options):
    """Logs 100 KB, and leaves the data no larger than the turn before did."""
    members = [{"member": b"%d" % n + b"." * 10_000, "score": turn} for n in range(10)]
    request = sorted_set_pb2.SortedSetServiceAddRequest(key="ballast", members=members)
    client.sorted_sets.Add(request, **options)


def write_through_checkpoints(leader, count):
    """Returns how many bytes of ballast that took."""
    goal = leader.metric("rung_checkpoints_total") + count
    for turn in range(1, 100 * count):
        rewrite_ballast(leader, turn)
        if leader.metric("rung_checkpoints_total") >= goal:
            return turn * 100_000
    raise AssertionError("checkpoints have stopped")
