"""Leagues, views, templates and bans, through the real server."""

import json
import threading
import time

from grpc import StatusCode
from harness import refused, wait_until
from rung.v1 import batch_pb2, queue_pb2
from rung.v1 import leaderboard_pb2 as pb
from test_kill import pages

TIERS = [{"name": name, "promote": 1, "demote": 1} for name in ("bronze", "silver", "gold")]


def create(server, **settings):
    """A league of pairs, with teams and a window of two seasons."""
    board = {
        "name": "b",
        "mode": pb.SCORE_MODE_INCREMENT,
        "seasons": {"rolling": 2, "close_queue": "closes"},
        "league": {"cohort_size": 2, "tiers": TIERS},
        "teams": True,
        **settings,
    }
    return server.boards.CreateBoard(pb.CreateBoardRequest(board=board)).board


def add(server, member, score, board="b", **fields):
    request = pb.AddScoreRequest(board=board, member=member, score=score, **fields)
    return server.boards.AddScore(request)


def fill(server, members):
    """Each even one leads its pair."""
    scores = [
        {"board": "b", "member": f"p{i}", "score": members - i, "team": f"t{i % 7}"}
        for i in range(members)
    ]
    server.boards.AddScores(pb.AddScoresRequest(scores=scores))


def pairs(entries):
    return [(entry.member, entry.score) for entry in entries]


def top(server, board="b", **fields):
    return pairs(server.boards.TopN(pb.TopNRequest(board=board, **fields)).entries)


def cohort(server, member, **fields):
    return server.boards.GetCohort(pb.GetCohortRequest(board="b", member=member, **fields))


def close(server):
    return server.boards.CloseSeason(pb.CloseSeasonRequest(board="b")).closed


def is_closed(server):
    season = server.boards.TopN(pb.TopNRequest(board="b", season="previous")).season
    return season.state == pb.SEASON_STATE_CLOSED


def tasks(server):
    request = queue_pb2.PopDueRequest(queues=["closes"], max_tasks=1000, lease={"seconds": 600})
    found = []
    while deliveries := server.queues.PopDue(request).deliveries:
        found += [json.loads(delivery.task.payload) for delivery in deliveries]
    return found


def test_one_score_feeds_the_cohort_the_teams_and_the_window(server):
    assert create(server).league.tiers[1].name == "silver"
    add(server, "mia", 10, team="red", pool="eu")
    add(server, "zoe", 20.5, team="blue", pool="eu")
    seat = cohort(server, "mia")
    assert (seat.tier, seat.tier_name, seat.cohort, seat.pool) == (1, "bronze", 1, "eu")
    assert [(e.member, e.group_rank, e.zone) for e in seat.entries] == [
        ("zoe", 1, pb.ZONE_PROMOTE),
        ("mia", 2, pb.ZONE_STAY),
    ]
    assert close(server).state == pb.SEASON_STATE_CLOSED
    add(server, "mia", 15, team="blue")
    server.restart()

    assert (cohort(server, "zoe").tier, list(cohort(server, "zoe").entries)) == (2, [])
    assert top(server, view=pb.VIEW_ROLLING) == [("mia", 25), ("zoe", 20.5)]
    assert top(server, view=pb.VIEW_TEAMS, season="previous") == [("blue", 20.5), ("red", 10)]
    team = server.boards.GetTeam(pb.GetTeamRequest(board="b", team="blue"))
    assert (team.team.score, pairs(team.entries)) == (15, [("mia", 15)])
    standings = [
        {"member": "zoe", "score": 20.5, "rank": 1, "next_tier": 2},
        {"member": "mia", "score": 10, "rank": 2, "next_tier": 1},
    ]
    assert tasks(server) == [
        {"board": "b", "season": "1", "cohort": 1, "tier": 1, "standings": standings}
    ]


def test_every_read_and_the_watch_take_a_view(server):
    create(server)
    before = time.time()
    add(server, "mia", 10, team="red")
    add(server, "zoe", 4, team="blue")
    teams = {"board": "b", "view": pb.VIEW_TEAMS}
    boards, both = server.boards, [("red", 10), ("blue", 4)]
    entry = boards.Rank(pb.RankRequest(member="blue", with_times=True, **teams)).entry
    assert entry.rank == 2
    assert before - 1 < entry.update_time.ToMicroseconds() / 1e6 < time.time() + 1
    assert pairs(boards.Around(pb.AroundRequest(member="red", **teams)).entries) == both
    among = boards.RankAmong(pb.RankAmongRequest(members=["blue", "red"], **teams))
    assert pairs(among.entries) == both
    scanned = boards.ScanBoard(pb.ScanBoardRequest(**teams)).items
    assert sorted(pairs(item.entry for item in scanned)) == sorted(both)
    assert boards.RankOfScore(pb.RankOfScoreRequest(score=5, **teams)).rank == 2
    assert boards.Histogram(pb.HistogramRequest(edges=[0, 4, 5], **teams)).counts == [0, 0, 1, 1]

    members = boards.WatchTopN(pb.WatchTopNRequest(board="b"), timeout=30)
    assert pairs(next(members).entries) == [("mia", 10), ("zoe", 4)]
    watch = boards.WatchTopN(pb.WatchTopNRequest(**teams), timeout=30)
    assert pairs(next(watch).entries) == both
    boards.BanMember(pb.BanMemberRequest(member="mia"))
    assert pairs(next(watch).entries) == [("blue", 4)]
    members.cancel()
    watch.cancel()
    with refused(StatusCode.INVALID_ARGUMENT, "view is 9"):
        top(server, view=9)


