"""Calls on the HTTP port. test_every_rpc.py has their roles and prefixes."""

import json
import math
import re
import ssl
import subprocess

import grpc
import pytest
from clients import GRANTS, secret, token_file
from harness import ROOT, RUNGD, free_port, refused, wait_until
from queue_helpers import await_waiters, pop, schedule, span
from raw_http import ADD_SCORE, dial, error_of, receive, request, send, until_closed
from rung.v1 import admin_pb2, batch_pb2, key_pb2, queue_pb2, sorted_set_pb2
from rung.v1 import leaderboard_pb2 as boards
from test_every_rpc import all_methods, first_reply, forms, name_of, request_for
from undo_helpers import standings, trail

CODE = grpc.StatusCode
CODECS = pytest.mark.parametrize("codec", ["json", "proto"])
SCHEDULE = "/rung.v1.QueueService/Schedule"
LONG_POP = request("/rung.v1.QueueService/PopDue", b'{"queues":["q"],"wait":"3600s"}')


def add(client, member="mia", score=1, board="b", **fields):
    request = boards.AddScoreRequest(board=board, member=member, score=score, **fields)
    return client.boards.AddScore(request)


def count_keys(server):
    return server.keys.Count(key_pb2.KeyServiceCountRequest()).count


def test_the_examples_in_the_docs_print_what_they_show(start):
    server = start()
    transcripts = re.findall(r"```console\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.S)
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:[^$].*\n)*)", "".join(transcripts), re.M)
    assert len(steps) == 3
    for command, shown in steps:
        command = command.replace("127.0.0.1:7402", server.http_address)
        printed = subprocess.check_output(f"{command} -sS --noproxy '*'", shell=True)
        assert json.loads(printed) == json.loads(shown)


def test_json_and_protobuf_give_what_grpc_gives(start):
    server = start()
    for n in range(3):
        add(server, f"<é{n}>\n", n / 3, board="eu:1", metadata=b"\xff\0")
        schedule(server, str(n), "eu:2", payload=b"\xff", headers={"a": "1", "b": "2"})
    clients = [server.client(http=codec) for codec in (None, "json", "proto")]

    def outcome(client, method, request):
        try:
            return first_reply(client, method, request)
        except grpc.RpcError as error:
            return error.code(), error.details()

    for method, role, store in forms(clients[1]):
        # The others change the data, or their replies differ from one moment to the next.
        if (
            role != "read"
            or store
            or name_of(method).endswith(("GetStatus", "Random", "Queue", "Queues"))
        ):
            continue
        for key in "eu:1", "eu:2":
            request = request_for(method, lambda key=key: key)
            found = [outcome(client, method, request) for client in clients]
            assert found[0] == found[1] == found[2], name_of(method)

    batch = batch_pb2.ExecuteRequest(operations=[{"top_n": {"board": b}} for b in ("eu:1", "eu:2")])
    assert clients[1].batch.Execute(batch) == server.batch.Execute(batch)


BAD_SCORES = [
    (b'{"board":"b","member":"mia","scoer":5}', 'AddScoreRequest has no field "scoer"'),
    (b'{"board":"b","member":"mia","score":"high"}', "score must be of the type double"),
    (b'{"board":"b","member":"mia","score":[1]}', "score must be"),
    (b'{"board":"b","member":"mia","score":1,"score":2}', "score is given twice"),
    (b'{"board":"b","member":7}', "member must be of the type string"),
    (b'{"board":"b","member":"mia","mode":"BEST"}', "SCORE_MODE_INCREMENT"),
    (b'{"board":"b","member":"mia","metadata":"{}"}', "metadata must be a string in base64"),
    (b'{"board":"b","member":"mia","tiebreakers":1}', "tiebreakers must be an array"),
    (b'{"board":"b","member":"mia","tiebreakers":[1.5]}', "each of tiebreakers"),
    (b'{"board":"b","member":"mia","tiebreakers":[null]}', "each of tiebreakers"),
    (b'{"board":"b","member":"mia","tiebreakers":[9223372036854775808]}', "int64"),
    (b'{"board":"b","member":"mia"', "unexpected end of input"),
    (b'{"board":"b","member":"mia"}{}', "not valid"),
    (b'{"board":"b","member":"\xff"}', "UTF-8"),
    (b'{"x' + "é".encode() * 100_000 + b'":1}', "has no field"),
    ('{"board":"b"}'.encode("utf-16"), "in UTF-8"),
    (b'[{"board":"b","member":"mia"}]', "a JSON object"),
    (b'{"tiebreakers":' + b"[" * 1_000_000, "each of tiebreakers"),
    (b'{"board":' * 500_000, "board must be"),
]
BAD_TASKS = [
    (b'{"queue":"q","delay":5}', 'delay must be a duration such as "1.5s"'),
    (b'{"queue":"q","delay":{"seconds":5}}', "delay must be a duration"),
    (b'{"queue":"q","dueTime":"2030-02-30T00:00:00Z"}', "dueTime must be a time"),
    (b'{"queue":"q","dueTime":"2030-01-31T19:00:00"}', "dueTime must be a time"),
    (b'{"queue":"q","delay":"1s","dueTime":"2030-01-31T19:00:00Z"}', "cannot go with"),
    (b'{"queue":"q","headers":{"a":1}}', "each of headers"),
    (b'{"queue":"q","headers":[]}', "headers must be an object"),
]


