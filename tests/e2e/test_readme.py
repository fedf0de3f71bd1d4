import re
import shlex
import subprocess

from harness import ROOT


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