def test_a_kill_in_mid_settlement_leaves_one_task_for_each_cohort(server):
    create(server, seasons={"close_queue": "closes"})
    fill(server, 4000)
    assert close(server).state == pb.SEASON_STATE_CLOSING
    server.restart()
    wait_until(lambda: is_closed(server), "the league to be settled")
    assert sorted(task["cohort"] for task in tasks(server)) == list(range(1, 2001))
    lookups = [{"get_cohort": {"board": "b", "member": f"p{i}"}} for i in range(4000)]
    results = server.batch.Execute(batch_pb2.ExecuteRequest(operations=lookups)).results
    assert [result.get_cohort.tier for result in results] == [2, 1] * 2000


def test_a_banned_member_sees_itself_and_support_sees_everything(server):
    create(server)
    add(server, "mia", 1)
    add(server, "cheat", 999)
    assert server.boards.BanMember(pb.BanMemberRequest(member="cheat", request_id="1")).changed
    boards = server.restart().boards
    assert add(server, "cheat", 5, board="later").hidden
    assert top(server) == pairs(cohort(server, "cheat").entries) == [("mia", 1)]
    seen = [("cheat", 999), ("mia", 1)]
    own = {"board": "b", "member": "cheat", "as_member": True}
    assert boards.Rank(pb.RankRequest(**own)).entry.rank == 1
    assert pairs(boards.Around(pb.AroundRequest(**own)).entries) == seen
    assert pairs(cohort(server, "cheat", as_member=True).entries) == seen

    profile = pages(boards.GetMember, pb.GetMemberRequest(member="cheat", page_size=1), "boards")
    assert [(item.board, item.entry.score, item.hidden) for item in profile] == [
        ("b", 999, True),
        ("later", 5, True),
    ]
    close(server)
    boards.CorrectScore(pb.CorrectScoreRequest(board="b", member="cheat", season="1", score=0.5))
    assert [ban.member for ban in boards.ListBans(pb.ListBansRequest()).bans] == ["cheat"]
    assert boards.UnbanMember(pb.UnbanMemberRequest(member="cheat")).changed
    assert top(server, view=pb.VIEW_ROLLING) == [("mia", 1), ("cheat", 0.5)]


def test_a_template_gives_a_first_score_its_board(server):
    boards = server.boards
    boards.SetTemplate(pb.SetTemplateRequest(prefix="lap:", board={"order": pb.ORDER_ASCENDING}))
    boards.SetTemplate(pb.SetTemplateRequest(prefix="l", must_exist=True))
    boards = server.restart().boards
    add(server, "slow", 90, board="lap:1")
    add(server, "fast", 60, board="lap:1")
    assert top(server, "lap:1") == [("fast", 60), ("slow", 90)]
    with refused(StatusCode.NOT_FOUND, "must exist"):
        add(server, "mia", 1, board="lpa:1")
    listed = boards.ListTemplates(pb.ListTemplatesRequest()).templates
    assert [(each.prefix, each.must_exist) for each in listed] == [("l", True), ("lap:", False)]


def test_an_update_replaces_the_tiers_and_keeps_the_rest_of_the_league(server):
    create(server)
    changes = {"name": "b", "league": {"tiers": [*TIERS, {"name": "diamond"}]}}
    board = server.boards.UpdateBoard(pb.UpdateBoardRequest(board=changes)).board
    assert (len(board.league.tiers), board.league.cohort_size, board.teams) == (4, 2, True)
    with refused(StatusCode.INVALID_ARGUMENT, "cannot have seasons.grace"):
        late = {"name": "b", "seasons": {"grace": {"seconds": 60}}}
        server.boards.UpdateBoard(pb.UpdateBoardRequest(board=late))


def test_concurrent_scores_pass_only_those_who_were_ahead(server):
    replies = []

    def play(member):
        for turn in range(40):
            score, mode = 1 + turn % 3, pb.SCORE_MODE_INCREMENT
            replies.append((score, add(server, member, score, mode=mode, passed_limit=10)))

    players = [threading.Thread(target=play, args=(f"p{i}",)) for i in range(6)]
    for player in players:
        player.start()
    for player in players:
        player.join()
    assert len(replies) == 240
    assert any(reply.passed for _, reply in replies)
    for gain, reply in replies:
        entry = reply.entry
        if not reply.previous_rank:
            continue
        ranks = range(entry.rank + 1, reply.previous_rank + 1)
        assert [other.rank for other in reply.passed] == list(ranks)
        for other in reply.passed:
            assert other.member != entry.member
            assert entry.score - gain <= other.score < entry.score
