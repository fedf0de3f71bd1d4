import os
import re
import shlex
import subprocess
import sys

import pytest
from cli_helpers import running
from harness import ROOT, STUBS


def test_the_walk_through_prints_what_the_readme_shows(server):
    def timeless(text):
        return re.sub(r"\d{4}-\S+Z", "TIME", text)

    transcript = "".join(
        re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    )
    steps = re.findall(r"^\$ rung (.*)\n((?:[^$].*\n)*)", transcript, re.M)
    assert len(steps) == 6
    for command, shown in steps:
        both_streams = dict(capture_output=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        printed = server.cli(*shlex.split(command), **both_streams).stdout
        assert timeless(printed) == timeless(shown)


@pytest.mark.parametrize(
    ("language", "command"),
    [("js", ["node", "--input-type=module", "--eval"]), ("python", [sys.executable, "-uc"])],
)
def test_each_program_prints_what_its_comments_show(server, language, command):
    [source] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    shown = re.findall(r" (?://|#) (.*\n)", source)
    assert len(shown) == 2
    command = [*command, source.replace("127.0.0.1:7400", server.address)]
    environment = os.environ | {"PYTHONPATH": str(STUBS)}
    with running(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as program:
        assert [program.stdout.readline() for _ in shown] == shown
