"""Walks the RPCs of the protos, so a new one fails here until its role is written down."""

import sys
from functools import partial
from importlib import import_module

import grpc
import pytest
from clients import ROLES
from harness import STUBS
from rung.v1 import batch_pb2

CODE = grpc.StatusCode
NEEDS = {
    "read": """
        Admin/GetCaller Admin/GetStatus Key/Count Key/Describe Key/List
        Leaderboard/Around Leaderboard/GetBoard Leaderboard/ListBoards Leaderboard/ListSeasons
        Leaderboard/ListHiddenMembers Leaderboard/Rank Leaderboard/RankAmong Leaderboard/TopN
        Leaderboard/ScanBoard Leaderboard/GetCohort Leaderboard/GetMember Leaderboard/GetTeam
        Leaderboard/GetTemplate Leaderboard/Histogram Leaderboard/ListBans Leaderboard/ListTemplates
        Leaderboard/RankOfScore
        Leaderboard/WatchTopN Queue/GetQueue Queue/GetTask Queue/ListQueues Queue/ListTasks
        Set/Card Set/Contains Set/Diff Set/Intersect Set/Members Set/Random Set/Union
        SortedSet/Card SortedSet/Count SortedSet/Diff SortedSet/Intersect SortedSet/Random
        SortedSet/Range SortedSet/Rank SortedSet/Scan SortedSet/Score SortedSet/Union""",
    "write": """
        Key/Delete Key/Expire Key/Rename
        Leaderboard/AddScore Leaderboard/AddScores Leaderboard/CloseSeason Leaderboard/CreateBoard
        Leaderboard/DeleteBoard Leaderboard/HideMember Leaderboard/RemoveScore
        Leaderboard/SetTier Leaderboard/UnhideMember Leaderboard/UpdateBoard
        Queue/CancelTasks Queue/Complete
        Queue/Ack Queue/Cancel Queue/Extend Queue/Nack Queue/PopDue Queue/Reschedule Queue/Schedule
        Queue/StreamDue Set/Add Set/Move Set/Pop Set/Remove
        SortedSet/Add SortedSet/Increment SortedSet/Pop SortedSet/Remove SortedSet/RemoveRange""",
    "operator": """
        Admin/ListAuditEntries Admin/RestoreKey Admin/UploadKey
        Leaderboard/BanMember Leaderboard/CorrectScore Leaderboard/DeleteTemplate
        Leaderboard/SetTemplate Leaderboard/UnbanMember
        Queue/PauseQueue Queue/Purge Queue/Redrive Queue/ResumeQueue Queue/UpdateQueue""",
    "admin": """
        Admin/Backup Admin/Checkpoint Admin/RecordBackup Key/DeleteAll Leaderboard/EraseMember""",
}
ROLE_OF = {rpc: role for role, rpcs in NEEDS.items() for rpc in rpcs.split()}
WHOLE_SERVER = {"Admin/Backup", "Admin/GetStatus", "Key/Count", "Key/DeleteAll"}
WHOLE_SERVER |= {"Admin/Checkpoint", "Admin/RecordBackup"}


def name_of(method):
    return f"{method.containing_service.name.removesuffix('Service')}/{method.name}"


def all_methods():
    for path in sorted(STUBS.glob("rung/v1/*_pb2.py")):
        for service in import_module(f"rung.v1.{path.stem}").DESCRIPTOR.services_by_name.values():
            yield from service.methods


METHODS = [method for method in all_methods() if not name_of(method).startswith("Batch/")]


@pytest.fixture(params=[None, "json", "proto"], ids=["grpc", "http-json", "http-proto"])
def connect(secured, request):
    """Makes a client with the named token, in each protocol."""
    return partial(secured.client, http=request.param)


def can_call(client, method):
    return not (client.http and method.client_streaming)


def class_of(message):
    module = message.file.name.removesuffix(".proto").replace("/", ".") + "_pb2"
    return getattr(sys.modules[module], message.name)


def task_token(queue):
    return f"1.1.{len(queue):x}.{queue}task"


def request_for(method, key, store=False):
    """A well-formed request. Each key that it can name comes from a call of key()."""
    fields = method.input_type.fields_by_name
    fillers = {
        **dict.fromkeys(["key", "queue", "set", "source", "prefix", "board"], key),
        **dict.fromkeys(["keys", "queues"], lambda: [key(), key()]),
        **dict.fromkeys(["tokens", "acks"], lambda: [task_token(key()), task_token(key())]),
        **dict.fromkeys(["nacks", "extensions"], lambda: [{"tokens": [task_token(key())]}]),
        "scores": lambda: [{"board": key(), "member": "mia"} for _ in range(2)],
        **dict.fromkeys(["ack", "token"], lambda: task_token(key())),
        "tasks": lambda: [{"queue": key()} for _ in range(2)],
        "state": lambda: "TASK_STATE_DEAD",
        "confirm": lambda: True,
        "ttl": lambda: {"seconds": 60},
        "shift": lambda: {"seconds": 60},
        "range": lambda: {"by_rank": {}},
        "heartbeat_interval": lambda: {"nanos": 100_000_000},
        "update_mask": lambda: {"paths": ["seasons"]},
    }
    if "board" in fields and fields["board"].message_type:
        fillers["board"] = lambda: {"name": key(), "seasons": {"close_queue": key()}}
    if method.name == "SetTemplate":
        fillers["board"] = lambda: {"seasons": {"close_queue": key()}}
    if store or "keys" not in fields and "range" not in fields:
        fillers["destination"] = key
    return class_of(method.input_type)(**{f: fill() for f, fill in fillers.items() if f in fields})


