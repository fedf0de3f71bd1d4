"""rung's commands for leagues, teams, views, templates and bans."""

from cli_helpers import failure, reply, scores, words


def test_a_league_with_teams_and_a_window(server):
    settings = "--manual-seasons --rolling 2 --teams --tiers bronze:1:0,gold:0:1 --cohort-size 2"
    shown = words(server, "board", "create", "cup", "--mode", "increment", *settings.split())
    assert {"tiers bronze:1:0,gold:0:1", "rolling 2 seasons", "teams yes"} <= set(shown)
    server.cli("add", "cup", "mia", 10, "--team", "red")
    done = server.cli("add", "cup", "zoe", 20, "--team", "red", "--passed", 3)
    assert done.stderr == "Passed mia\n"
    assert words(server, "cohort", "cup", "mia") == [
        "PLACE RANK MEMBER SCORE ZONE",
        "1 1 zoe 20 promote",
        "2 2 mia 10 stay <",
    ]
    assert words(server, "team", "cup", "red", "-n", 1)[1:] == ["1 zoe 20"]
    assert scores(server, "cup", "--view", "teams") == [("red", 30)]
    assert words(server, "rank-of", "cup", 15) == ["rank 2", "percentile 66.6"]
    assert words(server, "histogram", "cup", "15,20")[1:] == ["15 1", "15 20 0", "20 1"]

    server.cli("close-season", "cup")
    assert words(server, "cohort", "cup", "zoe") == ["Tier 2 (gold), with no seat in season 2"]
    assert "was in tier 2" in server.cli("set-tier", "cup", "zoe", 1).stdout
    server.cli("correct", "cup", "mia", 30, "--season", "previous")
    assert server.cli("export", "cup", "--view", "rolling").stdout.splitlines()[1] == "mia,30,1,"
    assert "max idle drop 1" in words(server, "board", "update", "cup", "--max-idle-drop", 1)
    assert "NAME:PROMOTE:DEMOTE" in failure(server, 2, "board", "update", "cup", "--tiers", "gold")


def test_a_ban_and_a_members_entries(server):
    server.cli("add", "eu:1", "cheat", 99)
    assert words(server, "ban", "cheat", "--prefix", "eu:") == ["cheat is now banned on eu:*"]
    assert words(server, "bans")[1:] == ["cheat eu:*"]
    assert "hidden" in failure(server, 3, "rank", "eu:1", "cheat")
    own = reply(server, "rank", "eu:1", "cheat", "--as-member", "--with-times")["entry"]
    [item] = reply(server, "member", "cheat")["boards"]
    assert (item["board"], item["entry"], item["hidden"]) == ("eu:1", own, True)
    assert "had no ban" in server.cli("unban", "cheat").stdout
    server.cli("unban", "cheat", "--prefix", "eu:")
    assert scores(server, "eu:1") == [("cheat", 99)]


def test_an_import_names_teams_and_pools(server):
    rows = "Member;Clan;Region;Score\nmia;red;eu;10\nkai;;us;7\nzoe;red;eu;5\nmia;blue;eu;1\n"
    teams, pools = ("--team-column", "clan"), ("--pool-column", "region")
    server.cli("import", "new", "-", *teams, "--count", input=rows)
    assert scores(server, "new", "--view", "teams") == [("red", 2), ("blue", 1)]
    twins = "member,clan,score\nmia,red owls,1\nzoe,red\u00a0owls,1\n"
    assert "two teams" in server.cli("import", "twins", "-", *teams, input=twins).stderr
    assert "has no league" in failure(server, 1, "import", "new", "-", *pools, input=rows)

    server.cli("board", "create", "cup", "--manual-seasons", "--tiers", "one:0:0", "--teams")
    for text, problem in {
        "member,score\nmia,1\n": "Name the column with --team-column",
        '{"member": "mia", "score": 1}': "Name the field with --team-column",
        f"member,clan,score\nmia,red,1\nzoe,{'x' * 257},1\n": "line 3: team is",
        f"member,clan,score\nmia,red,1\n{'x' * 513},red,1\n": "line 3: a league's member is",
    }.items():
        assert problem in failure(server, 1, "import", "cup", "-", *teams, input=text)
    assert scores(server, "cup") == []

    server.cli("import", "cup", "-", *teams, *pools, input=rows)
    more = '{"member": "leo", "score": 2, "clan": 7, "region": "us"}'
    server.cli("import", "cup", "-", *teams, *pools, input=more)
    assert scores(server, "cup", "--view", "teams") == [("red", 15), ("7", 2)]
    seat = reply(server, "cohort", "cup", "kai")
    assert (seat["pool"], [entry["member"] for entry in seat["entries"]]) == ("us", ["kai", "leo"])


def test_an_import_goes_by_the_template(server):
    server.cli("template", "set", "lap:", "--order", "ascending", "--max-score", 100)
    server.cli("template", "set", "", "--must-exist")
    assert words(server, "templates")[1:] == ["* must exist", "lap:* ascending best ordinal"]
    assert "board lap:*" in words(server, "template", "show", "lap:1")

    rows = "member,score\nslow,90\nfast,60\n"
    assert "line 4" in failure(server, 1, "import", "lap:1", "-", input=rows + "lost,101\n")
    assert "must exist" in failure(server, 3, "import", "other", "-", input=rows)
    server.cli("import", "lap:1", "-", input=rows)
    assert scores(server, "lap:1") == [("fast", 60), ("slow", 90)]
    server.cli("template", "delete", "")
    assert "no template" in failure(server, 3, "template", "show", "other")
