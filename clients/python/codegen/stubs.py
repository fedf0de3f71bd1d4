"""Generates rung.v1, the modules that protoc would, for an install on a machine that has no protoc.

Unlike those of a recent protoc, they are not tied to a version of Protobuf or gRPC.
"""

from __future__ import annotations

from typing import Any

from codegen.api import HEADER, Api, module_of

_MESSAGES = """\
import importlib

from google.protobuf import descriptor_pool
from google.protobuf.internal import builder

for _module in {dependencies}:
    importlib.import_module(_module)
DESCRIPTOR = descriptor_pool.Default().AddSerializedFile({descriptor!r})
builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
"""

_ANNOTATIONS = "from typing import Any\n\ndef __getattr__(name: str) -> Any: ...\n"

_SERVICES_HEAD = """\
import grpc
from google.protobuf import symbol_database

from rung.v1 import {module}  # Registers the messages.

_message = symbol_database.Default().GetSymbol


def _unimplemented(self, request, context):
    context.abort(grpc.StatusCode.UNIMPLEMENTED, "Method not implemented!")
"""

_SERVICE = """

_{service} = {methods}


class {service}Stub:
    def __init__(self, channel):
        for name, kind, request, response in _{service}:
            method = getattr(channel, kind)(
                f"/{full_name}/{{name}}",
                request_serializer=_message(request).SerializeToString,
                response_deserializer=_message(response).FromString,
            )
            setattr(self, name, method)


class {service}Servicer:
    {names} = _unimplemented


def add_{service}Servicer_to_server(servicer, server):
    handlers = {{
        name: getattr(grpc, f"{{kind}}_rpc_method_handler")(
            getattr(servicer, name),
            request_deserializer=_message(request).FromString,
            response_serializer=_message(response).SerializeToString,
        )
        for name, kind, request, response in _{service}
    }}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("{full_name}", handlers)])
"""


def stub_modules(api: Api) -> dict[str, str]:
    """Their text, by path in the package."""
    modules = {"v1/__init__.py": HEADER}
    for file in api.files:
        stem = f"v1/{module_of(file.name)}"
        modules[f"{stem}.py"] = HEADER + _messages(file)
        modules[f"{stem}_grpc.py"] = HEADER + _services(file)
        modules[f"{stem}.pyi"] = modules[f"{stem}_grpc.pyi"] = HEADER + _ANNOTATIONS
    return modules


def _messages(file: Any) -> str:
    bare = type(file).FromString(file.SerializeToString())
    bare.ClearField("source_code_info")
    return _MESSAGES.format(
        dependencies=[
            name.removesuffix(".proto").replace("/", ".") + "_pb2" for name in file.dependency
        ],
        descriptor=bare.SerializeToString(),
    )


def _services(file: Any) -> str:
    text = _SERVICES_HEAD.format(module=module_of(file.name))
    for service in file.service:
        methods = [
            (
                method.name,
                f"{_arity(method.client_streaming)}_{_arity(method.server_streaming)}",
                method.input_type.removeprefix("."),
                method.output_type.removeprefix("."),
            )
            for method in service.method
        ]
        text += _SERVICE.format(
            service=service.name,
            full_name=f"{file.package}.{service.name}",
            methods=methods,
            names=" = ".join(method.name for method in service.method),
        )
    return text


def _arity(streaming: bool) -> str:
    return "stream" if streaming else "unary"
