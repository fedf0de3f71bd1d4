"""What `cmake --install` leaves in a prefix."""

import subprocess

import pytest
from harness import BUILD, ROOT

pytestmark = pytest.mark.release


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_the_programs_the_chart_and_the_changelog_agree_on_the_version(prefix):
    version = output(prefix / "bin/rungd", "--version").split()[-1]
    assert output(prefix / "bin/rung", "--version").split()[-1] == version
    assert f'appVersion: "{version}"' in (ROOT / "helm/rung/Chart.yaml").read_text()
    assert f"\n## {version}" in (prefix / "share/doc/rung/CHANGELOG.md").read_text()


def test_the_installed_protos_compile(prefix, tmp_path):
    protos = sorted((prefix / "include/rung/v1").iterdir())
    output("protoc", "-I", prefix / "include", f"--python_out={tmp_path}", *protos)
    assert (tmp_path / "rung/v1/leaderboard_pb2.py").exists()


def test_the_cpp_library_is_left_out(prefix):
    assert not [path for path in prefix.rglob("*") if path.suffix in (".a", ".h", ".cmake")]
