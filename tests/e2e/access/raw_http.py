"""HTTP byte by byte, for what a client library would not send."""

import http.client
import json
import socket

ADD_SCORE = "/rung.v1.LeaderboardService/AddScore"


def request(path=ADD_SCORE, body=b'{"board":"b","member":"mia"}', method="POST", **headers):
    """A header that is given as None is left out."""
    usual = {"host": "127.0.0.1", "content_type": "application/json", "content_length": len(body)}
    fields = {k.replace("_", "-"): v for k, v in (usual | headers).items() if v is not None}
    lines = [f"{method} {path} HTTP/1.1", *(f"{k}: {v}" for k, v in fields.items()), "", ""]
    return "\r\n".join(lines).encode("latin-1") + body


def dial(address, data=b""):
    host, port = address.rsplit(":", 1)
    connection = socket.create_connection((host.strip("[]"), int(port)), timeout=60)
    connection.sendall(data)
    return connection


def receive(connection, method="POST"):
    """The next response, with its `body`."""
    response = http.client.HTTPResponse(connection, method=method)
    response.begin()
    response.body = response.read()
    return response


def until_closed(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


def send(server, *arguments, **headers):
    with dial(server.http_address, request(*arguments, **headers)) as connection:
        return receive(connection, headers.get("method"))


def error_of(response):
    """The HTTP status, the code and the message."""
    assert response.headers["Content-Type"] == "application/json"
    error = json.loads(response.body)
    return response.status, error["code"], error["message"]