def test_bad_json_is_refused_briefly_and_changes_nothing(start):
    server = start()
    for path, cases in (ADD_SCORE, BAD_SCORES), (SCHEDULE, BAD_TASKS):
        for body, says in cases:
            status, code, message = error_of(send(server, path, body))
            assert (status, code) == (400, "invalid_argument"), says
            assert says in message and len(message) < 400
    assert count_keys(server) == 0


def test_json_is_taken_as_people_write_it(start):
    server = start()
    text = '\ufeff {\r\n"board": "b", "member": "\\u00e9\\"", "request_id": "1"}\r\n'
    reply = send(server, ADD_SCORE, text.encode(), content_type="Application/JSON; charset=utf-8")
    assert json.loads(reply.body)["entry"]["member"] == 'é"'
    assert json.loads(send(server, "/rung.v1.KeyService/Count", b"").body) == {"count": "1"}
    task = b"""{"queue": "q", "id": "t", "payload": "-_8", "delay": null,
        "due_time": "2020-01-31T20:00:00.5+01:00", "priority": 2.0}"""
    assert send(server, SCHEDULE, task).status == 200
    found = json.loads(
        send(server, "/rung.v1.QueueService/GetTask", b'{"queue":"q","id":"t"}').body
    )
    wanted = {"payload": "+/8=", "dueTime": "2020-01-31T19:00:00.500Z", "priority": 2}
    assert wanted.items() <= found["task"].items()
    update = b'{"board":{"name":"b","minScore":-1,"maxScore":9},"updateMask":"maxScore"}'
    board = json.loads(send(server, "/rung.v1.LeaderboardService/UpdateBoard", update).body)[
        "board"
    ]
    assert (board.get("minScore"), board["maxScore"]) == (None, 9)


def test_every_score_keeps_its_value_in_json(start):
    client = start().client(http="json")
    scores = [-math.inf, -1e21, -0.1, 5e-324, 1e-7, 1e6, 2.0**53 + 2, 1e20, 1.7e308, math.inf]
    members = [{"member": b"%d" % n, "score": score} for n, score in enumerate(scores)]
    client.sorted_sets.Add(sorted_set_pb2.SortedSetServiceAddRequest(key="z", members=members))
    everything = sorted_set_pb2.SortedSetServiceScanRequest(key="z")
    assert sorted(found.score for found in client.sorted_sets.Scan(everything).members) == scores


def test_the_protos_use_only_what_the_json_codec_has():
    def check(message, path, known):
        assert message not in path, "a type that holds itself needs a limit on nesting"
        if message.file.package == "google.protobuf":
            assert message.name in known
        elif message.GetOptions().map_entry:
            assert message.fields[0].type == message.fields[0].TYPE_STRING
        for field in message.fields:
            if field.message_type:
                check(field.message_type, [*path, message], known)

    for method in all_methods():
        check(method.input_type, [], {"Duration", "FieldMask", "Timestamp"})
        check(method.output_type, [], {"Duration", "Timestamp"})


