"""Generates rung/types.py, and rung/_codec.py, which converts those types to and from Protobuf's.

What a caller gives is a TypedDict, and what it gets is a dataclass. A message that goes both ways
has both: `BoardInput` and `Board`, and the second is accepted in place of the first.
"""

from __future__ import annotations

import keyword
from dataclasses import dataclass

from codegen.api import HEADER, PROTO, Api, Field, Message, docstring


@dataclass
class Form:
    """How Python holds a value. `encode` and `decode` are expressions, with {} for the value."""

    given: str
    returned: str
    encode: str = "{}"
    decode: str = "{}"


_INTEGER = Form("int", "int")
_SCALARS = {
    PROTO.TYPE_BOOL: Form("bool", "bool"),
    PROTO.TYPE_DOUBLE: Form("float", "float"),
    PROTO.TYPE_FLOAT: Form("float", "float"),
    PROTO.TYPE_STRING: Form("str", "str"),
    # Qualified, because a field may be named "bytes".
    PROTO.TYPE_BYTES: Form("builtins.bytes | str", "builtins.bytes", "_convert.to_bytes({})"),
}
_WELL_KNOWN = {
    f".google.protobuf.{name}": Form(
        given, returned, f"_convert.to_{function}({{}})", f"_convert.from_{function}({{}})"
    )
    for name, function, given, returned in [
        ("Duration", "duration", "Seconds", "timedelta"),
        ("FieldMask", "field_mask", "Iterable[str]", "list[str]"),
        ("Timestamp", "timestamp", "datetime", "datetime"),
    ]
}

# What the annotations of a Form need.
TYPE_IMPORTS = """\
from __future__ import annotations

import builtins
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from rung._core.convert import Seconds
"""

_TYPES_HEAD = f'''{HEADER}"""What the clients' methods take and return."""

{TYPE_IMPORTS}from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

# Marks a part of a reply that is None when the server leaves it out. Most never are, so as in
# typeshed, a type checker knows its attributes without demanding a test for None.
MaybeNone: TypeAlias = Any
'''


