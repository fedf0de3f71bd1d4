"""How the HTTP port reads requests, and what it does about clients that cost too much."""

import json
import socket

import pytest
from connect import envelope
from google.protobuf.json_format import MessageToJson
from harness import wait_until
from queue_helpers import schedule
from raw_http import ADD_SCORE, dial, error_of, receive, request, send, until_closed
from rung.v1 import leaderboard_pb2 as boards

BODY = b'{"board":"b","member":"mia"}'
CHUNKED = {"content_length": None, "transfer_encoding": "chunked"}


def test_pipelined_requests_are_answered_in_order_even_after_a_half_close(start):
    increment = request(body=b'{"board":"b","member":"m","score":1,"mode":"SCORE_MODE_INCREMENT"}')
    pair = increment + request("/icon.svg", b"", method="HEAD")
    connection = dial(start().http_address, pair * 400)
    connection.shutdown(socket.SHUT_WR)
    bodies = [part.split(b"\r\n\r\n")[1] for part in until_closed(connection).split(b"HTTP/")[1:]]
    assert [json.loads(body)["entry"]["score"] for body in bodies[::2]] == list(range(1, 401))
    assert bodies[1::2] == [b""] * 400


def test_a_request_may_come_in_chunks_and_a_byte_at_a_time(start):
    chunks = b"5\r\n%s\r\n%x;a=b\r\n%s\r\n" % (BODY[:5], len(BODY) - 5, BODY[5:])
    with dial(start().http_address) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in request(body=chunks + b"0\r\nOrigin: null\r\n\r\n", **CHUNKED):
            connection.sendall(bytes([byte]))
        assert receive(connection).status == 200


def test_a_client_that_expects_to_be_asked_for_the_body_is(start):
    with dial(start().http_address, request(expect="100-continue")[: -len(BODY)]) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(BODY)
        assert receive(connection).status == 200


def test_a_stream_reaches_a_proxy_that_speaks_http_1_0(start):
    backup = request(
        "/rung.v1.AdminService/Backup", envelope(b""), content_type="application/connect+proto"
    )
    response = until_closed(dial(start().http_address, backup.replace(b"/1.1", b"/1.0")))
    assert b"chunked" not in response and response.endswith(b"\x02\0\0\0\x02{}")


def test_a_malformed_or_oversized_request_is_refused_and_nothing_after_it_runs(start):
    server = start()
    for data, status in [
        (request(body=b"", content_length=9 << 20), 413),
        (request(body=b"900000\r\n", **CHUNKED), 413),
        (request(cookie="x" * 20_000), 431),
        (request(**{f"h{n}": n for n in range(101)}), 431),
        (request(body=b"1;" + b"x" * 40_000, **CHUNKED), 431),
        (request(content_length=-1), 400),
        (request(**{"Content-Length": 5}), 400),
        (request(transfer_encoding="chunked"), 400),
        (request(body=b"", content_length=None, transfer_encoding="gzip"), 400),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400),
        (b"\x16\x03\x01\x02\x00", 400),
    ]:
        responses = until_closed(dial(server.http_address, data + request()))
        assert responses.startswith(b"HTTP/1.1 %d" % status), data[:200]
        assert responses.count(b"\r\n\r\n") == 1
    assert server.metric("rung_keys") == 0
    too_long = b'{"board":"%s"}' % (b"x" * (5 << 20))
    assert "limit is 4 MiB" in error_of(send(server, ADD_SCORE, too_long))[2]


def test_a_large_body_is_not_awaited_from_a_stranger(secured):
    assert send(secured, ADD_SCORE, b"", content_length=1 << 20).status == 401


@pytest.mark.release  # It takes ten seconds, so once is enough.
def test_clients_that_are_slow_to_send_are_dropped_and_hold_up_nobody(start):
    server = start()
    kept_alive = dial(server.http_address, request())
    assert receive(kept_alive).status == 200
    silent = dial(server.http_address)
    stalled = [dial(server.http_address, request()[:cut]) for cut in (3, 60, -1)]
    assert send(server).status == 200
    assert until_closed(silent) == b""
    assert [until_closed(connection)[:12] for connection in stalled] == [b"HTTP/1.1 408"] * 3
    with kept_alive:
        kept_alive.sendall(request())
        assert receive(kept_alive).status == 200


def test_a_connection_too_many_is_told_so(start):
    server = start("--max-connections", 2)
    with dial(server.http_address), dial(server.http_address):
        assert b"--max-connections" in until_closed(dial(server.http_address))


def start_with_large_top(start):
    """Its top is over 1 MB, and its client buffers take 32 MiB."""
    server = start("--max-memory", "256MiB")
    scores = [{"board": "b", "member": str(n), "metadata": bytes(1024)} for n in range(1000)]
    server.boards.AddScores(boards.AddScoresRequest(scores=scores))
    return server


def watch_without_reading(server, codec, n):
    """Returns once the first message has begun to come."""
    watch = boards.WatchTopNRequest(board="b", n=n)
    body = envelope(MessageToJson(watch).encode() if codec == "json" else watch.SerializeToString())
    connection = socket.socket()
    connection.settimeout(60)
    # So that the kernel does not take the message on the client's behalf.
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1000)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", int(server.http_address.rpartition(":")[2])))
    path = "/rung.v1.LeaderboardService/WatchTopN"
    connection.sendall(request(path, body, content_type=f"application/connect+{codec}"))
    received = b""
    while not received.partition(b"\r\n\r\n")[2]:
        received += connection.recv(1000) or pytest.fail("the connection was closed")
    return connection


@pytest.mark.parametrize("codec", ["json", "proto"])
def test_watchers_that_do_not_read_share_one_top(start, codec):
    server = start_with_large_top(start)
    stalled = [watch_without_reading(server, codec, 1000) for _ in range(50)]
    assert 1 << 19 < server.metric("rung_client_memory_used_bytes") < 8 << 20
    watch = server.client(http=codec).boards.WatchTopN(boards.WatchTopNRequest(board="b", n=1000))
    assert [entry.member for entry in next(watch).entries] == [str(n) for n in range(1000)]
    watch.cancel()
    for connection in stalled:
        connection.close()
    wait_until(lambda: server.metric("rung_client_memory_used_bytes") == 0, "it to be given back")


def test_json_tops_that_differ_stay_within_the_client_buffers(start):
    server = start_with_large_top(start)
    stalled = [watch_without_reading(server, "json", 1000 - n) for n in range(40)]
    assert server.metric("rung_client_memory_used_bytes") < 36 << 20
    for connection in stalled:
        connection.close()


@pytest.mark.release
def test_clients_that_hold_scarce_memory_are_dropped(start):
    server = start("--max-memory", "256MiB")
    schedule(server, "t", payload=b"x" * 1_000_000)
    large_reads = request("/rung.v1.QueueService/GetTask", b'{"queue":"q","id":"t"}') * 10
    unfinished = request(body=b" " * (7 << 20))[:-1]
    hoarders = [dial(server.http_address, data) for data in (large_reads, unfinished) * 3]

    def used():
        return server.metric("rung_client_memory_used_bytes")

    wait_until(lambda: used() > 16 << 20, "them to be counted")
    assert send(server).status == 200
    wait_until(lambda: used() < 16 << 20, "them to be dropped", timeout=9)
    for connection in hoarders:
        connection.close()
    wait_until(lambda: used() == 0, "all of it to be given back")
