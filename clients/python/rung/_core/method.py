"""What the protos say about how to send each call."""

from __future__ import annotations

from typing import Any

from google.protobuf.descriptor_pb2 import MethodOptions
from rung.v1 import batch_pb2, options_pb2

_OPERATIONS = {
    field.message_type.full_name: field.name for field in batch_pb2.Operation.DESCRIPTOR.fields
}


class Method:
    def __init__(self, module: Any, service: str, name: str) -> None:
        """Finds the method in a generated module, which must also hold its two messages."""
        method = module.DESCRIPTOR.services_by_name[service].methods_by_name[name]
        options = method.GetOptions()
        self.path = f"/{method.containing_service.full_name}/{name}"
        self.request: Any = getattr(module, method.input_type.name)
        self.response: Any = getattr(module, method.output_type.name)
        self.reads: bool = options.idempotency_level == MethodOptions.NO_SIDE_EFFECTS
        self.sliced: bool = options.Extensions[options_pb2.sliced]
        self.takes_request_id: bool = "request_id" in method.input_type.fields_by_name
        # Its field in Operation and in Result, or empty if it cannot go in a batch.
        self.operation = "" if self.sliced else _OPERATIONS.get(method.input_type.full_name, "")
