import json
import queue
import re
import socket
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import grpc
import pytest
from harness import refused, wait_until
from raw_http import send
from resp.resp_client import Error, encode
from rung.v1 import admin_pb2, batch_pb2, key_pb2, queue_pb2, set_pb2
from rung.v1 import leaderboard_pb2 as boards

MIB = 1 << 20
EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED
# Without this, gRPC takes in replies on the application's behalf.
NEVER_READS = [("grpc.http2.bdp_probe", 0)]


def status(server):
    return server.admin.GetStatus(admin_pb2.GetStatusRequest())


def peak_memory(server):
    """Leaves out the pages of the program and its libraries, which the kernel can take back."""
    facts = Path(f"/proc/{server.process.pid}/status").read_text()
    peak, files = (int(re.search(rf"{name}:\s*(\d+)", facts)[1]) for name in ("VmHWM", "RssFile"))
    return (peak - files) << 10


def mebibyte(key, **fields):
    members = [bytes([n]) * (MIB // 32) for n in range(32)]
    return set_pb2.SetServiceAddRequest(key=key, members=members, **fields)


def fill(client, name, written):
    """Adds keys of 1 MiB until memory is full, and notes those that were acknowledged."""
    for number in count():
        try:
            client.sets.Add(mebibyte(key := f"{name}:{number}", request_id=key))
            written.append(key)
        except grpc.RpcError as error:
            assert error.code() == EXHAUSTED, error
            if "--max-memory" in error.details():
                return


def succeeds(call):
    with suppress(grpc.RpcError, OSError, EOFError):
        return not isinstance(call(), Error)
    return False


def test_at_the_memory_limit_all_but_growth_goes_on(start):
    server, written = start("--max-memory", "64MiB"), []
    redis = server.redis()
    redis("ZADD", "z", 1, "a", 2, "b")
    server.queues.Schedule(queue_pb2.ScheduleRequest(queue="q"))
    fill(server, "k", written)
    # Buffers come and go, so bring the data itself past the limit.
    server.flags[server.flags.index("64MiB")] = "32MiB"
    redis = server.restart().redis()

    with refused(EXHAUSTED, "32 MiB"):
        server.boards.AddScore(boards.AddScoreRequest(board="b", member="mia"))
    assert redis("SADD", "s", "a").text.startswith("OOM")
    assert redis.pipeline("MULTI", "DEL z", "ZADD z 1 c", "EXEC")[-1].text.startswith("OOM")
    assert redis("ZPOPMIN", "z") == [b"a", b"1"]
    assert len(redis("SMEMBERS", written[0])) == 32
    token = server.queues.PopDue(queue_pb2.PopDueRequest(queues=["q"])).deliveries[0].token
    server.queues.Ack(queue_pb2.AckRequest(tokens=[token]))
    assert "FULL" in server.cli("status").stdout

    assert server.keys.Delete(key_pb2.KeyServiceDeleteRequest(keys=written))
    wait_until(lambda: redis("SADD", "s", "a") == 1, "writes to be taken again")


def stall_on_redis(server):
    """Clients that ask for much and never read, and others that never finish a huge command."""
    for _ in range(100):
        server.redis().socket.sendall(encode("SMEMBERS", "large") * 200)
    for _ in range(40):
        with suppress(OSError):
            server.redis().socket.sendall(b"*1\r\n$16000000\r\n" + bytes(15 * MIB))


def stall_on_grpc(server):
    read = set_pb2.SetServiceMembersRequest(key="large")
    client = server.client(options=NEVER_READS)
    unary = client.unary_stream("/rung.v1.SetService/Members")
    batch = batch_pb2.PipelineRequest(operations=[{"set_members": read}] * 2)
    calls = [unary(read.SerializeToString()) for _ in range(500)]
    return calls + [client.batch.Pipeline(iter([batch] * 20)) for _ in range(20)]


def send_huge_requests(server):
    add = server.client().unary_unary("/rung.v1.SetService/Add")
    for size in [5, 9, 60, 600]:
        assert not succeeds(lambda size=size: add(bytes(size * MIB)))


def hoard_receipts(server):
    """Each batch changes a key and has a reply of 2 MiB, which its request id would keep."""
    read = {"set_members": {"key": "large"}}
    for number in range(100):
        change = {"key_expire": {"key": "large", "ttl": {"seconds": 10_000 + number}}}
        batch = batch_pb2.ExecuteRequest(operations=[change, read, read], request_id=str(number))
        try:
            server.batch.Execute(batch)
        except grpc.RpcError as error:
            return error.details()


# 128 MiB is the default in a container of 256 MiB.
@pytest.mark.release
@pytest.mark.parametrize(("cap", "most"), [(128, 256), (256, 450)])
def test_a_flood_under_a_cap_is_refused_without_a_crash_or_a_loss(start, cap, most):
    server, written = start("--max-memory", f"{cap}MiB"), []
    server.sets.Add(mebibyte("large"))
    writers = [
        threading.Thread(target=fill, args=(server.client(), name, written)) for name in "abcd"
    ]
    for writer in writers:
        writer.start()
    stall_on_redis(server)
    for writer in writers:
        writer.join()
    stalled = stall_on_grpc(server)
    send_huge_requests(server)
    fill(server, "last", written)
    stall_on_redis(server)

    redis = server.redis()
    assert redis("SCARD", "large") == 32
    wait_until(lambda: succeeds(lambda: redis("SMEMBERS", "large")), "stalled clients to go")
    assert any(not succeeds(call.next) for call in stalled)
    assert "request ids" in hoard_receipts(server)
    peak = peak_memory(server)
    print(f"{len(written)} MiB written; the peak was {peak // MIB} MiB")
    assert peak < most * MIB

    redis = server.restart().redis()
    assert len(written) > cap / 4
    assert redis.pipeline(*(f"SCARD {key}" for key in written)) == [32] * len(written)
    assert redis("DBSIZE") == len(written) + 1


@pytest.mark.release
def test_millions_of_empty_items_are_refused_before_they_fill_memory(start):
    server = start()
    too_many = grpc.StatusCode.INVALID_ARGUMENT, "too many items"

    def empty_items(message, field):
        return bytes([message.DESCRIPTOR.fields_by_name[field].number << 3 | 2, 0]) * 2_000_000

    complete = "/rung.v1.QueueService/Complete"
    with refused(*too_many):
        server.channel.unary_unary(complete)(empty_items(queue_pb2.CompleteRequest, "tasks"))
    stream = server.channel.stream_stream("/rung.v1.QueueService/StreamDue")
    with refused(*too_many):
        next(stream(iter([empty_items(queue_pb2.StreamDueRequest, "nacks")])))
    assert b"too many items" in send(server, complete, b'{"tasks":[' + b"{}," * 2_500_000).body
    assert peak_memory(server) < 256 * MIB

    # The most members that a request can hold are read, and only then meet the call's own limit.
    members = [n.to_bytes(3) for n in range(4 * MIB // 5 - 1)]
    with refused(grpc.StatusCode.INVALID_ARGUMENT, f"members has {len(members)} items"):
        server.sets.Contains(set_pb2.SetServiceContainsRequest(key="s", members=members))


def test_watched_keys_count_as_client_memory(start):
    server = start()
    client = server.redis()
    client("WATCH", *(f"{number:500}" for number in range(2_000)))
    wait_until(lambda: status(server).client_buffers.used >= 1_000_000, "the keys to be counted")
    client("UNWATCH")
    wait_until(lambda: status(server).client_buffers.used == 0, "the keys to be let go")


def test_idle_connections_do_not_block_the_metrics_port(server):
    address = ("127.0.0.1", int(server.metrics_address.rpartition(":")[2]))
    idle = [socket.create_connection(address) for _ in range(500)]
    for unfinished in idle[::2]:
        with suppress(OSError):
            unfinished.sendall(b"GET /metrics HTTP/1.1\r\n")
    with socket.create_connection(address, timeout=10) as probe:
        probe.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        assert b" 200 " in probe.recv(100)
    assert server.metric("rung_is_leader") == 1
    for connection in idle:
        connection.close()


def test_connections_are_limited_on_each_port(start):
    server = start("--max-connections", 2)
    first, second = server.redis(), server.redis()
    assert first("PING") == second("PING") == "PONG"
    assert server.redis().read() == Error("ERR max number of clients reached")
    first.close()
    wait_until(lambda: succeeds(lambda: server.redis()("PING")), "the place to be free")

    first, second = server.client(), server.client()
    status(first), status(second)
    with refused(grpc.StatusCode.UNAVAILABLE):
        status(server.client())
    first.channel.close()
    wait_until(lambda: succeeds(lambda: status(server.client())), "the place to be free")


def test_streams_and_waiters_are_limited(start):
    server = start("--max-streams", 1, "--max-waiters", 1)
    batches = queue.Queue()
    batches.put(batch_pb2.PipelineRequest())
    stream = server.batch.Pipeline(iter(batches.get, None))
    next(stream)
    with refused(EXHAUSTED, "--max-streams"):
        next(server.admin.Backup(admin_pb2.BackupRequest()))
    batches.put(None)
    wait_until(lambda: server.cli("backup", "-", check=False, text=False).returncode == 0, "room")

    server.redis().send("BZPOPMIN", "z", 0)
    wait_until(lambda: status(server).waiters.used == 1, "the first to wait")
    assert "--max-waiters" in server.redis()("BZPOPMIN", "z", 0).text
    with refused(EXHAUSTED, "--max-waiters"):
        server.queues.PopDue(queue_pb2.PopDueRequest(queues=["q"], wait={"seconds": 30}))


def test_calls_whose_replies_are_not_taken_make_way_for_others(start):
    server = start("--max-waiters", 1)  # And so 1,002 calls.
    server.sets.Add(set_pb2.SetServiceAddRequest(key="s", members=[b"a" * 50_000, b"b" * 50_000]))
    members = server.client(options=NEVER_READS).unary_stream("/rung.v1.SetService/Members")
    read = set_pb2.SetServiceMembersRequest(key="s").SerializeToString()
    calls = [members(read) for _ in range(1_100)]
    wait_until(lambda: server.metric("rung_requests_total", code="RESOURCE_EXHAUSTED"), "a refusal")
    # Only the oldest need go: once there is room, the rest may stay as long as they like.
    wait_until(lambda: succeeds(lambda: status(server)), "room for another call")
    with pytest.raises(grpc.RpcError):
        next(calls[0])


@pytest.mark.release
def test_a_compressed_request_is_refused_without_being_inflated(server):
    request = set_pb2.SetServiceAddRequest(key="k", members=[bytes(100 * MIB)])
    before = peak_memory(server)
    for compression in grpc.Compression.Gzip, grpc.Compression.Deflate:
        with refused(grpc.StatusCode.UNIMPLEMENTED):
            server.sets.Add(request, compression=compression)
    assert peak_memory(server) - before < 50 * MIB


def test_one_batch_cannot_copy_a_key_without_end(server):
    server.sets.Add(mebibyte("large"))
    copy = {"set_union": {"keys": ["large"], "destination": "copy"}}
    operations = [copy] * 200 + [{"set_card": {"key": "copy"}}]
    *copies, read = server.batch.Execute(batch_pb2.ExecuteRequest(operations=operations)).results
    assert [result.HasField("error") for result in copies] == [False] * 128 + [True] * 72
    assert "128 MiB" in copies[-1].error.message
    assert not read.HasField("error")


def test_a_slow_reader_is_not_taken_for_a_stalled_one(start):
    server = start("--max-memory", "256MiB")
    server.sets.Add(mebibyte("large"))
    client = server.redis()
    client.socket.sendall(encode("SMEMBERS", "large") * 20 + encode("QUIT"))
    received = 0
    for _ in range(45):  # Longer than the server waits for one that reads nothing.
        received += len(client.socket.recv(60_000))
        time.sleep(0.1)
    assert received + len(client.read_to_end()) > 20 * MIB


def test_stopping_does_not_wait_for_stalled_clients(start):
    server = start()
    server.sets.Add(mebibyte("large"))
    server.redis().socket.sendall(encode("SMEMBERS", "large") * 30)
    client = server.client(options=NEVER_READS)
    backup = client.admin.Backup(admin_pb2.BackupRequest())
    backup.initial_metadata()
    server.stop()


def test_a_slow_request_is_one_json_line_whatever_its_key(start):
    server = start("--log-format", "json", "--slow-request-ms", 1)
    key = b'a"\\\n\x1b\xc3\xa9'
    server.redis()("SADD", key, *range(100_000))
    lines = [json.loads(line) for line in server.log().splitlines()]
    assert all(line.keys() >= {"time", "level", "message"} for line in lines)
    (slow,) = (line for line in lines if line["message"] == "slow request")
    assert (slow["command"], slow["key"], slow["operations"]) == ("SetAdd", key.decode(), 1)
    assert slow["duration_ms"] >= 1
