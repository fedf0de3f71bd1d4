"""Writes the console's view of the protos: a TypeScript type for each message, and the table by
which src/api/json.ts converts them to and from Protobuf's JSON.

Usage: PYTHONPATH=clients/python generate_api.py OUTPUT
"""

import json
import sys
from pathlib import Path

from codegen.api import PROTO, Api, Field, Message, snake_case
from codegen.package import describe
from google.protobuf.descriptor_pb2 import FileDescriptorSet

PROTOS = Path(__file__).resolve().parents[1] / "proto"
WELL_KNOWN = {
    ".google.protobuf.Duration": "duration",
    ".google.protobuf.FieldMask": "fieldMask",
    ".google.protobuf.Timestamp": "timestamp",
}
SCALARS = {PROTO.TYPE_BOOL: "boolean", PROTO.TYPE_BYTES: "bytes", PROTO.TYPE_STRING: "string"}
TYPES = {"bytes": "Uint8Array", "duration": "number", "fieldMask": "string[]", "timestamp": "Date"}


def kind_of(api: Api, field: Field) -> str:
    """The name of a message or an enum, or of one of the conversions in json.ts."""
    name: str = field.proto.type_name
    if name in api.enums:
        return api.enums[name].name
    if name:
        return WELL_KNOWN.get(name) or api.messages[name].name
    # Every other 64-bit integer counts something, and so stays far below 2^53.
    return "bigint" if field.name == "tiebreakers" else SCALARS.get(field.proto.type, "number")


def layout_of(api: Api, field: Field) -> tuple[str, str]:
    """What a field holds, and how many."""
    message = api.messages.get(field.proto.type_name)
    if message and message.is_map_entry:
        return kind_of(api, message.fields[1]), "map"
    if field.repeated:
        return kind_of(api, field), "list"
    optional = field.in_oneof or field.proto.type == PROTO.TYPE_MESSAGE
    return kind_of(api, field), "optional" if optional else "one"


def message_type(api: Api, message: Message) -> str:
    lines = []
    for field in message.fields:
        kind, count = layout_of(api, field)
        item = TYPES.get(kind, kind)
        held = {"list": f"{item}[]", "map": f"Record<string, {item}>"}.get(count, item)
        lines.append(f"  {field.proto.json_name}{'?' if count == 'optional' else ''}: {held};\n")
    return f"export interface {message.name} {{\n{''.join(lines)}}}"


def module(api: Api) -> str:
    calls = {
        f"{rpc.service.removesuffix('Service')}.{rpc.proto.name}": (
            rpc.proto.input_type,
            rpc.proto.output_type,
        )
        for rpc in api.rpcs
        if rpc.service != "BatchService" and not rpc.proto.client_streaming
    }
    messages = api.reachable(name for pair in calls.values() for name in pair).values()
    methods = {call: [api.messages[name].name for name in pair] for call, pair in calls.items()}
    fields = {m.name: {f.proto.json_name: layout_of(api, f) for f in m.fields} for m in messages}
    enums = {enum.name: enum for enum in api.enums.values()}
    parts = [
        "// Generated from the protos. Do not edit. Durations are in milliseconds.",
        *(
            f"export type {name} = {' | '.join(map(repr, ['unspecified', *enum.words.values()]))};"
            for name, enum in enums.items()
        ),
        *(message_type(api, message) for message in messages),
        "export interface Methods {",
        *(f"  {call!r}: [{', '.join(pair)}];" for call, pair in methods.items()),
        "}",
        "export type Field = [kind: string, count: 'one' | 'optional' | 'list' | 'map'];",
        f"export const methods: Record<keyof Methods, [string, string]> = {json.dumps(methods)};",
        f"export const messages: Record<string, Record<string, Field>> = {json.dumps(fields)};",
        "export const enumPrefixes: Record<string, string | undefined> = "
        + json.dumps({e.name: enum_prefix(key) for key, e in api.enums.items()}),
    ]
    return "\n".join(parts) + "\n"


def enum_prefix(type_name: str) -> str:
    """The values of .rung.v1.ScoreMode begin with SCORE_MODE_."""
    return snake_case(type_name.rpartition(".")[2]).upper() + "_"


if __name__ == "__main__":
    output = Path(sys.argv[1])
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(module(Api(FileDescriptorSet.FromString(describe(PROTOS)).file)))
