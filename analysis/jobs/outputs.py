"""Storing what a unit returns: JSON values with NumPy arrays anywhere inside, never a pickle."""

import io
import json
from typing import Any

import numpy as np

_ARRAY = "__array__"


def pack(output: Any) -> bytes:
    arrays: list[np.ndarray] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A unit cannot return a {type(value).__name__}")
        arrays.append(value)
        return {_ARRAY: len(arrays)}

    outline = json.dumps(output, default=set_aside).encode()
    buffer = io.BytesIO()
    np.savez(buffer, np.frombuffer(outline, np.uint8), *arrays, allow_pickle=False)
    return buffer.getvalue()


def unpack(content: bytes) -> Any:
    with np.load(io.BytesIO(content)) as archive:

        def restore(value: dict[str, Any]) -> Any:
            return archive[f"arr_{value[_ARRAY]}"] if _ARRAY in value else value

        return json.loads(archive["arr_0"].tobytes(), object_hook=restore)
