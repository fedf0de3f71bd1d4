"""The Python library as pip installs it, outside the checkout and with no protoc."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from board_helpers import scores_on
from harness import ROOT

pytestmark = pytest.mark.release

# A program from the manual of 0.1.0.
ON_STUBS = """
import grpc
from rung.v1.calendar_pb2 import *
from rung.v1.leaderboard_pb2 import *
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub

boards = LeaderboardServiceStub(grpc.insecure_channel("127.0.0.1:7400"))
boards.CreateBoard(CreateBoardRequest(board=Board(name="league", seasons=SeasonSettings(
    calendar=Calendar(period=PERIOD_WEEKLY)))))
boards.AddScore(AddScoreRequest(board="league", member="zoe", score=120))
print(next(boards.WatchTopN(WatchTopNRequest(board="league"))).entries[0].member)
"""

MISTAKES = """
import rung

client = rung.Client()
client.add_scores(scores=[{"board": "b", "mode": "set"}]).results[0].entry.rank + 1
client.add_score(bord="b")
client.add_score(mode="incremnt")
client.add_scores(scores=[{"bord": "b"}])
client.rank(board="b").entry.rnak
rung.aio.Client().top_n(board="b").entries
"""


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def newest():
    """A Python with conda-forge's newest gRPC and Protobuf."""
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba")
    return Path(output(ROOT / "scripts/newest-python").strip())


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the library as it is in this checkout, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns("__pycache__", "build", "*.egg-info")
    shutil.copytree(ROOT / "clients/python", folder / "clients/python", ignore=ignored)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "test"]):
        output(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    """Runs pip offline, with git as the only other program on the PATH."""
    programs = tmp_path_factory.mktemp("programs")
    (programs / "git").symlink_to(shutil.which("git"))

    def run(python, verb, *arguments):
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
        output(python, "-m", "pip", verb, *offline, *arguments, env={"PATH": str(programs)})

    return run


@pytest.fixture(scope="module")
def from_wheel(pip, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("from-wheel")
    pip(sys.executable, "wheel", "--wheel-dir", folder, repository / "clients/python")
    [wheel] = folder.glob("rung-*.whl")
    pip(sys.executable, "install", "--target", folder / "site", wheel)
    return folder / "site"


@pytest.fixture(scope="module")
def from_git(pip, newest, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("from-git")
    pip(
        newest,
        "install",
        "--target",
        folder,
        f"git+file://{repository}#subdirectory=clients/python",
    )
    return folder


def check_the_main_job(python, site, server):
    def run(program):
        program = program.replace("127.0.0.1:7400", server.address)
        return output(python, "-c", program, cwd=site, env={}).splitlines()

    manual = (ROOT / "clients/python/README.md").read_text()
    program = "".join(re.findall(r"```python\n(.*?)```", manual, re.S))
    shown = re.findall(r"print\(.*  # (.*)", program)
    # The manual's worker would wait for more tasks.
    assert run(program.replace(f"# {shown[-1]}", "; worker.stop()")) == shown
    assert scores_on(server, "arena") == {"mia": 120}
    assert run(ON_STUBS) == ["zoe"]


def test_a_wheel_runs_the_manual_with_debians_grpc(from_wheel, server):
    check_the_main_job(sys.executable, from_wheel, server)


def test_a_git_url_runs_the_manual_with_the_newest_grpc(from_git, newest, server):
    check_the_main_job(newest, from_git, server)


def test_a_type_checker_finds_each_mistake(from_git, newest, tmp_path):
    (tmp_path / "mistakes.py").write_text(MISTAKES)
    command = [newest, "-m", "mypy", "--strict", "mistakes.py"]
    environment = {"PYTHONPATH": str(from_git)}
    found = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert set(re.findall(r"^(\S+:\d+): error", found.stdout, re.M)) == {
        f"mistakes.py:{line}" for line in range(6, 11)
    }, found.stdout


def test_the_package_has_the_servers_version(from_wheel, server):
    version = server.cli("--version").stdout.split()[-1]
    assert (from_wheel / f"rung-{version}.dist-info").is_dir()
