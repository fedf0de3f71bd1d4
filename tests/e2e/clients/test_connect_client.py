"""The TypeScript client that Connect's own tools generate, against the HTTP port."""

import shutil
from pathlib import Path

import pytest
from clients import GRANTS, secret, token_file
from harness import ROOT, free_port
from test_typescript import run

pytestmark = pytest.mark.release


def test_calls_streams_and_errors_in_json_and_protobuf(start_server, tmp_path):
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    script = shutil.copy(Path(__file__).with_name("typescript") / "connect.test.js", tmp_path)
    plugin = f"--plugin={ROOT}/node_modules/.bin/protoc-gen-es"
    output = [f"--es_out={tmp_path}", "--es_opt=target=js,import_extension=js"]
    run("protoc", "-I", ROOT / "proto", plugin, *output, *ROOT.glob("proto/rung/v1/*.proto"))

    (tmp_path / "tokens").write_text(token_file(GRANTS))
    address = f"127.0.0.1:{free_port()}"
    start_server("--http-listen", address, "--token-file", tmp_path / "tokens")
    run("node", script, RUNG_URL=f"http://{address}", RUNG_TOKEN=secret("admin"))
