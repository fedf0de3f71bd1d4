"""A client that misbehaves loses its own connection, and harms no other."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from harness import Server, freeze, wait_until
from resp_client import encode

MEMBERS = [b"%d" % i + b"x" * 60_000 for i in range(20)]


def test_the_port_is_closed_unless_asked_for(server, rung):
    assert "Redis" not in server.log()
    assert f"Redis protocol on 127.0.0.1:{rung.port}" in rung.log()


def test_an_unusable_address_is_explained(rung, tmp_path):
    for address in [f"127.0.0.1:{rung.port}", "127.0.0.1:70000"]:
        command = Server(tmp_path / "second", "--in-memory", "--resp-listen", address).command()
        done = subprocess.run(command, capture_output=True, text=True, timeout=30)
        assert done.returncode == 1
        assert "give --resp-listen a free HOST:PORT" in done.stderr


def test_a_client_that_closes_its_half_still_gets_its_replies(client):
    client.socket.sendall(b'SADD s "a b"\r\n\r\nsmembers s\nBZPOPMIN z 0\nPING\n')
    client.socket.shutdown(socket.SHUT_WR)
    assert client.read_to_end() == b":1\r\n*1\r\n$3\r\na b\r\n"


def test_nothing_runs_after_quit(rung, client, connect):
    client.socket.sendall(b"SADD s a\nQUIT\nSADD s b\n")
    assert client.read_to_end() == b":1\r\n+OK\r\n"
    assert connect(rung)("SCARD", "s") == 1


def test_a_bad_frame_ends_only_its_connection(rung, client, connect):
    frames = [
        b"*2\r\n$4\r\nECHO\r\n$600000000\r\n",
        b"*99999999\r\n",
        b"*1\r\n+PING\r\n",
        b"x" * 100_000,
        b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n",
    ]
    for frame in frames:
        offender = connect(rung)
        offender.socket.sendall(b"PING\r\n" + frame + b"SADD s a\r\n")
        assert offender.read() == "PONG"
        assert offender.read().text.startswith("ERR Protocol error")
        assert offender.read_to_end() == b""
    assert client("DBSIZE") == 0


def test_a_large_command_arrives_in_pieces(client):
    assert client("SADD", "s", *range(50_000)) == 50_000


def test_a_whole_pipeline_may_be_sent_before_any_of_it_is_read(client):
    client.socket.sendall(encode("ECHO", "x" * 10_000) * 3000)
    assert all(len(client.read()) == 10_000 for _ in range(3000))


def test_large_replies_are_paced_and_keep_their_order(rung, client):
    client("SADD", "big", *MEMBERS)
    commands = ["SMEMBERS big", "MULTI", "SMEMBERS big", "ZINCRBY z 1 a", "EXEC"] * 40
    replies = client.pipeline(*commands)
    assert all(len(members) == 20 for members in replies[::5])
    assert [(len(members), int(count)) for members, count in replies[4::5]] == [
        (20, count) for count in range(1, 41)
    ]
    assert rung.metric("rung_requests_total", method="redis") > 8


def test_other_clients_are_served_during_a_pipeline_of_costly_commands(rung, client, connect):
    client("SADD", "big", *range(20_000))
    rounds = 40
    other = connect(rung)
    other("PING")
    client.socket.sendall(b"SINTERCARD 2 big big\nZINCRBY done 1 rounds\n" * rounds)
    seen = set()
    while rounds not in seen:
        seen.add(int(other("ZSCORE", "done", "rounds") or 0))
    assert seen - {0, rounds}
    replies = [int(client.read()) for _ in range(2 * rounds)]
    assert replies[::2] == [20_000] * rounds
    assert replies[1::2] == list(range(1, rounds + 1))


def test_a_transaction_with_huge_replies_still_runs_whole(client):
    client("SADD", "big", *MEMBERS)
    replies = client.pipeline("MULTI", *["SMEMBERS big"] * 300, "SADD s a", "EXEC")[-1]
    assert len(replies[0]) == 20
    assert "its reply was dropped" in replies[-2].text
    assert replies[-1] == 1


def test_a_client_that_never_reads_is_dropped(rung, client, connect):
    client("SADD", "big", *MEMBERS)
    offender = connect(rung)
    offender("PING")
    offender.socket.sendall(b"SMEMBERS big\nZINCRBY ran 1 times\n" * 2000)
    wait_until(lambda: client.info()["connected_clients"] == "1", "the client to be dropped")
    assert int(client("ZSCORE", "ran", "times")) < 100
    with pytest.raises((EOFError, ConnectionResetError, ValueError)):
        while True:
            offender.read()


def test_clients_that_ask_for_much_and_never_read_do_not_hold_up_another(rung, client, connect):
    client("SADD", "big", *MEMBERS)
    offenders = [connect(rung) for _ in range(200)]
    assert {offender("PING") for offender in offenders} == {"PONG"}
    freeze(rung.process)  # So that all of them are ahead of it.
    for offender in offenders:
        offender.socket.sendall(b"ZINCRBY ran 1 times\nSMEMBERS big\n" * 100)
    client.send("ZSCORE", "ran", "times")
    rung.process.send_signal(signal.SIGCONT)
    assert int(client.read()) < 50


def test_a_silent_client_is_probed_after_five_minutes(rung, client):
    def seconds_to_probe():
        ends = f":{rung.port:04X}", f":{client.socket.getsockname()[1]:04X}"
        for row in map(str.split, Path("/proc/net/tcp").read_text().splitlines()):
            if row[1].endswith(ends[0]) and row[2].endswith(ends[1]) and row[5].startswith("02:"):
                return int(row[5][3:], 16) / os.sysconf("SC_CLK_TCK")

    client("PING")
    assert 250 < wait_until(seconds_to_probe, "the keepalive timer") <= 300
