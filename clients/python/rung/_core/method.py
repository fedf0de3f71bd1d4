"""What the protos say about how to send each call."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from google.protobuf import symbol_database
from google.protobuf.descriptor_pb2 import MethodOptions
from rung.v1 import batch_pb2, options_pb2

_OPERATIONS = {
    field.message_type.full_name: field for field in batch_pb2.Operation.DESCRIPTOR.fields
}
_BATCH_OPERATIONS = batch_pb2.PipelineRequest.OPERATIONS_FIELD_NUMBER


class Method:
    def __init__(self, module: Any, service: str, name: str) -> None:
        method = module.DESCRIPTOR.services_by_name[service].methods_by_name[name]
        options = method.GetOptions()
        self.path = f"/{method.containing_service.full_name}/{name}"
        self.request: Any = symbol_database.Default().GetSymbol(method.input_type.full_name)
        self.response: Any = symbol_database.Default().GetSymbol(method.output_type.full_name)
        self.reads: bool = options.idempotency_level == MethodOptions.NO_SIDE_EFFECTS
        self.sliced: bool = options.Extensions[options_pb2.sliced]
        self.takes_request_id: bool = "request_id" in method.input_type.fields_by_name
        operation = None if self.sliced else _OPERATIONS.get(method.input_type.full_name)
        # Its field in Operation and in Result. The name is empty if it cannot go in a batch.
        self.operation: str = operation.name if operation else ""
        self.operation_number: int = operation.number if operation else 0


@lru_cache(maxsize=4096)
def batch_prefix(operation_number: int, size: int) -> bytes:
    """The bytes that turn a request of this size into a batch of one operation.

    Joining such batches joins their operations. Building the two messages around each request
    would double the time that it takes to encode.
    """
    inner = _field_prefix(operation_number, size)
    return _field_prefix(_BATCH_OPERATIONS, len(inner) + size) + inner


def _field_prefix(number: int, size: int) -> bytes:
    """The tag and the length of a message field, as two varints."""
    prefix = bytearray()
    for value in (number << 3 | 2, size):
        while value > 0x7F:
            prefix.append(value & 0x7F | 0x80)
            value >>= 7
        prefix.append(value)
    return bytes(prefix)
