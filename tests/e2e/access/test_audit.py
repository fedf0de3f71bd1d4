"""Walks the RPCs that write, so a new one fails here until it is said whether it is audited."""

import grpc
import pytest
from clients import secret
from google.protobuf import text_format
from harness import refused
from rung.v1 import admin_pb2
from test_every_rpc import METHODS, ROLE_OF, class_of, name_of
from undo_helpers import last_undo_time, now, score, trail

# In an order in which each changes something, with the action that it is listed as.
AUDITED = [
    ("Leaderboard/CreateBoard", 'board { name: "eu:b" seasons {} }', "CreateBoard"),
    (
        "Leaderboard/CreateBoard",
        'board { name: "l" seasons {} league { tiers {} } }',
        "CreateBoard",
    ),
    ("Leaderboard/SetTier", 'board: "l" member: "mia" tier: 1', "SetTier"),
    ("Leaderboard/CloseSeason", 'board: "eu:b"', "CloseSeason"),
    ("Leaderboard/UpdateBoard", 'board { name: "eu:b" max_score: 9 }', "UpdateBoard"),
    ("Leaderboard/CorrectScore", 'board: "eu:b" member: "mia" score: 1', "CorrectScore"),
    ("Leaderboard/HideMember", 'board: "eu:b" member: "mia"', "HideMember"),
    ("Leaderboard/UnhideMember", 'board: "eu:b" member: "mia"', "UnhideMember"),
    ("Leaderboard/RemoveScore", 'board: "eu:b" member: "mia"', "RemoveScore"),
    ("Leaderboard/BanMember", 'member: "mia"', "BanMember"),
    ("Leaderboard/UnbanMember", 'member: "mia"', "UnbanMember"),
    ("Leaderboard/SetTemplate", 'prefix: "t" must_exist: true', "SetTemplate"),
    ("Leaderboard/DeleteTemplate", 'prefix: "t"', "DeleteTemplate"),
    ("Leaderboard/EraseMember", 'member: "mia"', "EraseMember"),
    ("Key/Expire", 'key: "eu:b" ttl { seconds: 600 }', "ExpireKey"),
    ("Key/Rename", 'key: "eu:b" destination: "eu:c"', "RenameKey"),
    ("Leaderboard/DeleteBoard", 'board: "eu:c"', "DeleteBoard"),
    ("Queue/Schedule", 'queue: "q" id: "a"', None),
    ("Queue/CancelTasks", 'queue: "q" id_prefix: "a"', "CancelTasks"),
    ("Queue/Schedule", 'queue: "q"', None),
    ("Queue/Purge", 'queue: "q" state: TASK_STATE_PENDING', "Purge"),
    ("Queue/UpdateQueue", 'queue: "q" settings { max_attempts: 2 }', "UpdateQueue"),
    ("Queue/PauseQueue", 'queue: "q"', "PauseQueue"),
    ("Queue/ResumeQueue", 'queue: "q"', "ResumeQueue"),
    ("Key/Delete", 'keys: "q"', "DeleteKeys"),
    ("Leaderboard/AddScore", 'board: "b" member: "mia"', None),
    ("Key/DeleteAll", "confirm: true", "DeleteAllKeys"),
]
EVERYDAY = """
    Leaderboard/AddScores Queue/Ack Queue/Cancel Queue/Complete Queue/Extend Queue/Nack Queue/PopDue
    Queue/Reschedule Queue/StreamDue Set/Add Set/Move Set/Pop Set/Remove SortedSet/Add
    SortedSet/Increment SortedSet/Pop SortedSet/Remove SortedSet/RemoveRange"""


def test_every_rpc_of_the_write_role_is_known_to_be_audited_or_not():
    decided = {rpc for rpc, _, _ in AUDITED} | set(EVERYDAY.split())
    assert {rpc for rpc, role in ROLE_OF.items() if role == "write"} <= decided


@pytest.mark.parametrize("http", [None, "json"], ids=["grpc", "http"])
def test_each_audited_call_adds_one_entry_with_its_token(secured, http):
    admin = secured.client("admin", http=http)
    methods = {name_of(method): method for method in METHODS}
    for rpc, text, _ in AUDITED:
        method = methods[rpc]
        request = text_format.Parse(text, class_of(method.input_type)())
        reply = class_of(method.output_type)
        path = f"/{method.containing_service.full_name}/{method.name}"
        admin.unary_unary(path, type(request).SerializeToString, reply.FromString)(request)
    expected = [("admin", action) for _, _, action in AUDITED if action]
    assert [(entry.caller, entry.action) for entry in reversed(trail(admin))] == expected
    assert secured.log().count("audit") == len(expected)


def test_the_redis_port_is_audited_and_the_http_port_undoes_it(secured):
    operator = secured.client("operator", http="json")
    score(operator, "mia")
    score(operator, "zoe")
    writer = secured.redis("write")
    for command in "ZREM arena zoe", "EXPIRE arena 600", "RENAME arena cup":
        writer(*command.split())
    secured.redis("admin")("FLUSHALL")
    entries = trail(operator)
    assert [(entry.caller, entry.action, entry.key) for entry in reversed(entries)] == [
        ("write", "RemoveMembers", "arena"),
        ("write", "ExpireKey", "arena"),
        ("write", "RenameKey", "arena"),
        ("admin", "DeleteAllKeys", ""),
    ]
    request = admin_pb2.RestoreKeyRequest(key="arena", time=entries[-1].undo_time)
    assert list(operator.admin.RestoreKey(request))[-1].restored.size == 2


def test_a_token_with_a_prefix_sees_and_restores_only_its_own_keys(secured, tmp_path):
    admin, operator = secured.client("admin"), secured.client("eu-operator")
    for board in "us:b", "eu:b":
        score(admin, "mia", board=board)
    moment = now()
    assert secured.redis("write")("DEL", "us:b", "eu:b") == 2
    assert [(entry.caller, entry.key) for entry in trail(operator)] == [("write", "eu:b")]

    (token := tmp_path / "token").write_text(secret("eu-operator"))
    secured.cli("--token-file", token, "restore", "eu:b", "--at", last_undo_time(operator))
    assert (trail(admin)[0].caller, trail(admin)[0].action) == ("eu-operator", "RestoreKey")
    request = admin_pb2.RestoreKeyRequest(key="us:b", destination="eu:stolen")
    request.time.FromJsonString(moment)
    with refused(grpc.StatusCode.PERMISSION_DENIED):
        list(operator.admin.RestoreKey(request))
