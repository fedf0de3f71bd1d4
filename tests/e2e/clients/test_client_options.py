"""Tokens, TLS, addresses and replica reads."""

from functools import partial

import pytest
from clients import GRANTS, secret, token_file
from harness import free_port, wait_until


@pytest.fixture
def secured(start_server, tmp_path):
    (tmp_path / "tokens").write_text(token_file(GRANTS))
    return start_server("--token-file", tmp_path / "tokens")


def test_a_token_goes_with_every_kind_of_call(secured, connect):
    client = connect(secured, token=secret("write"))
    assert client.result(client.add()) == 1
    assert client.result(client.add(request_id="alone")) == 2
    assert client.result(client.top(replica=True)) == 1
    client.watch()
    client.await_top("mia")


def test_a_wrong_token_fails_every_kind_of_call_without_retries(secured, connect):
    client = connect(secured, token=secret("nobody"))
    calls = client.add(), client.top(), client.add(request_id="x"), client.watch(), client.work()
    for call in calls:
        assert client.failure(call)[:3] == ("UNAUTHENTICATED", "", False)


def test_a_call_that_a_token_may_not_make_fails_alone(secured, connect):
    reader = connect(secured, token=secret("read"))
    write, read = reader.add(), reader.top()
    assert reader.failure(write)[:3] == ("PERMISSION_DENIED", "", False)
    assert reader.result(read) == 0

    european = connect(secured, token=secret("eu-write"))
    outside, inside = european.add(board="us:b"), european.add(board="eu:b")
    assert european.failure(outside).code == "PERMISSION_DENIED"
    assert european.result(inside) == 1


def test_tls_checks_both_sides(start_server, connect, ours, theirs):
    server = start_server(
        "--tls-cert", ours.cert, "--tls-key", ours.key, "--tls-client-ca", ours.ca
    )
    right = {"ca": ours.ca, "cert": ours.cert, "key": ours.key, "server_name": "rung.test"}
    wrong = [right | {"ca": theirs.ca}, right | {"server_name": "other.test"}, {"ca": ours.ca}]
    refused = [connect(server, tls=tls) for tls in wrong]
    for client, call in [(client, client.add(timeout_ms=500)) for client in refused]:
        assert client.failure(call)[:3] == ("DEADLINE_EXCEEDED", "", False)
    client = connect(server, tls=right)
    assert client.result(client.add()) == 1


def test_a_dead_first_address_does_not_matter(server, connect):
    client = connect(f"127.0.0.1:{free_port()}", f"localhost:{server.grpc_port}")
    assert client.result(client.add()) == 1
    assert client.result(client.add(request_id="alone")) == 2
    assert client.result(client.top(replica=True)) == 1


def test_replica_reads_spread_over_the_nodes_and_outlive_one(cluster, connect_all):
    followers = cluster.followers()
    clients = connect_all(cluster.leader(), *followers, replica=True)
    for client in clients:
        client.result(client.add())
    cluster.await_agreement()

    def read(client):
        assert [client.result(client.top()) for _ in range(10)] == [1] * 10

    def each_has_answered(client, before):  # A call that a node forwards is counted by the leader.
        read(client)
        return all(node.metric("rung_requests_total") > before[node] + 5 for node in before)

    for client in clients:
        before = {node: node.metric("rung_requests_total") for node in cluster.nodes}
        wait_until(partial(each_has_answered, client, before), f"{client.name} to read every node")
    followers[0].kill()
    for client in clients:
        read(client)
