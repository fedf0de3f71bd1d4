"""What the set, sorted-set and key services add to Redis's rules: pages, waits and statuses."""

import math
import time

import pytest
from grpc import StatusCode
from harness import ROOT, refused, wait_until
from rung.v1 import batch_pb2, leaderboard_pb2, queue_pb2
from rung.v1 import key_pb2 as k
from rung.v1 import set_pb2 as s
from rung.v1 import sorted_set_pb2 as z

LONGEST = 64 << 10


def zadd(server, key, scores):
    members = [{"member": member, "score": score} for member, score in scores.items()]
    return server.sorted_sets.Add(z.SortedSetServiceAddRequest(key=key, members=members))


def sadd(server, key, members):
    return server.sets.Add(s.SetServiceAddRequest(key=key, members=members))


def describe(server, key):
    return server.keys.Describe(k.KeyServiceDescribeRequest(key=key))


def pages(call, request):
    while True:
        page = call(request)
        yield page
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def pairs(*replies):
    return [(item.member, item.score) for reply in replies for item in reply.members]


def numbered(count):
    return {b"m%04d" % number: number for number in range(count)}


def add_long_members(server, count):
    """Puts the same members of the greatest length in the set "s" and the sorted set "z"."""
    members = [name.ljust(LONGEST) for name in numbered(count)]
    for start in range(0, count, 50):
        sadd(server, "s", members[start : start + 50])
        zadd(server, "z", dict.fromkeys(members[start : start + 50], 1))
    return members


def test_a_page_holds_a_thousand_members_at_most(server):
    zadd(server, "z", numbered(2500))
    request = z.SortedSetServiceRangeRequest(key="z", page_size=5000, offset=100, limit=2200)
    listing = list(pages(server.sorted_sets.Range, request))
    assert [(len(page.members), page.count) for page in listing] == [
        (1000, 2200),
        (1000, 2200),
        (200, 2200),
    ]
    assert pairs(*listing) == list(numbered(2500).items())[100:2300]


@pytest.mark.parametrize("size", [5, 300])
def test_scans_honour_the_page_size_and_the_pattern_in_both_encodings(server, size):
    sadd(server, "s", numbered(size))
    zadd(server, "z", numbered(size))
    listing = list(pages(server.sets.Members, s.SetServiceMembersRequest(key="s", page_size=2)))
    assert max(len(page.members) for page in listing) == 2
    assert sorted(member for page in listing for member in page.members) == list(numbered(size))
    request = z.SortedSetServiceScanRequest(key="z", page_size=2, pattern=b"m000[13]")
    matches = pairs(*pages(server.sorted_sets.Scan, request))
    assert sorted(matches) == [(b"m0001", 1), (b"m0003", 3)]


def test_every_listing_of_long_members_fits_a_default_client(server):
    members = add_long_members(server, 100)
    for call, request in [
        (server.sets.Members, s.SetServiceMembersRequest(key="s")),
        (server.sets.Union, s.SetServiceUnionRequest(keys=["s"])),
        (server.sorted_sets.Range, z.SortedSetServiceRangeRequest(key="z")),
        (server.sorted_sets.Scan, z.SortedSetServiceScanRequest(key="z")),
        (server.sorted_sets.Intersect, z.SortedSetServiceIntersectRequest(keys=["s", "z"])),
    ]:
        items = [item for page in pages(call, request) for item in page.members]
        assert sorted(getattr(item, "member", item) for item in items) == members
    picks = server.sets.Random(s.SetServiceRandomRequest(key="s", count=2**62, allow_repeats=True))
    assert 0 < len(picks.members) < 64


