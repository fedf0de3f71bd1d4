import json
import os
import queue
import subprocess

import grpc
import pytest
import redis
from clients import GRANTS, secret, token_file
from harness import BIN, RUNGD, Server, refused, wait_until
from resp.resp_client import Error
from rung.v1 import batch_pb2, key_pb2, queue_pb2
from rung.v1 import leaderboard_pb2 as boards

UNKNOWN = grpc.StatusCode.UNAUTHENTICATED


def increment(client, board, **fields):
    mode = boards.SCORE_MODE_INCREMENT
    request = boards.AddScoreRequest(board=board, member="mia", score=1, mode=mode, **fields)
    return client.boards.AddScore(request).entry.score


def without(name):
    return token_file({other: grant for other, grant in GRANTS.items() if other != name})


def test_listings_show_only_the_prefix(secured):
    admin, eu = secured.client("admin"), secured.client("eu-admin")
    for region in "asia", "eu", "us":
        increment(admin, f"{region}:board")
        admin.queues.Schedule(queue_pb2.ScheduleRequest(queue=f"{region}:queue"))

    for page in {}, {"prefix": "e"}, {"page_size": 1}:
        listed = eu.boards.ListBoards(boards.ListBoardsRequest(**page))
        assert ([b.board.name for b in listed.boards], listed.next_page_token) == (["eu:board"], "")
        listed = eu.queues.ListQueues(queue_pb2.ListQueuesRequest(**page))
        assert ([q.name for q in listed.queues], listed.next_page_token) == (["eu:queue"], "")
    wider = admin.boards.ListBoards(boards.ListBoardsRequest(page_size=2)).next_page_token
    with refused(grpc.StatusCode.INVALID_ARGUMENT, "page_token"):
        eu.boards.ListBoards(boards.ListBoardsRequest(page_token=wider))
    keys = eu.keys.List(key_pb2.KeyServiceListRequest()).keys
    assert sorted(key.key for key in keys) == ["eu:board", "eu:queue"]

    client, other = secured.redis("eu-read"), secured.redis("admin")
    assert sorted(client("KEYS", "*")) == [b"eu:board", b"eu:queue"]
    assert sorted(client("SCAN", 0, "COUNT", 100)[1]) == [b"eu:board", b"eu:queue"]
    assert client("KEYS", "us:*") == []
    assert ("db0" in client.info(), "db0" in other.info()) == (False, True)
    assert [c("CLIENT", "LIST").count(b"\n") for c in (client, other)] == [1, 2]

    assert eu.boards.EraseMember(boards.EraseMemberRequest(member="mia")).boards == 1
    assert increment(admin, "us:board") == 2


def test_request_ids_belong_to_the_name_of_a_token(secured):
    assert increment(secured.client("write"), "b", request_id="once") == 1
    assert increment(secured.client("admin"), "b", request_id="once") == 2
    secured.rewrite(f"write write {secret('rotated')}\n")
    assert increment(secured.client("rotated"), "b", request_id="once") == 1


def test_a_refused_command_spoils_its_whole_transaction(secured):
    client = secured.redis("eu-write")
    *_, outcome = client.pipeline("SADD eu:s a", "MULTI", "DEL eu:s", "SADD us:s a", "EXEC")
    assert outcome.text.startswith("NOPERM")
    assert client("SMEMBERS", "eu:s") == [b"a"]


def test_each_command_of_a_pipeline_runs_as_whoever_was_logged_in_then(secured):
    as_reader, as_writer = (f"AUTH {secret(name)}" for name in ("read", "write"))
    commands = ["SADD s a", as_reader, "SADD s b", as_writer, "SADD s c", as_reader, "SADD s d"]
    client = secured.redis()
    client.pipeline(*commands)
    assert client("SMEMBERS", "s") == [b"c"]
    assert "inside MULTI" in client.pipeline("MULTI", as_writer, "EXEC")[2][0].text


def test_redis_clients_log_in_with_auth_or_hello(secured):
    for user in None, "default":
        with redis.Redis("127.0.0.1", secured.port, username=user, password=secret("read")) as r:
            assert r.scard("s") == 0
    client = secured.redis()
    assert isinstance(client("HELLO", 3, "AUTH", "default", "wrong"), Error)
    assert client("HELLO", 3, "AUTH", "default", secret("write"))[b"proto"] == 3
    assert client("SADD", "s", "a") == 1


def test_a_client_without_a_token_cannot_send_much(secured):
    client = secured.redis()
    client.socket.sendall(b"*2\r\n$4\r\nAUTH\r\n$9000000\r\n" + b"x" * 30_000)
    assert client.read_to_end().startswith(b"-NOAUTH")
    client = secured.redis()
    client.socket.sendall(b"a\n" * 20_000)
    assert client.read_to_end().count(b"\n") == 33


