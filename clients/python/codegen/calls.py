"""Generates a method for each RPC, once for threads and once for asyncio."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass

from google.protobuf.descriptor_pb2 import MethodOptions

from codegen.api import HEADER, Api, Field, Rpc, docstring, identifier, snake_case
from codegen.messages import TYPE_IMPORTS, Messages

# Their calls are on the client itself. Any other service is an attribute, such as `sorted_sets`.
_MAIN_SERVICES = ("AdminService", "LeaderboardService", "QueueService")
_ATTRIBUTES = {"BatchService": "batch"}


@dataclass
class Style:
    imports: str
    define: str
    wait: str  # An expression, with {} for a coroutine.
    iterator: str


THREADS = Style(
    "from collections.abc import Generator\nfrom rung._thread_runtime import run as _run\n",
    "def",
    "_run({})",
    "Generator[{}, None, None]",
)
ASYNCIO = Style(
    "from collections.abc import AsyncGenerator\n",
    "async def",
    "await {}",
    "AsyncGenerator[{}, None]",
)

_IMPORTS = """\
from rung import _codec, types
from rung._core.session import Session
from rung._core.subscription import Subscription
"""

_UNARY = """\
{define} {name}({parameters}) -> types.{response}:
{doc}\
    _fields = {encode}
    return _codec.decode_{response}({call})
"""

_PAGES = """\
{define} iter_{name}({parameters}) -> {iterator}:
    \"\"\"Yields the `{items}` of every page of `{name}`. The timeout is that of each page.\"\"\"
    _fields = {encode}
    while True:
        _page = _codec.decode_{response}({call})
        for _item in _page.{items}:
            yield _item
        if not _page.next_page_token:
            return
        _fields["page_token"] = _page.next_page_token
"""

_STREAM = """\
{define} {name}({parameters}) -> {iterator}:
{doc}\
    _fields = {encode}
    _stream = Subscription(self._session, _codec.{constant}, _fields, timeout, {replica}, {watch})
    try:
        while (_message := {call}) is not None:
            yield _codec.decode_{response}(_message)
    finally:
        _stream.cancel()
"""

# As a generator, it would silently do nothing for a caller who did not iterate.
_STREAM_THAT_WRITES = """\
{define} {name}({parameters}) -> types.{response}:
{doc}\
    _fields = {encode}
    _stream = Subscription(self._session, _codec.{constant}, _fields, timeout, None, False)
    return _codec.decode_{response}({call})
"""


def calls_module(api: Api, messages: Messages, style: Style) -> str:
    classes: dict[str, list[str]] = {}
    attributes = {}
    for rpc in api.rpcs:
        if rpc.proto.client_streaming:  # The worker and the batches are built on these.
            continue
        name = "Calls"
        if rpc.service not in _MAIN_SERVICES:
            stem = rpc.service.removesuffix("Service")
            name = f"{stem}Calls"
            attributes[_ATTRIBUTES.get(rpc.service, f"{snake_case(stem)}s")] = name
        classes.setdefault(name, []).extend(_methods(api, messages, style, rpc))

    parts = [HEADER + TYPE_IMPORTS + style.imports + _IMPORTS]
    for name, methods in classes.items():
        init = "def __init__(self, session: Session) -> None:\n    self._session = session\n"
        if name == "Calls":
            init += "".join(
                f"    self.{key} = {kind}(session)\n" for key, kind in attributes.items()
            )
        parts.append(f"class {name}:\n" + textwrap.indent("\n".join([init, *methods]), "    "))
    return "\n\n".join(parts)


def _methods(api: Api, messages: Messages, style: Style, rpc: Rpc) -> list[str]:
    request, response = api.messages[rpc.proto.input_type], api.messages[rpc.proto.output_type]
    reads = rpc.proto.options.idempotency_level == MethodOptions.NO_SIDE_EFFECTS
    parameters = [f"{field.name}: {messages.given(field, 'types.')}" for field in request.fields]
    parameters.append("timeout: Seconds | None")
    if reads:
        parameters.append("replica: bool | None")
    keywords = "".join(f", {parameter} = None" for parameter in parameters)
    arguments = ", ".join(f"{field.name}={field.name}" for field in request.fields)
    replica = "replica" if reads else "None"
    blanks = {
        "define": style.define,
        "name": identifier(snake_case(rpc.proto.name)),
        "parameters": f"self, *{keywords}" if keywords else "self",
        "response": response.name,
        "encode": f"_codec.encode_{request.name}({arguments})",
        "doc": docstring(rpc.comment + _arguments_doc(request.fields), 4),
    }

    if rpc.proto.server_streaming and not reads:
        call = style.wait.format("_stream.last()")
        return [_STREAM_THAT_WRITES.format(**blanks, constant=rpc.constant, call=call)]
    if rpc.proto.server_streaming:
        stream = _STREAM.format(
            **blanks,
            iterator=style.iterator.format(f"types.{response.name}"),
            constant=rpc.constant,
            replica=replica,
            watch=rpc.proto.name.startswith("Watch"),
            call=style.wait.format("_stream.next()"),
        )
        return [stream]

    call = f"self._session.call(_codec.{rpc.constant}, _fields, timeout, {replica})"
    blanks["call"] = style.wait.format(call)
    methods = [_UNARY.format(**blanks)]
    if any(field.name == "next_page_token" for field in response.fields):
        items = next(field for field in response.fields if field.repeated)
        iterator = style.iterator.format(messages.form(items, "types.").returned)
        methods.append(_PAGES.format(**blanks, items=items.name, iterator=iterator))
    return methods


def _arguments_doc(fields: list[Field]) -> str:
    lines = [f"{field.name}: " + field.comment.replace("\n", "\n    ") for field in fields]
    return "\n\nArgs:\n" + textwrap.indent("\n".join(lines), "    ") if lines else ""
