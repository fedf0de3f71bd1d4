"""Clients that carry a token, and the token file that most of these tests use."""

from functools import partial
from importlib import import_module

import grpc
from connect import ConnectChannel
from harness import Server

ROLES = ["read", "write", "operator", "admin"]
# A token of each role without a prefix, and one of each with the prefix eu:.
GRANTS = {role: (role, "") for role in ROLES} | {f"eu-{role}": (role, "eu:") for role in ROLES}


def secret(name):
    return f"secret-of-{name}-0123456789"


def token_file(grants):
    lines = (f"{name} {role} {secret(name)} {prefix}\n" for name, (role, prefix) in grants.items())
    return "".join(lines)


class Client:
    """A connection of its own, with the stubs that Server has.

    It speaks gRPC, unless `http` is "json" or "proto".
    """

    def __init__(self, server, name=None, tls=None, options=(), http=None):
        options = [("grpc.use_local_subchannel_pool", 1), *options]
        self.http = http
        if http:
            self.channel = ConnectChannel(server.http_address, http, tls)
        elif tls:
            self.channel = grpc.secure_channel(server.address, tls, options)
        else:
            self.channel = grpc.insecure_channel(server.address, options)
        self.metadata = [("authorization", f"Bearer {secret(name)}")] if name else []
        for attribute, (file, service) in Server.SERVICES.items():
            stub = getattr(import_module(f"rung.v1.{file}_pb2_grpc"), f"{service}Stub")
            setattr(self, attribute, stub(self))

    def __getattr__(self, kind):
        """What a stub asks of its channel: unary_unary, stream_stream and so on."""
        method = getattr(self.channel, kind)
        return lambda *a, **k: partial(method(*a, **k), metadata=self.metadata, timeout=60)