def test_pops_remove_only_what_the_reply_carries_even_in_a_batch(server):
    add_long_members(server, 150)
    taken = len(server.sets.Pop(s.SetServicePopRequest(key="s", count=150)).members)
    assert 0 < taken == 150 - describe(server, "s").size

    pop = {"sorted_set_pop": {"keys": ["z"], "count": 30}}
    results = server.batch.Execute(batch_pb2.ExecuteRequest(operations=[pop] * 5)).results
    taken = sum(len(result.sorted_set_pop.members) for result in results)
    assert 30 < taken == 150 - describe(server, "z").size
    assert results[-1].error.code == StatusCode.RESOURCE_EXHAUSTED.value[0]


def test_ranges_by_member_can_be_counted_stored_and_removed(server):
    zadd(server, "z", dict.fromkeys([b"a", b"b", b"c", b"d"], 0))
    ends = {"min": {"member": b"b"}, "max": {"member": b"d", "exclusive": True}}
    middle = {"key": "z", "range": {"by_member": ends}}
    assert server.sorted_sets.Count(z.SortedSetServiceCountRequest(**middle)).count == 2
    stored = server.sorted_sets.Range(z.SortedSetServiceRangeRequest(**middle, destination="out"))
    assert (stored.count, pairs(stored)) == (2, [])
    assert (
        server.sorted_sets.RemoveRange(z.SortedSetServiceRemoveRangeRequest(**middle)).removed == 2
    )
    rest = server.sorted_sets.Diff(z.SortedSetServiceDiffRequest(keys=["z", "out"]))
    assert pairs(rest) == [(b"a", 0), (b"d", 0)]


def test_an_intersection_can_be_counted_alone(server):
    sadd(server, "s", numbered(10))
    request = s.SetServiceIntersectRequest(keys=["s", "s"], count_only=True, count_limit=4)
    reply = server.sets.Intersect(request)
    assert (reply.count, list(reply.members)) == (4, [])


def test_a_board_is_an_input_but_a_queue_is_not(server):
    for member, score in ("mia", 30), ("zoe", 20):
        server.boards.AddScore(
            leaderboard_pb2.AddScoreRequest(board="b", member=member, score=score)
        )
    server.queues.Schedule(queue_pb2.ScheduleRequest(queue="q"))
    sadd(server, "friends", [b"zoe", b"ana"])
    request = z.SortedSetServiceIntersectRequest(keys=["b", "friends"], weights=[1, 0])
    assert pairs(server.sorted_sets.Intersect(request)) == [(b"zoe", 20)]
    with refused(StatusCode.FAILED_PRECONDITION, "is a queue"):
        server.sorted_sets.Union(z.SortedSetServiceUnionRequest(keys=["b", "q"]))


def test_a_pick_has_its_score(server):
    zadd(server, "z", numbered(3))
    picks = server.sorted_sets.Random(z.SortedSetServiceRandomRequest(key="z", count=9))
    assert sorted(pairs(picks)) == list(numbered(3).items())


def start_waiting(server, *keys):
    before = server.metric("rung_waiters")
    request = z.SortedSetServicePopRequest(keys=keys, wait={"seconds": 30})
    waiter = server.sorted_sets.Pop.future(request)
    wait_until(lambda: server.metric("rung_waiters") > before, "the pop to wait")
    return waiter


def test_a_store_wakes_waiters_in_the_order_they_came(server):
    zadd(server, "source", numbered(2))
    waiters = [start_waiting(server, "other", "z") for _ in range(2)]
    server.sorted_sets.Union(z.SortedSetServiceUnionRequest(keys=["source"], destination="z"))
    assert [waiter.result().key for waiter in waiters] == ["z", "z"]
    assert pairs(*(waiter.result() for waiter in waiters)) == list(numbered(2).items())


def test_waiters_see_a_batch_only_when_it_is_whole(server):
    waiter = start_waiting(server, "z")
    operations = [
        {"sorted_set_add": {"key": "z", "members": [{"member": b"fleeting"}]}},
        {"key_delete": {"keys": ["z"]}},
        {"sorted_set_pop": {"keys": ["z"], "wait": {"seconds": 3600}}},
        {"set_add": {"key": "z", "members": [b"of another type"]}},
    ]
    reply = server.batch.Execute(batch_pb2.ExecuteRequest(operations=operations), timeout=10)
    assert not any(result.HasField("error") for result in reply.results)
    zadd(server, "next", {b"lasting": 1})
    server.keys.Rename(k.KeyServiceRenameRequest(key="next", destination="z"))
    assert pairs(waiter.result()) == [(b"lasting", 1)]


