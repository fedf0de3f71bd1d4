"""The C++ library, installed, under the program in its README."""

import re
import subprocess

import pytest
from board_helpers import scores_on
from harness import BUILD, ROOT
from queue_helpers import counts

pytestmark = pytest.mark.release


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def first_example(language):
    readme = (ROOT / "clients/cpp/README.md").read_text()
    return re.search(rf"```{language}\n(.*?)```", readme, re.DOTALL)[1]


def test_the_readmes_program_builds_against_an_install_and_runs(server, tmp_path):
    output("cmake", "--install", BUILD, "--component", "client", "--prefix", tmp_path / "staged")
    prefix = (tmp_path / "staged").rename(tmp_path / "moved")
    assert not any(str(ROOT) in path.read_text() for path in prefix.rglob("*.cmake"))

    project = "cmake_minimum_required(VERSION 3.25)\nproject(game CXX)\n"
    (tmp_path / "CMakeLists.txt").write_text(project + first_example("cmake"))
    (tmp_path / "main.cc").write_text(first_example("cpp"))
    build = tmp_path / "build"
    output("cmake", "-S", tmp_path, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", build)

    assert output(build / "game", server.address) == "mia is number 1\nwelcome, mia\n"
    assert scores_on(server, "arena") == {"mia": 120}
    mail = counts(server, "mail")
    assert (mail.pending, mail.leased) == (0, 0)
