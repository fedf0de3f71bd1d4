"""What is particular to the Node library: its values, its exit, its package and its example."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from board_helpers import put_scores, scores_on
from harness import ROOT, free_port

HERE = Path(__file__).with_name("typescript")


def run(*command, cwd=ROOT, **environment):
    options = {"capture_output": True, "text": True, "timeout": 180}
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def script(address, body):
    """Runs a module that has a client named rung, and never closes it."""
    opening = (
        f'import {{ Rung }} from "rung-client"; const rung = new Rung({{address: "{address}"}});'
    )
    return run("node", "--input-type=module", "--eval", opening + body)


@pytest.mark.release
def test_the_codecs_agree_with_protobufjs():
    run("node", HERE / "codecs.test.js")


def test_values_options_and_signals(server):
    run("node", HERE / "client.test.js", RUNG_SERVER=server.address)


@pytest.mark.parametrize(
    "body",
    [
        "rung.addScore({board: 'b', member: 'mia', score: 1})",
        "await rung.addScore({board: 'b', member: 'mia', score: 1, requestId: 'r'});"
        "await rung.topN({board: 'b'}, {replica: true});"
        "for await (const top of rung.watchTopN({board: 'b'})) break;",
    ],
    ids=["one call", "every other kind"],
)
def test_a_script_exits_by_itself(server, body):
    assert script(server.address, body).stderr == ""
    assert scores_on(server) == {"mia": 1}


def test_a_server_that_is_away_is_named_with_the_cause():
    address = f"127.0.0.1:{free_port()}"
    done = script(
        address,
        """
        const worker = rung.work("q", () => {});
        await new Promise((warned) => process.once("warning", warned));
        await worker.stop();
        const options = {timeout: 500};
        const calls = [rung.topN({}, options), rung.getStatus({}, options)];
        calls.push(rung.backup({}, options).next());
        for (const {reason} of await Promise.allSettled(calls)) console.log(reason.message);
        """,
    )
    lines = [*done.stdout.splitlines(), done.stderr.splitlines()[0]]
    assert [address in line and "ECONNREFUSED" in line for line in lines] == [True] * 4, lines


def test_a_streamed_backup_restores(server, start_server, tmp_path):
    scores = {str(n).ljust(50_000, "x"): n for n in range(30)}
    put_scores(server, scores)
    script(
        server.address,
        f"""
        import {{ appendFile }} from "node:fs/promises";
        for await (const {{ data }} of rung.backup()) await appendFile("{tmp_path}/backup", data);
        """,
    )
    assert scores_on(start_server("--restore", tmp_path / "backup")) == scores


def test_an_undo_time_keeps_the_score_that_came_a_microsecond_before(server):
    done = script(
        server.address,
        """
        const addScore = {board: "b", member: "mia", score: 1};
        await rung.execute({operations: [{addScore}, {deleteBoard: {board: "b"}}]});
        const [{key, undoTime}] = (await rung.listAuditEntries()).entries;
        const {restored} = await rung.restoreKey({key, time: undoTime});
        console.log(restored.size, (await rung.checkpoint()).finished);
        """,
    )
    assert done.stdout == "1 true\n"


def test_the_example_pays_each_winner_once(server):
    printed = run("node", "examples/tournament.mjs", server.address).stdout.splitlines()
    assert printed[:3] == ["1. mia 90", "2. zoe 70", "3. ana 55"]
    assert scores_on(server, "coins") == {"mia": 500, "zoe": 250, "ana": 100}


@pytest.mark.release
def test_the_packed_library_type_checks_and_runs_outside_the_checkout(server, tmp_path):
    # Packing builds afresh, so it gets a copy with nothing built in it.
    source, app = tmp_path / "source", tmp_path / "app"
    unbuilt = shutil.ignore_patterns("build", "dist", "generated")
    app.mkdir()
    for name in "proto", "clients/typescript":
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=unbuilt)
    shutil.copy(ROOT / "LICENSE", source)
    (source / "node_modules").symlink_to(ROOT / "node_modules")
    run("npm", "pack", "--pack-destination", app, cwd=source / "clients/typescript")

    (app / "package.json").write_text("{}")
    quietly = ["--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
    run("npm", "install", *quietly, *app.glob("*.tgz"), cwd=app)
    manifest = json.loads((app / "node_modules/rung-client/package.json").read_text())
    assert manifest["version"] == server.cli("--version").stdout.split()[-1]

    shutil.copy(HERE / "main_job.mts", app)
    strict = ["--strict", "--exactOptionalPropertyTypes", "--noUncheckedIndexedAccess"]
    run(ROOT / "node_modules/.bin/tsc", *strict, "--module", "node16", "main_job.mts", cwd=app)
    printed = run("node", "main_job.mjs", server.address, cwd=app).stdout
    assert printed == "mia 1\n5\nINVALID_ARGUMENT\nINVALID_ARGUMENT\n"

    common_js = f"""
        const {{ Rung }} = require("rung-client");
        new Rung({{address: "{server.address}"}}).topN({{board: "arena"}})
          .then((top) => console.log(top.total));
        """
    assert run("node", "--eval", common_js, cwd=app).stdout == "1\n"
