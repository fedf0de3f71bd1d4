"""rung import and rung export. The forms that a file may take are in tests/cli."""

import collections
import csv
import io
import random

import pytest
from cli_helpers import failure, on_terminal, reply, scores
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.sorted_set_pb2 import SortedSetServiceAddRequest

NAMES = ["=1+1", "-x", "@a", "'=b", "'t Hart", 'a,"b"', "two\nlines", " padded ", "José", "007"]


@pytest.mark.parametrize("format_options", [[], ["--json"]])
@pytest.mark.parametrize(
    "settings",
    [
        "",
        "--order ascending --rank-style competition",
        "--tiebreakers ascending,descending --rank-style dense",
    ],
)
def test_an_export_reads_back_to_the_same_ranking(server, format_options, settings):
    board = reply(server, "board", "create", "old", *settings.split())["board"]
    choose = random.Random(1).choice
    entries = [
        pb.AddScoreRequest(
            board="old",
            member=member,
            score=choose([-1, 0, 0.1, 1.234, 2**53, 1e300]),
            tiebreakers=[choose([-(2**63), 2**63 - 1]) for _ in board["tiebreakers"]],
            metadata=choose([b"", b"\xf8\0", b"text"]),
        )
        for member in NAMES + [f"p{i}" for i in range(1500)]
    ]
    server.boards.AddScores(pb.AddScoresRequest(scores=entries))

    server.cli("import", "new", "-", input=server.cli(*format_options, "export", "old").stdout)
    old, new = (reply(server, "top", name, "-n", 2000)["entries"] for name in ("old", "new"))
    assert len(old) == len(entries)
    assert new == old


def test_exported_names_are_not_formulas(server):
    for name in NAMES:
        server.cli("add", "arena", "--", name, 1)
    rows = csv.DictReader(io.StringIO(server.cli("export", "arena").stdout))
    assert [row["member"] for row in rows] == ["'" + name for name in NAMES[:4]] + NAMES[4:]


def test_counting_agrees_with_an_independent_count(server, tmp_path):
    choose = random.Random(2)
    scorers = [f"Jürgen {int(choose.paretovariate(0.5))}" for _ in range(5000)]
    path = tmp_path / "goals.csv"
    rows = "".join(f"{minute % 90};{name}\r\n" for minute, name in enumerate(scorers))
    path.write_text("Goals\r\n\r\nMinute;Scorer\r\n" + rows, encoding="utf-8-sig")
    summary = reply(server, "import", "goals", path, "--member-column", "scorer", "--count")

    last_goal = {name: row for row, name in enumerate(scorers)}
    counts = collections.Counter(scorers).items()
    assert scores(server, "goals") == sorted(counts, key=lambda c: (-c[1], last_goal[c[0]]))
    assert summary == {"board": "goals", "rows": 5000}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], 2500),
        (["--mode", "set"], 1250),
        (["--mode", "increment"], 3750),
        (["--mode", "increment", "--from-line", 3], 1250),
    ],
)
def test_options_choose_columns_mode_and_rows(server, options, expected):
    text = "who;points\nmia;2.500\nmia;1.250\n"
    columns = ["import", "arena", "-", "--member-column", "who", "--score-column", "points"]
    assert "line 2" in failure(server, 1, *columns, input=text)
    server.cli(*columns, "--decimal", "comma", *options, input=text)
    assert scores(server, "arena") == [("mia", expected)]


@pytest.mark.parametrize(
    ("last_row", "cause"),
    [
        ("zoe,ten", "not a number"),
        ("zoe,101", "would be 101"),
        ("mia,20", "would be 110"),
        ("p7,100", "would be 101"),
        ("z" * 65537 + ",1", "the limit is 64"),
    ],
    ids=["number", "bound", "total with the board", "total in the file", "member"],
)
def test_a_bad_last_row_stops_the_whole_file(server, last_row, cause):
    server.cli("board", "create", "arena", "--mode", "increment", "--max-score", 100)
    server.cli("add", "arena", "mia", 90)
    text = "member,score\n" + "".join(f"p{i},1\n" for i in range(3000)) + last_row
    message = failure(server, 1, "import", "arena", "-", input=text)
    assert "line 3002" in message
    assert cause in message
    assert scores(server, "arena") == [("mia", 90)]


def test_a_refusal_by_the_server_says_which_lines_are_in(server):
    server.cli("add", "arena", "mia", 2**53)
    text = "member\n" + "".join(f"p{i}\n" for i in range(1200)) + "mia\n"
    message = failure(server, 1, "import", "arena", "-", "--count", input=text)
    assert "lines 1002 to 1202 were refused" in message
    assert len(scores(server, "arena")) == 1001


def test_a_dry_run_writes_nothing(server):
    text = "member,score,rank\nmia,1,1\nzoe,2,2\n"
    assert "2 rows" in server.cli("import", "arena", "-", "--dry-run", input=text).stdout
    assert reply(server, "boards")["boards"] == []