class Messages:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._given = api.reachable(rpc.proto.input_type for rpc in api.rpcs)
        self._returned = api.reachable(rpc.proto.output_type for rpc in api.rpcs)

    def types_module(self) -> str:
        parts = [_TYPES_HEAD]
        for enum in self._api.enums.values():
            words = ", ".join(map(repr, enum.words.values()))
            parts.append(f"{enum.name} = Literal[{words}]\n{docstring(enum.comment, 0)}")
        for key, message in self._given.items():
            head = f"class {self._given_name(key)}(TypedDict, total=False):"
            parts.append(_class(head, message, [self.given(field) for field in message.fields]))
        for message in self._returned.values():
            head = f"@dataclass(slots=True)\nclass {message.name}:"
            parts.append(_class(head, message, [self._returned_type(f) for f in message.fields]))
        return "\n\n".join(parts)

    def codec_module(self) -> str:
        modules = ", ".join(sorted({rpc.module for rpc in self._api.rpcs}))
        lines = [
            f"{HEADER}from typing import Any\n\nfrom rung import types",
            "from rung._core import convert as _convert\nfrom rung._core.method import Method",
            f"from rung.v1 import {modules}\n",
        ]
        for rpc in self._api.rpcs:
            lines.append(
                f"{rpc.constant} = Method({rpc.module}, {rpc.service!r}, {rpc.proto.name!r})"
            )
        for enum in self._api.enums.values():
            lines.append(f"_{enum.name} = _convert.Enum({enum.words})")
        lines += map(self._encoder, self._given.values())
        lines += map(self._decoder, self._returned.values())
        return "\n".join(lines)

    def given(self, field: Field, scope: str = "") -> str:
        """The annotation of what a caller gives. `scope` goes before the names in rung.types."""
        if entry := self._map_entry(field):
            key, value = (self.form(part, scope).given for part in entry.fields)
            return f"Mapping[{key}, {value}] | None"
        given = self.form(field, scope).given
        return f"Iterable[{given}] | None" if field.repeated else f"{given} | None"

    def form(self, field: Field, scope: str = "") -> Form:
        """Of a single value of the field."""
        key = field.proto.type_name
        if enum := self._api.enums.get(key):
            name, table = scope + enum.name, f"_{enum.name}"
            return Form(name, name, f"{table}.number({{}})", f"{table}.word({{}})")
        if message := self._api.messages.get(key):
            given = scope + self._given_name(key)
            return Form(
                f"{given} | {scope}{message.name}" if key in self._returned else given,
                scope + message.name,
                f"encode_{message.name}(**_convert.to_fields({{}}))",
                f"decode_{message.name}({{}})",
            )
        if key:
            return _WELL_KNOWN.get(key, Form("Any", "Any"))
        return _SCALARS.get(field.proto.type, _INTEGER)

    def _given_name(self, key: str) -> str:
        return self._api.messages[key].name + ("Input" if key in self._returned else "")

    def _map_entry(self, field: Field) -> Message | None:
        message = self._api.messages.get(field.proto.type_name)
        return message if message and message.is_map_entry else None

    def _returned_type(self, field: Field) -> str:
        if entry := self._map_entry(field):
            key, value = (self.form(part).returned for part in entry.fields)
            return f"dict[{key}, {value}]"
        returned = self.form(field).returned
        if field.repeated:
            return f"list[{returned}]"
        if field.in_oneof:
            return f"{returned} | None"
        return f"{returned} | MaybeNone" if field.proto.type_name else returned

    def _encoder(self, message: Message) -> str:
        parameters = "".join(f", {field.name}: Any = None" for field in message.fields)
        lines = [
            f"\ndef encode_{message.name}({parameters and '*' + parameters}) -> dict[str, Any]:"
        ]
        oneofs: dict[int, list[str]] = {}
        for field in message.fields:
            if field.in_oneof and not field.proto.proto3_optional:
                oneofs.setdefault(field.proto.oneof_index, []).append(f"{field.name}={field.name}")
        lines += (f"    _convert.check_oneof({', '.join(names)})" for names in oneofs.values())
        lines.append("    _fields: dict[str, Any] = {}")
        for field in message.fields:
            lines.append(f"    if {field.name} is not None:")
            lines.append(f"        _fields[{field.proto.name!r}] = {self._encoded(field)}")
        return "\n".join([*lines, "    return _fields\n"])

    def _encoded(self, field: Field) -> str:
        if entry := self._map_entry(field):
            value = self.form(entry.fields[1]).encode.format("_value")
            return f"{{_key: {value} for _key, _value in {field.name}.items()}}"
        encode = self.form(field).encode
        if field.repeated:
            return f"[{encode.format('_item')} for _item in _convert.to_items({field.name})]"
        return encode.format(field.name)

    def _decoder(self, message: Message) -> str:
        values = "".join(f"        {self._decoded(field)},\n" for field in message.fields)
        return (
            f"\ndef decode_{message.name}(message: Any) -> types.{message.name}:\n"
            f"    return types.{message.name}(\n{values}    )\n"
        )

    def _decoded(self, field: Field) -> str:
        name = field.proto.name
        value = f"getattr(message, {name!r})" if keyword.iskeyword(name) else f"message.{name}"
        if entry := self._map_entry(field):
            item = self.form(entry.fields[1]).decode.format("item")
            return f"{{key: {item} for key, item in {value}.items()}}"
        decode = self.form(field).decode
        if field.repeated:
            # A slice is a list, and several times as quick to make as one from an iterator.
            items = f"{value}[:]"
            return items if decode == "{}" else f"[{decode.format('item')} for item in {items}]"
        if field.in_oneof or field.proto.type == PROTO.TYPE_MESSAGE:
            return f"{decode.format(value)} if message.HasField({name!r}) else None"
        return decode.format(value)


def _class(head: str, message: Message, annotations: list[str]) -> str:
    body = docstring(message.comment, 4)
    for field, annotation in zip(message.fields, annotations, strict=True):
        body += f"    {field.name}: {annotation}\n{docstring(field.comment, 4)}"
    return f"{head}\n{body or '    pass'}\n"