def test_a_pop_with_a_request_id_takes_once(server):
    zadd(server, "z", numbered(2))
    request = z.SortedSetServicePopRequest(keys=["z"], request_id="once")
    assert server.sorted_sets.Pop(request) == server.sorted_sets.Pop(request)
    assert describe(server, "z").size == 1


def test_describe_follows_a_key_across_the_ziplist_limits(server):
    assert describe(server, "z") == k.KeyServiceDescribeResponse()
    sadd(server, "s", [b"x" * 64])
    zadd(server, "z", numbered(128))
    small = describe(server, "z")
    assert (small.type, small.encoding, small.size) == ("sorted_set", "ziplist", 128)
    assert describe(server, "s").encoding == "ziplist"
    sadd(server, "s", [b"x" * 65])
    zadd(server, "z", numbered(129))
    assert (describe(server, "s").encoding, describe(server, "z").encoding) == (
        "hashtable",
        "btree",
    )
    assert describe(server, "z").bytes > small.bytes


def test_keys_are_listed_by_pattern_and_type(server):
    for number in range(30):
        sadd(server, f"votes:{number}", [b"mia"])
    zadd(server, "votes:total", {b"mia": 30})
    sadd(server, "players", [b"mia"])
    request = k.KeyServiceListRequest(pattern="votes:*", type="set", page_size=7)
    listed = [key for page in pages(server.keys.List, request) for key in page.keys]
    assert sorted(key.key for key in listed) == sorted(f"votes:{number}" for number in range(30))
    assert {key.description.size for key in listed} == {1}
    assert server.keys.Count(k.KeyServiceCountRequest()).count == 32


def test_a_key_expires_unless_it_is_made_to_persist(server):
    def expire(**fields):
        return server.keys.Expire(k.KeyServiceExpireRequest(key="voted", **fields)).changed

    sadd(server, "voted", [b"mia"])
    tomorrow = {"seconds": int(time.time()) + 86400}
    assert expire(expire_time=tomorrow)
    assert not expire(ttl={"seconds": 3600}, condition={"if_greater": True})
    assert describe(server, "voted").expire_time.seconds == tomorrow["seconds"]
    assert expire(persist=True)
    assert not describe(server, "voted").HasField("expire_time")
    assert expire(ttl={"nanos": 20_000_000})
    wait_until(lambda: server.keys.Count(k.KeyServiceCountRequest()).count == 0, "the expiry")


def test_a_range_token_outlives_a_restart(server):
    zadd(server, "z", numbered(3))
    request = z.SortedSetServiceRangeRequest(key="z", page_size=2)
    request.page_token = server.sorted_sets.Range(request).next_page_token
    server.restart()
    assert pairs(server.sorted_sets.Range(request)) == [(b"m0002", 2)]