@CODECS
def test_an_error_carries_its_reason(start, codec):
    client = start().client(http=codec)
    schedule(client)
    with pytest.raises(grpc.RpcError) as unary:
        add(client, board="q")
    with pytest.raises(grpc.RpcError) as streamed:
        next(client.boards.WatchTopN(boards.WatchTopNRequest(board="q")))
    assert (unary.value.http_status, streamed.value.http_status) == (400, 200)
    for error in unary.value, streamed.value:
        assert (error.code(), error.reason()) == (CODE.FAILED_PRECONDITION, "WRONG_TYPE")


def test_a_call_that_is_not_one_says_what_to_change(start):
    server = start()
    watch = "/rung.v1.LeaderboardService/WatchTopN"
    for path, headers, status, says in [
        ("/rung.v1.LeaderboardService/Add", {}, 404, "no such call"),
        (ADD_SCORE, {"method": "GET"}, 405, "POST"),
        (ADD_SCORE, {"content_encoding": "gzip"}, 501, "uncompressed"),
        (ADD_SCORE, {"connect_protocol_version": "2"}, 400, "must be 1"),
        (ADD_SCORE, {"connect_timeout_ms": "5s"}, 400, "ten digits"),
        (ADD_SCORE, {"connect_timeout_ms": "9" * 30}, 400, "ten digits"),
        (watch, {}, 415, "application/connect+json"),
        ("/rung.v1.QueueService/StreamDue", {}, 501, "PopDue"),
    ]:
        found, _, message = error_of(send(server, path, **headers))
        assert found == status and says in message
    assert b"after a zero byte" in send(server, watch, content_type="application/connect+json").body
    assert count_keys(server) == 0


def test_a_request_id_applies_once_whatever_carries_it(start):
    server = start()
    for codec in "json", "proto", None:
        reply = add(server.client(http=codec), mode=boards.SCORE_MODE_INCREMENT, request_id="r")
        assert reply.entry.score == 1


def test_a_wait_ends_with_a_task_a_timeout_or_its_client(start):
    server = start()
    with dial(server.http_address, LONG_POP):
        await_waiters(server, 1)
    await_waiters(server, 0)

    client = server.client(http="json")
    call = client.channel.unary_unary(
        "/rung.v1.QueueService/PopDue", None, queue_pb2.PopDueResponse.FromString
    )
    with refused(CODE.DEADLINE_EXCEEDED):
        call(queue_pb2.PopDueRequest(queues=["q"], wait=span(3600)), timeout=0.05)
    await_waiters(server, 0)
    schedule(client, "kept")
    assert [delivery.task.id for delivery in pop(client)] == ["kept"]

    with dial(server.http_address, LONG_POP) as waiting:
        await_waiters(server, 1)
        schedule(server, "awaited")
        assert json.loads(receive(waiting).body)["deliveries"][0]["task"]["id"] == "awaited"


@CODECS
def test_watchers_each_get_their_own_top_and_free_their_places(start, codec):
    server = start("--max-streams", 2)
    client = server.client(http=codec)
    add(client, "mia", 1)
    watches = [client.boards.WatchTopN(boards.WatchTopNRequest(board="b", n=n)) for n in (1, 2)]
    assert [len(next(watch).entries) for watch in watches] == [1, 1]
    with refused(CODE.RESOURCE_EXHAUSTED, "--max-streams"):
        next(server.boards.WatchTopN(boards.WatchTopNRequest(board="b")))
    add(client, "zoe", 2)
    tops = [[entry.member for entry in next(watch).entries] for watch in watches]
    assert tops == [["zoe"], ["zoe", "mia"]]
    for watch in watches:
        watch.cancel()
    wait_until(lambda: server.metric("rung_requests_total", code="CANCELLED") == 2, "their ends")


@CODECS
def test_a_streamed_backup_restores(start, start_server, tmp_path, codec):
    client = start().client(http=codec)
    for n in range(4):
        schedule(client, str(n), payload=bytes([n]) * 1_000_000)
    pieces = [piece.data for piece in client.admin.Backup(admin_pb2.BackupRequest())]
    (tmp_path / "backup").write_bytes(b"".join(pieces))
    restored = start_server("--restore", tmp_path / "backup")
    assert pop(restored)[0].task.payload == bytes(1_000_000)


