"""What clients see when a node gets SIGTERM.

RUNG_ROLLING_RESTARTS sets how many times the whole cluster is restarted; pytest -s shows the tally.
"""

import json
import os
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import grpc
import pytest
from contents import top
from harness import ROOT, wait_until
from queue_helpers import span
from rung.v1 import leaderboard_pb2 as boards
from rung.v1 import queue_pb2
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub
from rung.v1.queue_pb2_grpc import QueueServiceStub

ROLLING_RESTARTS = int(os.environ.get("RUNG_ROLLING_RESTARTS", "2"))
ALL_OK = {"AddScore OK", "TopN OK", "PopDue OK"}


def connect(target):
    config = (ROOT / "docs/service-config.json").read_text()
    options = [("grpc.service_config", config), ("grpc.use_local_subchannel_pool", 1)]
    return grpc.insecure_channel(target, options)


def one_point(board):
    mode = boards.SCORE_MODE_INCREMENT
    return boards.AddScoreRequest(board=board, member="mia", score=1, mode=mode)


def targets(cluster):
    """Each falls back on the other nodes, as a load balancer would, and prefers another."""
    addresses = [node.address for node in cluster.nodes]
    return ["ipv4:" + ",".join(addresses[i:] + addresses[:i]) for i in range(len(addresses))]


@contextmanager
def node_load(*targets):
    """Once it ends, the counter that it gave has how many calls ended in each way."""
    subprocess.run([ROOT / "scripts/node-modules"], check=True)
    endings = Counter()
    command = ["node", ROOT / "tests/e2e/cluster/stub_load.js", *targets]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield endings
        endings.update(json.loads(process.communicate(timeout=60)[0]))


@contextmanager
def python_load(*targets):
    """The same calls as node_load makes."""
    endings, stopping = Counter(), Event()

    def repeat(method, call, request):
        seen = Counter()
        while not stopping.is_set():
            try:
                call(request, timeout=30)
                seen[f"{method} OK"] += 1
            except grpc.RpcError as error:
                print(method, error.details())
                seen[f"{method} {error.code().name}"] += 1
                time.sleep(0.05)
        return seen

    wait = queue_pb2.PopDueRequest(queues=["empty"], wait=span(0.5))
    channels = [connect(target) for target in targets]
    with ThreadPoolExecutor(5 * len(channels)) as pool:
        loops = []
        for channel in channels:
            stub = LeaderboardServiceStub(channel)
            calls = [("AddScore", stub.AddScore, one_point("python"))] * 3 + [
                ("TopN", stub.TopN, boards.TopNRequest(board="python")),
                ("PopDue", QueueServiceStub(channel).PopDue, wait),
            ]
            loops += [pool.submit(repeat, *call) for call in calls]
        try:
            yield endings
        finally:
            stopping.set()
    for loop in loops:
        endings.update(loop.result())
    for channel in channels:
        channel.close()


def await_traffic(server):
    for board in "node", "python":
        goal = top(server, board).get("mia", 0) + 30
        wait_until(lambda b=board, goal=goal: top(server, b).get("mia", 0) > goal, "traffic")


def test_a_rolling_restart_fails_no_call_and_applies_each_once(cluster):
    with node_load(*targets(cluster)) as node, python_load(*targets(cluster)) as python:
        for _ in range(ROLLING_RESTARTS):
            for server in cluster.nodes:
                await_traffic(server)
                server.stop()
                server.start()
        await_traffic(cluster.leader())
    print(f"\nNode: {dict(node)}\nPython: {dict(python)}")
    for board, endings in ("node", node), ("python", python):
        assert endings.keys() == ALL_OK
        assert top(cluster.leader(), board) == {"mia": endings["AddScore OK"]}


def test_the_restart_of_a_lone_server_fails_no_call_that_waits_for_it(server):
    with node_load(server.address) as node, python_load(server.address) as python:
        await_traffic(server)
        server.stop()
        server.start()
        await_traffic(server)
    for board, endings in ("node", node), ("python", python):
        assert endings.keys() <= ALL_OK
        assert top(server, board) == {"mia": endings["AddScore OK"]}


def test_a_client_that_was_idle_during_the_stop_fails_no_call(cluster):
    with connect(targets(cluster)[0]) as channel:
        add_score = LeaderboardServiceStub(channel).AddScore
        assert add_score(one_point("b"), timeout=30).entry.score == 1
        cluster.nodes[0].stop()
        assert add_score(one_point("b"), timeout=30).entry.score == 2


@pytest.mark.parametrize("leads", [True, False])
def test_a_wait_on_a_node_that_stops_ends_with_no_tasks(cluster, leads):
    leader = cluster.leader()
    node = next(node for node in cluster.nodes if (node is leader) == leads)
    pop_due = QueueServiceStub(node.channel).PopDue
    waiting = pop_due.future(queue_pb2.PopDueRequest(queues=["q"], wait=span(60)))
    wait_until(lambda: leader.metric("rung_waiters") == 1, "the call to wait")
    node.stop()
    assert not waiting.result().deliveries
