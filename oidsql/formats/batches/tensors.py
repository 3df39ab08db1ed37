"""Tensors of any framework and device, as NumPy's."""

from __future__ import annotations

from datetime import date
from typing import Any

import numpy as np


def as_array(value: Any, kind: Any = None, *, copy: bool = True) -> Any:
    """A copy, since a training loop can write into its buffers again."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        # NumPy has no bfloat16.
        value = (value.float() if "bfloat" in str(value.dtype) else value).numpy()
    elif hasattr(value, "tolist") and (hasattr(value, "__cuda_array_interface__") or not hasattr(value, "__array__")):
        value = value.tolist()
    elif isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        value = [as_array(item) for item in value]
    return np.array(value, kind) if copy else np.asarray(value, kind)


def as_scalar(value: Any) -> Any:
    """A number, a date or a text, alone or as an array's only entry; otherwise None."""
    if isinstance(value, list | tuple):
        return as_scalar(value[0]) if len(value) == 1 else None
    if hasattr(value, "shape"):
        value = as_array(value) if all(length == 1 for length in value.shape) else np.array(None)
        value = (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).item()
    if isinstance(value, str):  # A file's name need not be UTF-8.
        return value.encode(errors="backslashreplace").decode()
    return value if isinstance(value, bool | int | float | date) else None
