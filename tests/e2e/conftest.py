import pytest
from authority import Authority
from harness import Server
from sanitizers import pytest_runtest_makereport, pytest_runtest_setup  # noqa: F401


@pytest.fixture
def start_server(tmp_path):
    """Starts a rungd with the given flags, in a folder of its own, and stops it after the test."""
    servers = []

    def start(*flags):
        servers.append(Server(tmp_path / f"server{len(servers)}", *flags))
        return servers[-1].start()

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def server(start_server):
    """A rungd with default settings."""
    return start_server()


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("ours"))


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("theirs"))
