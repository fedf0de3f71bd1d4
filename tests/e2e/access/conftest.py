import pytest
from clients import GRANTS, Client, secret, token_file
from harness import free_port, wait_until
from resp.resp_client import RespClient


@pytest.fixture
def start(start_server):
    """Starts a rungd with every port. Its client() and redis() connect as the named token."""
    opened = []

    def start_with(*flags):
        port, http_address = free_port(), f"127.0.0.1:{free_port()}"
        ports = ["--resp-listen", f"127.0.0.1:{port}", "--http-listen", http_address]
        server = start_server(*ports, *flags)
        server.http_address = http_address

        def client(*arguments, **options):
            made = Client(server, *arguments, **options)
            opened.append(made.channel)
            return made

        def redis(name=None):
            opened.append(made := RespClient(port))
            assert name is None or made("AUTH", secret(name)) == "OK"
            return made

        server.port, server.client, server.redis = port, client, redis
        return server

    yield start_with
    for connection in opened:
        connection.close()


@pytest.fixture
def secured(start, tmp_path):
    """A server with the tokens of GRANTS. Its rewrite() returns once new tokens are in force."""
    path = tmp_path / "tokens"
    path.write_text(token_file(GRANTS))
    server = start("--token-file", path)

    def rewrite(text, logs="loaded the tokens"):
        before = server.log().count(logs)
        path.write_text(text)
        wait_until(lambda: server.log().count(logs) > before, logs)

    server.rewrite = rewrite
    return server