@CODECS
def test_a_delete_is_audited_and_undone(secured, codec):
    client = secured.client("admin", http=codec)
    add(client, "mia", 7, board="arena")
    client.keys.Delete(key_pb2.KeyServiceDeleteRequest(keys=["arena"]))
    [line] = trail(client)
    assert (line.caller, line.key, line.deleted_type) == ("admin", "arena", "board")

    undo = admin_pb2.RestoreKeyRequest(key="arena", time=line.undo_time)
    assert list(client.admin.RestoreKey(undo))[-1].restored.size == 1
    assert standings(client) == [("mia", 7)]
    with refused(CODE.ALREADY_EXISTS):
        list(client.admin.RestoreKey(undo))
    past = admin_pb2.BackupRequest(time=line.undo_time)
    assert b"mia" in b"".join(piece.data for piece in client.admin.Backup(past))

    steps = client.admin.Checkpoint(admin_pb2.CheckpointRequest(drop_history=True))
    assert [step.finished for step in steps] == [False, True]
    with refused(CODE.OUT_OF_RANGE):
        list(client.admin.Backup(past))


def test_revoking_a_token_ends_its_wait_and_its_stream(secured):
    add(secured.client("write"))
    watch = secured.client("write", http="json").boards.WatchTopN(
        boards.WatchTopNRequest(board="b")
    )
    next(watch)
    bearer = f"\r\nAuthorization: Bearer {secret('write')}\r\n\r\n".encode()
    with dial(secured.http_address, LONG_POP.replace(b"\r\n\r\n", bearer)) as waiting:
        await_waiters(secured, 2)
        secured.rewrite(token_file({"read": GRANTS["read"]}))
        response = receive(waiting)
    assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    with refused(CODE.UNAUTHENTICATED):
        next(watch)


def test_a_stop_ends_waits_and_streams_with_a_reason_to_retry(start):
    server = start()
    add(server)
    watch = server.client(http="proto").boards.WatchTopN(boards.WatchTopNRequest(board="b"))
    next(watch)
    with dial(server.http_address, LONG_POP) as waiting, dial(server.http_address) as idle:
        await_waiters(server, 2)
        server.stop()
        response = receive(waiting)
        assert until_closed(idle) == b""
    assert (response.status, response.headers["Connection"]) == (503, "close")
    assert json.loads(response.body)["details"][0]["debug"]["reason"] == "SHUTTING_DOWN"
    with refused(CODE.UNAVAILABLE, "shutting down"):
        next(watch)


def test_every_token_can_learn_its_own_grant(secured, start):
    for name, (role, prefix) in GRANTS.items():
        caller = secured.client(name, http="json").admin.GetCaller(admin_pb2.GetCallerRequest())
        assert (caller.name, caller.role, caller.prefix) == (name, role, prefix)
    assert start().admin.GetCaller(admin_pb2.GetCallerRequest()).role == "admin"
    shown = secured.cli("whoami", env={"RUNG_TOKEN": secret("eu-read")}).stdout
    assert shown.split() == ["name", "eu-read", "role", "read", "prefix", "eu:"]


def test_the_status_has_the_totals_that_the_console_charts(start):
    client = start().client(http="json")
    add(client)
    schedule(client)
    pop(client)
    with refused(CODE.FAILED_PRECONDITION):
        add(client, board="q")
    status = client.admin.GetStatus(admin_pb2.GetStatusRequest())
    assert {row.method: (row.total, dict(row.errors)) for row in status.requests} == {
        "LeaderboardService/AddScore": (2, {"FAILED_PRECONDITION": 1}),
        "QueueService/PopDue": (1, {}),
        "QueueService/Schedule": (1, {}),
    }
    assert (sum(status.latency.counts), sum(status.lateness.counts)) == (3, 1)  # No pop's time.
    assert len(status.latency.counts) == len(status.latency.bounds) + 1
    assert dict(status.boards.encodings) == {"ziplist": 1}


