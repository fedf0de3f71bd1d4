"""The API as the generators see it: Protobuf's descriptors, with comments and Python's names."""

from __future__ import annotations

import keyword
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from google.protobuf import descriptor_pb2 as pb

PROTO = pb.FieldDescriptorProto
HEADER = "# Generated from Rung's protos. Do not edit.\n"

# Names that methods have another use for.
_TAKEN = {"self", "timeout", "replica"}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) or name in _TAKEN else name


def docstring(text: str, indent: int) -> str:
    """Lines of source, or nothing if there is no text."""
    if not text:
        return ""
    text = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    end = "\n" if "\n" in text or text.endswith('"') else ""
    return textwrap.indent(f'"""{text}{end}"""\n', " " * indent)


@dataclass
class Field:
    proto: Any
    comment: str

    @property
    def name(self) -> str:
        return identifier(self.proto.name)

    @property
    def repeated(self) -> bool:
        return bool(self.proto.label == PROTO.LABEL_REPEATED)

    @property
    def in_oneof(self) -> bool:
        """True of an `optional` field too."""
        return bool(self.proto.HasField("oneof_index"))


@dataclass
class Message:
    name: str  # A nested one has its parent's name in front.
    fields: list[Field]
    comment: str
    is_map_entry: bool


@dataclass
class Enum:
    name: str
    words: dict[int, str]  # By number, without "unspecified".
    comment: str


@dataclass
class Rpc:
    proto: Any
    service: str
    module: str
    comment: str

    @property
    def constant(self) -> str:
        return f"{self.service}_{self.proto.name}"


class Api:
    """`messages` and `enums` are keyed by the `type_name` that fields have."""

    def __init__(self, files: Iterable[Any]) -> None:
        self.files = list(files)
        self.messages: dict[str, Message] = {}
        self.enums: dict[str, Enum] = {}
        self.rpcs: list[Rpc] = []
        for file in self.files:
            self._comments = {
                tuple(place.path): textwrap.dedent(place.leading_comments).strip()
                for place in file.source_code_info.location
            }
            # The numbers are those of the fields in descriptor.proto, which make up a path.
            self._add_types(f".{file.package}", "", file.message_type, (4,), file.enum_type, (5,))
            for path, service in _with_paths(file.service, (6,)):
                for method_path, method in _with_paths(service.method, (*path, 2)):
                    comment = self._comments.get(method_path, "")
                    self.rpcs.append(Rpc(method, service.name, module_of(file.name), comment))

    def reachable(self, roots: Iterable[str]) -> dict[str, Message]:
        """These messages and all that they contain, apart from the entries of maps."""
        found, unvisited = set(), list(roots)
        while unvisited:
            if (name := unvisited.pop()) in self.messages and name not in found:
                found.add(name)
                unvisited += (field.proto.type_name for field in self.messages[name].fields)
        return {
            name: message
            for name, message in self.messages.items()
            if name in found and not message.is_map_entry
        }

    def _add_types(
        self,
        scope: str,
        prefix: str,
        messages: Any,
        messages_path: tuple[int, ...],
        enums: Any,
        enums_path: tuple[int, ...],
    ) -> None:
        for path, enum in _with_paths(enums, enums_path):
            common = snake_case(enum.name) + "_"
            words = {value.number: value.name.lower().removeprefix(common) for value in enum.value}
            self.enums[f"{scope}.{enum.name}"] = Enum(
                prefix + enum.name,
                {number: word for number, word in words.items() if word != "unspecified"},
                self._comments.get(path, ""),
            )
        for path, message in _with_paths(messages, messages_path):
            fields = [
                Field(field, self._comments.get(field_path, ""))
                for field_path, field in _with_paths(message.field, (*path, 2))
            ]
            key, name = f"{scope}.{message.name}", prefix + message.name
            comment = self._comments.get(path, "")
            self.messages[key] = Message(name, fields, comment, message.options.map_entry)
            self._add_types(
                key, name, message.nested_type, (*path, 3), message.enum_type, (*path, 4)
            )


def module_of(file_name: str) -> str:
    """The name of a proto's module, without its package."""
    return file_name.rpartition("/")[2].removesuffix(".proto") + "_pb2"


def _with_paths(items: Any, path: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Any]]:
    return (((*path, index), item) for index, item in enumerate(items))
