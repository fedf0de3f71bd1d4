"""Describes the protos, and writes the modules that follow from such a description."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from codegen.api import Api
from codegen.calls import ASYNCIO, THREADS, calls_module
from codegen.messages import Messages
from codegen.stubs import stub_modules

# What `describe` gave, kept so that pip can build the package without protoc.
DESCRIPTION = Path(__file__).with_name("api.binpb")


def describe(protos: Path) -> bytes:
    """A FileDescriptorSet with comments, and without the line numbers that any edit moves."""
    names = sorted(str(path.relative_to(protos)) for path in protos.glob("rung/v1/*.proto"))
    with tempfile.NamedTemporaryFile() as output:
        command = ["protoc", "-I.", "--include_source_info", f"-o{output.name}", *names]
        subprocess.run(command, cwd=protos, check=True)
        description = FileDescriptorSet.FromString(output.read())
    for file in description.file:
        places = file.source_code_info.location
        comments = [(place.path[:], place.leading_comments) for place in places]
        del places[:]
        for path, comment in comments:
            if comment:
                places.add(path=path, leading_comments=comment)
    return bytes(description.SerializeToString())


def generate(description: bytes, package: Path, with_stubs: bool) -> None:
    api = Api(FileDescriptorSet.FromString(description).file)
    messages = Messages(api)
    modules = {
        "types.py": messages.types_module(),
        "_codec.py": messages.codec_module(),
        "_thread_calls.py": calls_module(api, messages, THREADS),
        "_asyncio_calls.py": calls_module(api, messages, ASYNCIO),
        **(stub_modules(api) if with_stubs else {}),
    }
    for name, text in modules.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(text, encoding="utf-8")