@pytest.mark.parametrize("tokens", [False, True])
def test_no_other_sites_page_can_call(start, request, tokens):
    server = request.getfixturevalue("secured") if tokens else start()
    own = {"authorization": f"Bearer {secret('admin')}", "host": "localhost:7402"}
    for headers, status in [
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec_fetch_site": "same-site"}, 403),
        ({"method": "OPTIONS", "origin": "http://other.test"}, 403),
        ({"content_type": "text/plain"}, 415),
        ({"content_type": "text/plain; application/json"}, 415),
        ({"content_type": "application/x-www-form-urlencoded"}, 415),
        ({"content_type": None}, 415),
    ]:
        response = send(server, **own | headers)
        assert response.status == status, headers
        assert "access-control" not in str(response.headers).lower()
    # A name that its owner has pointed at this server.
    rebound = send(server, host="other.test:7402", origin="http://other.test:7402")
    assert rebound.status == (401 if tokens else 403)
    assert server.metric("rung_keys") == 0
    assert send(server, **own, origin="http://localhost:7402").status == 200


def test_a_server_without_tokens_answers_only_to_its_own_names(start):
    server = start("--http-hosts", "Rung.Test,proxy.test:8443")
    for host in "rung.test:7402", "RUNG.test", "[::1]:7402", "10.0.0.1", "a.localhost":
        assert send(server, host=host).status == 200
    for host in "other.test", "127.0.0.1.other.test", "localhost.other.test", "rung.test.other":
        assert "--http-hosts" in error_of(send(server, "/", method="GET", host=host))[2]
    assert send(server, origin="https://proxy.test:8443").status == 200
    assert send(server, origin="https://proxy.test:9000").status == 403


def test_no_other_sites_page_can_read_the_metrics(start, tmp_path):
    (tmp_path / "tokens").write_text(token_file(GRANTS))
    server = start("--token-file", tmp_path / "tokens", "--http-hosts", "rung.test")
    for headers, status in [
        ({"host": "other.test:7401", "accept_language": "en"}, 403),
        ({"host": "other.test:7401", "accept_language": "", "user_agent": "Prometheus/3"}, 403),
        ({"host": "rung.test:7401", "accept_language": "en"}, 200),
        ({"host": "localhost:7401", "accept_language": "en"}, 200),
        ({"host": "any.name.test:7401", "user_agent": "Prometheus/3"}, 200),
    ]:
        with dial(server.metrics_address, request("/metrics", b"", "GET", **headers)) as connection:
            response = receive(connection)
        assert (response.status, b"rung_keys" in response.body) == (status, status == 200), headers


def test_the_metrics_port_answers_head_with_no_body(start):
    response = until_closed(dial(start().metrics_address, request("/healthz", b"", "HEAD")))
    assert response.startswith(b"HTTP/1.1 200") and response.endswith(b"\r\n\r\n")


def test_the_consoles_files_need_no_token_and_are_locked_down(secured):
    for path, kind in [
        ("/?from=mail", "text/html"),
        ("/console.js", "text/javascript"),
        ("/console.css", "text/css"),
        ("/icon.svg", "image/svg+xml"),
    ]:
        page = send(secured, path, b"", method="GET", sec_fetch_site="cross-site")
        assert page.status == 200 and page.body and page.headers.get_content_type() == kind
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "Set-Cookie" not in page.headers
        assert page.headers["X-Content-Type-Options"] == "nosniff"
        again = send(secured, path, b"", method="GET", if_none_match=page.headers["ETag"])
        assert (again.status, page.headers["Cache-Control"]) == (304, "no-cache")


def test_the_port_has_the_tls_of_the_others(start, ours, theirs):
    server = start("--tls-cert", ours.cert, "--tls-key", ours.key, "--tls-client-ca", ours.ca)

    def client(show):
        context = ssl.create_default_context(cafile=ours.ca)
        context.load_cert_chain(show.cert, show.key)
        return server.client(http="json", tls=context)

    trusted = client(ours)
    schedule(trusted, payload=b"x" * 1_000_000)
    assert len(pop(trusted)[0].task.payload) == 1_000_000
    assert list(trusted.admin.Backup(admin_pb2.BackupRequest()))
    for stranger in client(theirs), server.client(http="json"):
        with pytest.raises(OSError):
            add(stranger)


def test_the_port_is_not_opened_to_other_machines_unchecked():
    command = [RUNGD, "--in-memory", "--http-listen", f"0.0.0.0:{free_port()}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "--http-listen 0.0.0.0" in done.stderr
