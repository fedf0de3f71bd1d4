"""The longest that large work delays a call on another key, and a task that falls due.

Each case prepares a fresh server, and does its work inside `timed`.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import harness
from harness import Server
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.sorted_set_pb2 import SortedSetServiceUnionRequest

from pressure.bystanders import reader, worker
from pressure.client import Client, print_header, print_row, read_one_each, scaled

MILLION = 1_000_000


def wait_until_idle(server: Server) -> None:
    """Until it uses under half a core, which the bystanders alone do not reach."""

    def idle() -> bool:
        before = server.cpu_seconds()
        time.sleep(0.2)
        return server.cpu_seconds() - before < 0.1

    harness.wait_until(idle, "the server to finish")


@contextmanager
def timed(server: Server, label: str) -> Iterator[None]:
    """Prints a row for the block, and for what it leaves the server to do."""
    wait_until_idle(server)
    with worker(server) as task, reader(server) as call:
        yield
        wait_until_idle(server)
    print_row(label, f"{call.ms:.1f}", f"{task.ms:.1f}")


def instant_after(fill_seconds: float) -> int:
    """Leaves time to start the bystanders too."""
    return int(time.time() + fill_seconds + 5)


def sleep_past(instant: int) -> None:
    assert time.time() < instant, "the keys took too long to make"
    time.sleep(instant + 0.1 - time.time())


def sleep_until_shortly_before(instant: int) -> None:
    """So that the bystanders spend little of their time on an idle server."""
    time.sleep(max(0, instant - 3 - time.time()))


def fill(server: Server, protocol: str, key: str, members: int) -> None:
    harness.load(server, protocol, work="fill", key=key, members=members, batch=1000, in_flight=4)


def nothing(server: Server, client: Client, scale: float) -> None:
    with timed(server, "Nothing"):
        time.sleep(2)


def roll_over(server: Server, client: Client, scale: float) -> None:
    boards = scaled(MILLION, scale)
    instant = instant_after(35 * scale)
    seasons = {"calendar": {"local_time": time.strftime("%H:%M:%S", time.gmtime(instant))}}
    client.repeat(boards, create_board={"board": {"name": "daily:{n}", "seasons": seasons}})
    client.repeat(boards, add_score={"board": "daily:{n}", "member": "mia"})
    sleep_until_shortly_before(instant)
    with timed(server, f"{boards:,} boards roll over"):
        sleep_past(instant)
    assert client.boards.TopN(pb.TopNRequest(board="daily:000000000", season="previous")).total == 1


def expire(server: Server, client: Client, scale: float) -> None:
    keys = scaled(MILLION, scale)
    instant = instant_after(10 * scale)
    client.repeat(keys, set_add={"key": "visit:{n}", "members": [b"mia"]})
    client.repeat(keys, key_expire={"key": "visit:{n}", "expire_time": {"seconds": instant}})
    sleep_until_shortly_before(instant)
    with timed(server, f"{keys:,} keys expire"):
        sleep_past(instant)
    assert server.redis().dbsize() <= 1  # The worker's queue.


def dense_ranks(server: Server, client: Client, scale: float) -> None:
    members = scaled(10 * MILLION, scale)
    fill(server, "grpc", "large", members)
    dense = pb.Board(name="large", rank_style=pb.RANK_STYLE_DENSE)
    with timed(server, f"A board of {members:,} switches to dense ranks"):
        client.boards.UpdateBoard(pb.UpdateBoardRequest(board=dense))


def delete_all(server: Server, client: Client, scale: float) -> None:
    boards = scaled(MILLION, scale)
    client.repeat(boards, add_score={"board": "level:{n}", "member": "mia"})
    with timed(server, f"`DeleteAll` of {boards:,} boards"):
        (result,) = client.execute([{"key_delete_all": {"confirm": True}}])
    assert result.key_delete_all.deleted >= boards


def rank_among(server: Server, client: Client, scale: float) -> None:
    members = max(10_000, scaled(MILLION, scale))
    fill(server, "grpc", "large", members)
    friends = [b"m:%012d" % (number * members // 10_000) for number in range(10_000)]
    client.execute([{"set_add": {"key": "friends", "members": friends}}])
    among = {"rank_among": {"board": "large", "set": "friends", "n": 10}}
    with timed(server, "A batch of 1,000 `RankAmong` on 10,000 friends"):
        results = client.execute([among] * 1000)
    assert results[0].rank_among.total == len(friends)


def drop_seasons(server: Server, client: Client, scale: float) -> None:
    """They pile up during a long grace period, which is then taken away."""
    seasons = scaled(20_000, scale)
    board = pb.Board(name="league", seasons={"keep": 1, "grace": {"seconds": 86_400}})
    client.boards.CreateBoard(pb.CreateBoardRequest(board=board))
    client.repeat(seasons, close_season={"board": "league"})
    update = pb.UpdateBoardRequest(board={"name": "league"})
    update.update_mask.paths.append("seasons.grace")
    with timed(server, f"{seasons:,} seasons are dropped"):
        client.boards.UpdateBoard(update)
    assert len(client.boards.ListSeasons(pb.ListSeasonsRequest(board="league")).seasons) == 2


def watched_score(server: Server, client: Client, scale: float) -> None:
    watchers = client.watch_a_large_top(max(1, round(500 * scale)))
    assert read_one_each(watchers) == len(watchers)
    with timed(server, f"One score under {len(watchers)} watchers of a 1 MB top"):
        client.change_the_watched_top(1)
        assert read_one_each(watchers) == len(watchers)


def page_a_union(server: Server, client: Client, scale: float) -> None:
    """The largest that may be listed."""
    members = scaled(MILLION, scale)
    request = SortedSetServiceUnionRequest(keys=["left", "right"])
    for key in request.keys:
        client.repeat(members, set_add={"key": key, "members": [key.encode() + b":{n}"]})
    with timed(server, f"The first page of a union of {2 * members:,}"):
        before = server.cpu_seconds()
        page = client.sorted_sets.Union(request)
        first = server.cpu_seconds() - before
    with timed(server, "Its other pages"):
        before, listed = server.cpu_seconds(), len(page.members)
        while page.next_page_token:
            request.page_token = page.next_page_token
            page = client.sorted_sets.Union(request)
            listed += len(page.members)
        rest = server.cpu_seconds() - before
    assert listed == 2 * members
    print(f"\nThe server's CPU: {first:.2f} s for the first page, and {rest:.2f} s for the others.")


def convert(server: Server, client: Client, scale: float) -> None:
    members = scaled(MILLION, scale)
    fill(server, "redis", "large", members)
    with timed(server, f"A sorted set of {members:,} is converted to a board"):
        client.boards.CreateBoard(pb.CreateBoardRequest(board={"name": "large"}, convert=True))


CASES = [
    nothing,
    roll_over,
    expire,
    dense_ranks,
    delete_all,
    rank_among,
    drop_seasons,
    watched_score,
    convert,
    page_a_union,
]


def report_delays(scale: float) -> None:
    print_header("Longest delay, ms, while", "To a call", "To a due task")
    for case in CASES:
        with harness.rung(durable=True) as server:
            case(server, Client(server.grpc_port), scale)
