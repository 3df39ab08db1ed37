"""Numbers between Arrow and NumPy. pyarrow's own conversions import pandas where it is installed, which takes as long
as storing a small run."""

from __future__ import annotations

from typing import Any


def whole(column: Any) -> Any:
    """A column in chunks as one array."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_numpy(column: Any) -> Any:
    """Of a column in chunks that has no nulls."""
    import numpy as np

    return np.from_dlpack(whole(column))


def to_arrow(numbers: Any) -> Any:
    """Of a contiguous array with one axis."""
    import pyarrow as pa

    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])