def test_a_token_fits_only_the_listing_that_gave_it(server):
    for key in "z1", "z2":
        zadd(server, key, numbered(3))
    for key in "s1", "s2":
        sadd(server, key, list(numbered(3)))
    zsets, sets = server.sorted_sets, server.sets
    listings = [
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z1")),
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z2")),
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z1", reverse=True)),
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z1", range={"by_rank": {"start": 1}})),
        (zsets.Scan, z.SortedSetServiceScanRequest(key="z1")),
        (zsets.Scan, z.SortedSetServiceScanRequest(key="z2")),
        (zsets.Union, z.SortedSetServiceUnionRequest(keys=["s1", "s2"])),
        (zsets.Union, z.SortedSetServiceUnionRequest(keys=["s1", "s2"], weights=[1, 2])),
        (sets.Union, s.SetServiceUnionRequest(keys=["s1", "s2"])),
        (sets.Union, s.SetServiceUnionRequest(keys=["s1"])),
        (sets.Intersect, s.SetServiceIntersectRequest(keys=["s1", "s2"])),
        (sets.Members, s.SetServiceMembersRequest(key="s1")),
        (sets.Members, s.SetServiceMembersRequest(key="s1", pattern=b"m*")),
        (server.keys.List, k.KeyServiceListRequest()),
        (server.keys.List, k.KeyServiceListRequest(type="set")),
    ]
    tokens = []
    for call, request in listings:
        request.page_size = 1
        tokens.append(call(request).next_page_token)
    for (call, request), own in zip(listings, tokens, strict=True):
        request.page_size, request.page_token = 2, own
        call(request)
        for request.page_token in set(tokens) - {own}:
            with refused(StatusCode.INVALID_ARGUMENT, "page_token is not from this listing"):
                call(request)
    assert len(set(tokens)) == len(listings)


def test_the_pages_of_a_union_come_from_one_computation(server):
    zadd(server, "z", numbered(5))
    listing = pages(
        server.sorted_sets.Union, z.SortedSetServiceUnionRequest(keys=["z"], page_size=2)
    )
    first = next(listing)
    zadd(server, "z", {b"m0000": 100})
    assert pairs(first, *listing) == list(numbered(5).items())


def test_the_example_in_the_manual_runs(server, capsys):
    page = (ROOT / "docs/sets.md").read_text()
    example = page.split("```python\n")[1].split("```")[0]
    exec(example.replace("127.0.0.1:7400", server.address), {})
    assert capsys.readouterr().out == "mia 1850.0\n"


def test_bad_requests_say_what_to_change_and_change_nothing(server):
    zadd(server, "z", numbered(3))
    zsets, keys = server.sorted_sets, server.keys
    scan_token = zsets.Scan(z.SortedSetServiceScanRequest(key="z", page_size=1)).next_page_token
    for call, request, text in [
        (zsets.Add, z.SortedSetServiceAddRequest(members=[{}]), "key is empty"),
        (zsets.Add, z.SortedSetServiceAddRequest(key="z", members=[{"score": math.nan}]), "NaN"),
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z", offset=-1), "offset is -1"),
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z", limit=-1), "limit is -1"),
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z", page_size=-1), "page_size"),
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z", page_token="?"), "page_token"),
        (zsets.Range, z.SortedSetServiceRangeRequest(key="z", page_token=scan_token), "page_token"),
        (zsets.RemoveRange, z.SortedSetServiceRemoveRangeRequest(key="z"), "range is missing"),
        (zsets.Score, z.SortedSetServiceScoreRequest(key="z", members=[b""] * 100_001), "100000"),
        (zsets.Union, z.SortedSetServiceUnionRequest(keys=["z"], aggregate=9), "aggregate is 9"),
        (zsets.Pop, z.SortedSetServicePopRequest(), "keys is empty"),
        (keys.List, k.KeyServiceListRequest(type="hash"), "type is unknown"),
        (keys.Expire, k.KeyServiceExpireRequest(key="z"), "expiry is missing"),
        (keys.DeleteAll, k.KeyServiceDeleteAllRequest(), "confirm"),
    ]:
        with refused(StatusCode.INVALID_ARGUMENT, text):
            call(request)
    with refused(StatusCode.OUT_OF_RANGE):
        keys.Expire(k.KeyServiceExpireRequest(key="z", expire_time={"seconds": 1_800_000_000_000}))
    with refused(StatusCode.NOT_FOUND, "no such key"):
        keys.Rename(k.KeyServiceRenameRequest(key="missing", destination="z"))
    assert pairs(zsets.Range(z.SortedSetServiceRangeRequest(key="z"))) == list(numbered(3).items())