class Keys:
    """Hands out keys inside eu:, except for the one numbered `stray`."""

    def __init__(self, stray=None):
        self.stray, self.count = stray, 0

    def __call__(self):
        self.count += 1
        return f"{'us' if self.count - 1 == self.stray else 'eu'}:{self.count}"


def first_reply(client, method, request):
    path = f"/{method.containing_service.full_name}/{method.name}"
    codecs = dict(
        request_serializer=type(request).SerializeToString,
        response_deserializer=class_of(method.output_type).FromString,
    )
    if not method.server_streaming:
        return client.unary_unary(path, **codecs)(request)
    if method.client_streaming:
        call = client.stream_stream(path, **codecs)(iter([request]))
    else:
        call = client.unary_stream(path, **codecs)(request)
    try:
        # A worker's stream answers its reports apart from its queues, and then has a heartbeat.
        return next(reply for reply in call if method.name != "StreamDue" or not reply.outcomes)
    finally:
        call.cancel()


def outcomes(client, method, request):
    """The codes that a request gets: alone, and in both kinds of batch if they can hold it."""
    try:
        first_reply(client, method, request)
        codes = {CODE.OK}
    except grpc.RpcError as error:
        codes = {error.code()}
    for field in batch_pb2.Operation.DESCRIPTOR.fields:
        if field.message_type != method.input_type:
            continue
        for batch in batch_pb2.DESCRIPTOR.services_by_name["BatchService"].methods:
            if not can_call(client, batch):
                continue
            wrapped = class_of(batch.input_type)(operations=[{field.name: request}])
            number = first_reply(client, batch, wrapped).results[0].error.code
            codes |= {code for code in CODE if code.value[0] == number}
    return codes


def forms(client=None):
    """Each RPC with the role that it needs; one that can store its result comes twice."""
    for method in METHODS:
        if client and not can_call(client, method):
            continue
        role = ROLE_OF[name_of(method)]
        yield method, role, False
        if role == "read" and "destination" in method.input_type.fields_by_name:
            yield method, "write", True


def test_every_rpc_has_its_role_written_down():
    assert sorted(map(name_of, METHODS)) == sorted(ROLE_OF)


def test_exactly_the_rpcs_that_only_read_are_marked_so():
    options = {name_of(method): method.GetOptions() for method in METHODS}
    marked = {name for name, its in options.items() if its.idempotency_level == its.NO_SIDE_EFFECTS}
    writers = {name_of(method) for method, role, _ in forms() if role != "read"}
    assert marked == options.keys() - writers | {"Admin/Backup", "Admin/ListAuditEntries"}


def test_every_rpc_is_refused_without_a_valid_token(connect):
    for client in connect(), connect("stranger"):
        for method in filter(partial(can_call, client), all_methods()):
            try:
                first_reply(client, method, request_for(method, Keys()))
                raise AssertionError(f"{name_of(method)} was answered")
            except grpc.RpcError as error:
                assert error.code() == CODE.UNAUTHENTICATED, name_of(method)


def test_every_rpc_needs_exactly_its_role(connect):
    clients = {role: connect(role) for role in ROLES}
    for method, needed, store in forms(clients["read"]):
        for role, client in clients.items():
            codes = outcomes(client, method, request_for(method, Keys(), store))
            if ROLES.index(role) < ROLES.index(needed):
                assert codes == {CODE.PERMISSION_DENIED}, (name_of(method), role)
            else:
                assert not codes & {CODE.PERMISSION_DENIED, CODE.UNAUTHENTICATED}, name_of(method)


def test_every_key_of_every_rpc_must_be_inside_the_prefix(connect):
    client = connect("eu-admin")
    for method, _, store in forms(client):
        name, inside = name_of(method), Keys()
        codes = outcomes(client, method, request_for(method, inside, store))
        assert (CODE.PERMISSION_DENIED in codes) == (name in WHOLE_SERVER), name
        # Key/List takes a pattern, and is narrowed: see test_tokens.py.
        assert inside.count > 0 or name in WHOLE_SERVER | {"Admin/GetCaller", "Key/List"}, name
        for stray in range(inside.count):
            codes = outcomes(client, method, request_for(method, Keys(stray), store))
            assert codes == {CODE.PERMISSION_DENIED}, (name, stray)
