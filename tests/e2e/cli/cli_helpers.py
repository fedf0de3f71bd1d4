"""Ways to run rung and read what it prints."""

import json
import os
import pty
import subprocess
import tty
from contextlib import contextmanager, suppress


def reply(server, *arguments):
    return json.loads(server.cli("--json", *arguments).stdout)


def failure(server, code, *arguments, **options):
    """Expects this exit code and no result, and returns the message."""
    done = server.cli(*arguments, check=False, **options)
    assert (done.returncode, done.stdout) == (code, ""), done.stderr
    return done.stderr


def words(server, *arguments):
    """The printed table, without its alignment."""
    return [" ".join(line.split()) for line in server.cli(*arguments).stdout.splitlines()]


def scores(server, board, *options):
    entries = reply(server, "top", board, "-n", 1_000_000, *options)["entries"]
    return [(entry["member"], entry["score"]) for entry in entries]


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def on_terminal(server, *arguments):
    """Everything that a terminal receives from the command."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    received = b""
    with running(server.cli_command(*arguments), stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):  # Linux reports the end as EIO.
            while chunk := os.read(ours, 65536):
                received += chunk
    os.close(ours)
    return received.decode()
