"""The gRPC service config that the docs give to clients."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import grpc
from harness import ROOT, Server, refused

# isort: split
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub

CONFIG = (ROOT / "docs/service-config.json").read_text()


def connect(address):
    return grpc.insecure_channel(address, [("grpc.service_config", CONFIG)])


def unary_methods():
    for file, service in Server.SERVICES.values():
        descriptor = import_module(f"rung.v1.{file}_pb2").DESCRIPTOR.services_by_name[service]
        for method in descriptor.methods:
            if not (method.client_streaming or method.server_streaming):
                yield f"/{descriptor.full_name}/{method.name}", method.input_type


class Unavailable(grpc.GenericRpcHandler):
    """Fails every call as a server does that stops, and counts them."""

    def __init__(self):
        self.attempts = Counter()

    def service(self, call):
        self.attempts[call.method] += 1
        return grpc.unary_unary_rpc_method_handler(
            lambda _, context: context.abort(grpc.StatusCode.UNAVAILABLE, "shutting down")
        )


def test_exactly_the_methods_that_need_no_request_id_are_retried():
    handler = Unavailable()
    stand_in = grpc.server(ThreadPoolExecutor(4), [handler])
    port = stand_in.add_insecure_port("127.0.0.1:0")
    stand_in.start()
    with connect(f"127.0.0.1:{port}") as channel:
        calls = [channel.unary_unary(path).future(b"", timeout=30) for path, _ in unary_methods()]
        for call in calls:
            with refused(grpc.StatusCode.UNAVAILABLE):
                call.result()
    stand_in.stop(0)

    assert handler.attempts == {
        path: 1 if "request_id" in request.fields_by_name else 5
        for path, request in unary_methods()
    }


def test_calls_made_while_the_server_is_down_wait_for_it(server):
    server.cli("add", "arena", "mia", 1)
    server.stop()
    with connect(server.address) as channel:
        boards = LeaderboardServiceStub(channel)
        write = boards.AddScore.future(pb.AddScoreRequest(board="cup", member="zoe"), timeout=30)
        read = boards.TopN.future(pb.TopNRequest(board="arena"), timeout=30)
        server.start()
        assert write.result().entry.member == "zoe"
        assert read.result().entries[0].member == "mia"
