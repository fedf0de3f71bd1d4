"""Servers that stay in a state which rungd is in only for moments."""

import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Thread

import grpc
from harness import free_port

# isort: split
from rung.v1 import batch_pb2, batch_pb2_grpc


class Refusing(batch_pb2_grpc.BatchServiceServicer):
    """Takes a client's id, and refuses each batch after that as UNAVAILABLE, with a reason."""

    def __init__(self, reason):
        self.error = {"code": 14, "message": "no leader", "info": {"reason": reason}}
        self.address = f"127.0.0.1:{free_port()}"
        self.server = grpc.server(ThreadPoolExecutor(32))

    def __enter__(self):
        batch_pb2_grpc.add_BatchServiceServicer_to_server(self, self.server)
        self.server.add_insecure_port(self.address)
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop(0).wait()

    def Pipeline(self, batches, _context):
        for batch in batches:
            answer = {"error": self.error} if batch.operations else {"sequence": batch.sequence}
            yield batch_pb2.PipelineResponse(**answer)


class Resetting:
    """Resets each HTTP/2 stream, as gRPC does when it has run out of buffers."""

    PREFACE_BYTES = 24
    HEADERS, RST_STREAM, SETTINGS = 1, 3, 4
    ACK = 1
    ENHANCE_YOUR_CALM = 11

    def __enter__(self):
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self.listener = socket.create_server(("127.0.0.1", port))
        Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with suppress(OSError):
            while True:
                Thread(target=self.serve, args=[self.listener.accept()[0]], daemon=True).start()

    def serve(self, peer):
        def send(kind, flags=0, stream=0, payload=b""):
            peer.sendall(struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload)

        with peer, peer.makefile("rb") as incoming, suppress(OSError):
            incoming.read(self.PREFACE_BYTES)
            send(self.SETTINGS)
            while len(header := incoming.read(9)) == 9:
                length_and_kind, flags, stream = struct.unpack(">IBI", header)
                length, kind = divmod(length_and_kind, 256)
                incoming.read(length)
                if kind == self.SETTINGS and not flags & self.ACK:
                    send(self.SETTINGS, self.ACK)
                elif kind == self.HEADERS:
                    send(self.RST_STREAM, 0, stream, struct.pack(">I", self.ENHANCE_YOUR_CALM))
