"""What every command of rung shares: options, errors, exit codes and safe output."""

import os
import re
import socket
import subprocess
import sys

import pytest
from cli_helpers import failure, on_terminal, running, scores
from harness import BIN, ROOT, STUBS


def rung(*arguments, **options):
    return subprocess.run([BIN / "rung", *arguments], capture_output=True, text=True, **options)


@pytest.fixture
def nowhere():
    """An address that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield f"127.0.0.1:{silent.getsockname()[1]}"


def test_version_and_help():
    assert re.fullmatch(r"rung \d+\.\d+\.\d+\n", rung("--version").stdout)
    assert "--member-column" in rung("import", "--help").stdout
    family = rung("board")
    assert family.returncode == 2
    assert "create" in family.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tpo", "arena"], '"tpo" was not expected. See `rung --help`'),
        (["add", "arena", "mia"], "SCORE is required. See `rung add --help`"),
        (["add", "arena", "mia", ""], "is not a number"),
        (["add", "arena", "mia", "nan"], "is not a number"),
        (["add", "arena", "-mia", "1"], "put -- before it"),
        (["add", "arena", b"\xff", "1"], r'"\xff" is not UTF-8'),
        (["add", "arena", "mia", "1", "--mode", "max"], "best|set|increment"),
        (["top", "arena", "-n", "-1"], "not between 1 and"),
        (["board", "create", "arena", "--grace", "10"], "such as 250ms"),
        (["board", "create", "arena", "--time-zone", b"\xff"], "is not UTF-8"),
        (["board", "update", "arena"], "give a setting"),
        (["friends", "arena"], "--set"),
        (["expire", "arena"], "one of --in, --at and --never"),
        (["import", "arena", "-", "--count", "--mode", "best"], "leave out --mode"),
        (["--timeout", "0s", "boards"], "more than zero"),
    ],
)
def test_a_wrong_command_line_is_explained(nowhere, arguments, message):
    done = rung("--server", nowhere, *arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_the_option_overrides_the_environment(server, start_server):
    other = start_server()
    environment = {**os.environ, "RUNG_SERVER": server.address}
    rung("add", "arena", "mia", "1", env=environment, check=True)
    rung("add", "arena", "zoe", "2", "--server", other.address, env=environment, check=True)
    assert scores(server, "arena") == [("mia", 1)]
    assert scores(other, "arena") == [("zoe", 2)]


def test_a_stopped_server_is_named_with_the_remedy(server):
    server.stop()
    message = failure(server, 4, "top", "arena")
    assert server.address in message
    assert "Start rungd" in message


def test_a_silent_server_times_out(nowhere):
    done = rung("--server", nowhere, "--timeout", "100ms", "top", "arena")
    assert done.returncode == 4
    assert "did not answer within 100ms" in done.stderr


@pytest.fixture
def proxy():
    """A proxy that never answers, so a call that is sent through it fails."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(10)
        yield listener


def behind(proxy, variable="http_proxy"):
    others = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    return {**others, variable: f"http://127.0.0.1:{proxy.getsockname()[1]}"}


@pytest.mark.parametrize("variable", ["http_proxy", "https_proxy", "grpc_proxy"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_reached_without_the_proxy(server, proxy, variable, host):
    address, environment = server.address.replace("127.0.0.1", host), behind(proxy, variable)
    rung(
        "--server", address, "--timeout", "5s", "add", "b", "mia", "1", env=environment, check=True
    )
    load = [BIN / "rung-bench", "--server", address, "--work", "fill", "--members", "1"]
    subprocess.run(load, env=environment, check=True, timeout=10)


def test_the_examples_reach_loopback_without_the_proxy(server, proxy):
    environment = {**behind(proxy), "PYTHONPATH": str(STUBS)}
    for name, *options in [["game.py"], ["payout.py", "--once"]]:
        command = [sys.executable, ROOT / "examples" / name, "--server", server.address, *options]
        subprocess.run(command, env=environment, check=True, timeout=30)


def test_another_machine_is_still_reached_through_the_proxy(proxy):
    command = [BIN / "rung", "--server", "rung.invalid:7400", "boards"]
    with running(command, env=behind(proxy)), proxy.accept()[0] as connection:
        assert connection.recv(100).startswith(b"CONNECT rung.invalid:7400")


def test_output_that_cannot_be_written_is_a_failure(server):
    server.cli("add", "arena", "mia", 1)
    with open("/dev/full", "w") as full:
        options = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        done = server.cli("export", "arena", check=False, **options)
    assert done.returncode == 1
    assert "No space left" in done.stderr


def test_names_are_not_mistaken_for_syntax(server):
    server.cli("add", "top", "rank", -1)
    server.cli("add", "top", "[a,b]", -2)
    server.cli("add", "top", "--", "--json", -3)
    assert scores(server, "top") == [("rank", -1), ("[a,b]", -2), ("--json", -3)]
    assert "[a,b]" in server.cli("friends", "top", "[a,b]", "rank").stdout
    assert "top" in server.cli("boards", "top").stdout


def test_control_characters_never_reach_the_terminal(server):
    name = "x\x1b]0;title\x07\r\x9b\u202ey"
    server.cli("add", name, name, 1, "--metadata", name)
    for arguments in [
        ["add", name, name, 2],
        ["top", name],
        ["--json", "top", name],
        ["export", name],
        ["boards"],
        ["keys"],
        ["describe", name],
        ["intersect", name],
        ["hide", name, name],
        ["hidden", name],
        ["describe", name + "?"],
        ["erase", name],
        [name],
    ]:
        shown = on_terminal(server, *arguments).replace("\r\x1b[K", "")  # Erases a progress line.
        assert "]0;title" in shown, arguments
        assert not set(shown) & set("\x1b\x07\r\x9b\u202e"), arguments
