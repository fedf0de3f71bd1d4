"""A follower derives a board's views from its rows, and carries on a league when it takes over."""

from harness import wait_until
from rung.v1 import leaderboard_pb2 as pb
from test_leagues import add, close, cohort, create, fill, is_closed, tasks, top


def views(client):
    rankings = [top(client, view=view, n=1000) for view in pb.View.values()]
    return rankings, cohort(client, "p2"), cohort(client, "p1498", season="previous")


def test_a_follower_shows_the_same_views_and_finishes_the_settlement(new_cluster):
    cluster = new_cluster().grow(2)
    leader, [follower] = cluster.leader(), cluster.followers()
    create(leader)
    fill(leader, 1500)
    leader.boards.BanMember(pb.BanMemberRequest(member="p0"))
    close(leader)
    add(leader, "p2", 7, team="red")
    expected = views(leader)
    assert expected[0][pb.VIEW_ROLLING][0] == ("p2", 1505)
    wait_until(lambda: top(follower.replica) == [("p2", 7)], "the score to arrive")
    assert views(follower.replica) == expected
    assert follower.metric("rung_forwarded_total") == 0

    leader.kill()
    assert cluster.leader() is follower
    wait_until(lambda: is_closed(follower), "the league to be settled")
    assert views(follower) == expected
    assert sorted(task["cohort"] for task in tasks(follower)) == list(range(1, 751))