def test_refusals_on_the_redis_port_are_counted(secured):
    secured.redis().pipeline("SCARD s", "AUTH wrong")
    secured.redis("read")("SADD", "s", "a")
    for code, count in ("UNAUTHENTICATED", 2), ("PERMISSION_DENIED", 1):
        assert secured.metric("rung_requests_total", method="redis", code=code) == count


def test_revoking_a_token_ends_its_streams_waits_and_connections(secured):
    client, bystander = secured.client("write"), secured.redis("admin")
    increment(client, "b")
    watch = client.boards.WatchTopN(boards.WatchTopNRequest(board="b"))
    batches = queue.Queue()
    batches.put(batch_pb2.PipelineRequest())
    pipeline = client.batch.Pipeline(iter(batches.get, None))
    next(watch), next(pipeline)
    pop = client.unary_stream("/rung.v1.QueueService/PopDue")(
        queue_pb2.PopDueRequest(queues=["q"], wait={"seconds": 50}).SerializeToString()
    )
    idle, blocked = secured.redis("write"), secured.redis("write")
    blocked.send("BZPOPMIN", "z", 0)
    wait_until(lambda: secured.metric("rung_waiters") == 3, "all three to wait")

    secured.rewrite(without("write"))
    for stream in watch, pipeline, pop:
        with refused(UNKNOWN):
            next(stream)
    batches.put(None)
    with refused(UNKNOWN):
        increment(client, "b")
    for connection in idle, blocked:
        assert connection.read_to_end().startswith(b"-NOAUTH")
    assert bystander("PING") == "PONG"


def test_a_broken_file_keeps_the_tokens_and_an_empty_one_revokes_them(secured):
    client = secured.client("write")
    secured.rewrite(f"write {secret('write')} write\n", logs="keeping the tokens in use")
    assert increment(client, "b") == 1
    secured.rewrite("# nobody\n")
    with refused(UNKNOWN):
        increment(client, "b")
    secured.redis()("AUTH", secret("write"))
    assert secured.log().count("refused a client") == 2
    assert "secret-of" not in secured.log() + secured.scrape()


def test_health_checks_need_no_token(secured):
    serving = b"\x08\x01"
    assert secured.client().unary_unary("/grpc.health.v1.Health/Check")(b"") == serving


def test_the_programs_take_a_token_from_a_file_or_the_environment(secured, tmp_path):
    assert "RUNG_TOKEN" in secured.cli("status", check=False).stderr
    path = tmp_path / "mine"
    path.write_text(f"\ufeff{secret('write')}\r\n")
    for port, protocol in (secured.address, "grpc"), (f"127.0.0.1:{secured.port}", "redis"):
        load = f"--server {port} --protocol {protocol} --key {protocol} --work fill --members 7"
        subprocess.run([BIN / "rung-bench", *load.split(), "--token-file", path], check=True)

    as_reader = {**os.environ, "RUNG_TOKEN": secret("read")}
    status = json.loads(secured.cli("status", "--json", env=as_reader).stdout)
    filled = {"keys": "1", "members": "7", "encodings": {"ziplist": "1"}}
    assert status["boards"] == status["sorted_sets"] == filled
    assert 0 < int(status["memory"]["used"]) < int(status["memory"]["limit"])
    assert "1, with 7 entries" in secured.cli("status", "--token-file", path).stdout


def refusal_to_start(tmp_path, *flags, code=2):
    # A missing backup ends the start before any port opens, if nothing else has.
    command = [RUNGD, "--in-memory", "--restore", "missing", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30, cwd=tmp_path)
    assert done.returncode == code
    return done.stderr


@pytest.mark.parametrize("flag", ["--listen", "--resp-listen"])
@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1"])
def test_listening_beyond_loopback_needs_tokens_or_certificates(tmp_path, flag, host):
    listen = flag, f"{host}:7400"
    assert "--insecure" in refusal_to_start(tmp_path, *listen)
    (tmp_path / "tokens").write_text(token_file(GRANTS))
    for way in ["--insecure"], ["--token-file", "tokens"]:
        assert "cannot read missing" in refusal_to_start(tmp_path, *listen, *way, code=1)


def test_a_token_file_that_cannot_be_used_stops_the_start(tmp_path):
    assert "cannot read tokens" in refusal_to_start(tmp_path, "--token-file", "tokens")
    (tmp_path / "tokens").write_text("# nobody\n")
    assert "has no token" in refusal_to_start(tmp_path, "--token-file", "tokens")


def test_a_unix_socket_counts_as_loopback_and_survives_a_crash(tmp_path):
    server = Server(tmp_path, "--in-memory")
    server.address = "unix:rung.sock"
    try:
        server.start().restart().cli("status", cwd=tmp_path)
    finally:
        server.close()
