"""A client of the HTTP port that stands in for a gRPC channel, so that the same stubs run on it."""

import base64
import http.client
import json
import struct

import grpc
from google.protobuf import json_format
from harness import STUBS  # noqa: F401
from rung.v1 import error_pb2


class ConnectError(grpc.RpcError):
    def __init__(self, body, http_status):
        self.body, self.http_status = body, http_status

    def code(self):
        return grpc.StatusCode[self.body["code"].upper().replace("CANCELED", "CANCELLED")]

    def details(self):
        return self.body["message"]

    def reason(self):
        for detail in self.body.get("details", []):
            assert detail["type"] == "google.rpc.ErrorInfo"
            return error_pb2.ErrorInfo.FromString(base64.b64decode(detail["value"] + "==")).reason


def envelope(message):
    return struct.pack(">BI", 0, len(message)) + message


class Replies:
    """The messages of one streaming call."""

    def __init__(self, connection, response, decode):
        self.connection, self.response, self.decode = connection, response, decode

    def __iter__(self):
        return self

    def __next__(self):
        flags, size = struct.unpack(">BI", self.response.read(5))
        message = self.response.read(size) if size else b""  # read(0) awaits another chunk.
        if flags == 0:
            return self.decode(message)
        assert flags == 2 and self.response.read() == b""
        self.cancel()
        if error := json.loads(message).get("error"):
            raise ConnectError(error, self.response.status)
        raise StopIteration

    def cancel(self):
        self.response.close()
        self.connection.close()


class ConnectChannel:
    """Speaks "json" or "proto". Unary calls share a connection, so it is for one thread."""

    def __init__(self, address, codec, tls=None):
        self.address, self.codec, self.tls = address, codec, tls
        self.connection = self.connect()

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection(self.address, timeout=60, context=self.tls)
        return http.client.HTTPConnection(self.address, timeout=60)

    def close(self):
        self.connection.close()

    def post(self, connection, path, body, kind, metadata, timeout):
        headers = {"Content-Type": f"application/{kind}{self.codec}", **dict(metadata)}
        if timeout:
            headers["Connect-Timeout-Ms"] = int(timeout * 1000)
        connection.request("POST", path, body, headers)
        response = connection.getresponse()
        if response.status != 200:
            raise ConnectError(json.load(response), response.status)
        assert response.headers["Content-Type"] == headers["Content-Type"]
        return response

    def codecs(self, serialize, deserialize):
        if self.codec == "proto":
            return serialize, deserialize
        return (
            lambda request: json_format.MessageToJson(request).encode(),
            lambda text: json_format.Parse(text, deserialize(b"")),
        )

    def unary_unary(self, path, request_serializer, response_deserializer):
        encode, decode = self.codecs(request_serializer, response_deserializer)

        def call(request, metadata=(), timeout=None):
            response = self.post(self.connection, path, encode(request), "", metadata, timeout)
            return decode(response.read())

        return call

    def unary_stream(self, path, request_serializer, response_deserializer):
        encode, decode = self.codecs(request_serializer, response_deserializer)

        def call(request, metadata=(), timeout=None):
            connection, body = self.connect(), envelope(encode(request))
            response = self.post(connection, path, body, "connect+", metadata, timeout)
            return Replies(connection, response, decode)

        return call

    stream_stream = unary_stream