def test_a_dry_run_refuses_a_closed_season(server):
    server.boards.CreateBoard(pb.CreateBoardRequest(board={"name": "cup", "seasons": {}}))
    server.boards.CloseSeason(pb.CloseSeasonRequest(board="cup"))
    command = ["import", "cup", "-", "--dry-run", "--season", "previous"]
    assert "season 1 is closed" in failure(server, 1, *command, input="member,score\nmia,1\n")


def test_ranks_show_the_order_however_the_score_column_is_spelled(server):
    text = "Member,Score,Rank\nmia,61,1\nzoe,70,2\n"
    server.cli("import", "laps", "-", "--score-column", "Score", input=text)
    assert scores(server, "laps") == [("mia", 61), ("zoe", 70)]


def test_long_names_are_sent_in_calls_that_fit(server):
    text = "member,score\n" + "".join(f"{i:x>65536},{i}\n" for i in range(100))
    server.cli("import", "arena", "-", input=text)
    assert len(server.cli("export", "arena").stdout.splitlines()) == 101


def test_a_plain_sorted_set_is_imported_to_and_exported(server):
    members = [{"member": b"mia", "score": 1}]
    server.sorted_sets.Add(SortedSetServiceAddRequest(key="plain", members=members))
    server.cli("import", "plain", "-", input="member,score\nzoe,2\n")
    assert server.cli("export", "plain").stdout.splitlines()[1:] == ["zoe,2,1,", "mia,1,2,"]


def test_a_terminal_is_shown_progress(server, tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("member,score\n" + "".join(f"p{i},{i}\n" for i in range(2000)))
    assert "1,000 of 2,000 rows (50%)" in on_terminal(server, "import", "arena", path)


def test_lap_times_make_a_board_on_which_lower_is_better(server):
    text = "member,score\nmia,1:02.500\nzoe,59.750\nana,1:00:03.250\nzoe,1:10.000\n"
    assert "--order ascending" in server.cli("import", "laps", "-", "--dry-run", input=text).stderr
    done = server.cli("import", "laps", "-", "--order", "ascending", input=text)
    assert "--order" not in done.stderr
    assert scores(server, "laps") == [("zoe", 59.75), ("mia", 62.5), ("ana", 3603.25)]


def test_an_order_that_the_board_does_not_have_is_refused(server):
    server.cli("add", "arena", "mia", 1)
    command, text = ["import", "arena", "-", "--order"], "member,score\nzoe,2\n"
    assert "its order is descending" in failure(server, 1, *command, "ascending", input=text)
    assert scores(server, "arena") == [("mia", 1)]
    server.cli(*command, "descending", input=text)


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("windows-1252", ","), ("utf-16", "\t"), ("utf-16le", "\t")]
)
def test_another_encoding_is_read_once_it_is_named(server, tmp_path, encoding, delimiter):
    path = tmp_path / "scores.txt"
    path.write_bytes(f"member{delimiter}score\r\nRenée{delimiter}12\r\n".encode(encoding))
    assert "--encoding" in failure(server, 1, "import", "arena", path)
    server.cli("import", "arena", path, "--encoding", encoding)
    assert scores(server, "arena") == [("Renée", 12)]


def test_an_array_on_one_line_is_imported_and_resumed_by_object(server):
    text = '[{"member": "mia", "score": 1}, {"member": "zoe", "score": 2}]'
    server.cli("import", "arena", "-", input=text)
    server.cli("import", "arena", "-", "--mode", "increment", "--from-line", 2, input=text)
    assert scores(server, "arena") == [("zoe", 4), ("mia", 1)]


@pytest.mark.parametrize(
    ("text", "mode", "kept"),
    [
        ("member,score,metadata_base64\nmia,20,\n", "best", False),
        ('{"member": "mia", "score": 20, "metadata": ""}', "best", False),
        ("member,score,metadata_base64\nmia,5,\n", "set", False),
        ("member,score,metadata_base64\nmia,5,\n", "best", True),
        ("member,score,metadata_base64\nmia,20,\n", "increment", True),
        ("member,score\nmia,20\n", "best", True),
    ],
)
def test_an_empty_cell_clears_the_metadata_of_a_replaced_score(server, text, mode, kept):
    server.cli("add", "arena", "mia", 10, "--metadata", "replay")
    server.cli("import", "arena", "-", "--mode", mode, input=text)
    entry = server.boards.Rank(pb.RankRequest(board="arena", member="mia")).entry
    assert entry.metadata == (b"replay" if kept else b"")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"member,score\nmia,{2**53}\nmia,1\n", "line 3: the score 9007199254740992 cannot hold"),
        (f"member,score,tiebreaker_1\nmia,1,{2**63 - 1}\nmia,1,1\n", "line 3: tiebreakers[0]"),
        ('{"member": "mia", "score": 1, "tiebreakers": [1, 2, 3, 4]}', "tiebreakers"),
    ],
)
def test_a_dry_run_refuses_what_the_server_would(server, text, cause):
    command = ["import", "arena", "-", "--mode", "increment", "--dry-run"]
    assert cause in failure(server, 1, *command, input=text)
