"""Runs the console's tests, which drive one Chromium through Playwright; see rig.js."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from harness import ROOT, Server, free_port

TOKENS = """
root     admin     secret-of-the-admin
on-call  operator  secret-of-the-operator
game     write     secret-of-the-writer
support  read      secret-of-the-reader
europe   operator  secret-of-europe-only   eu:
"""


def describe(folder, *flags):
    """How the tests start a server, which they do themselves in order to restart it."""
    address = f"127.0.0.1:{free_port()}"
    server = Server(folder, "--http-listen", address, *flags)
    return {
        "command": server.command(),
        "cli": server.cli_command(),
        "folder": str(folder),
        "url": f"http://{address}/",
    }


@pytest.mark.release
def test_every_screen_in_chromium(tmp_path):
    subprocess.run([ROOT / "scripts/node-modules"], check=True)
    (tmp_path / "tokens").write_text(TOKENS)
    settings = {
        "chromium": shutil.which("chromium") or pytest.fail("chromium is not on PATH"),
        "open": describe(tmp_path / "open"),
        "forgetful": describe(tmp_path / "forgetful", "--history", "0"),
        "guarded": describe(tmp_path / "guarded", "--token-file", tmp_path / "tokens"),
    }
    tests = subprocess.Popen(
        ["node", "--test-reporter=spec", Path(__file__).with_name("all.js")],
        env=os.environ | {"CONSOLE_TEST_SETTINGS": json.dumps(settings)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    try:
        print(tests.communicate(timeout=400)[0])
    finally:
        with suppress(ProcessLookupError):
            os.killpg(tests.pid, signal.SIGKILL)
    assert tests.returncode == 0
