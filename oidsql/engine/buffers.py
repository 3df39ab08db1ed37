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


def is_given(array: Any) -> Any:
    """False for each null."""
    import numpy as np

    if not array.null_count:
        return np.ones(len(array), bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def filled(array: Any, blank: float) -> Any:
    """An array of numbers, with `blank` for each null."""
    import numpy as np
    import pyarrow as pa

    bare = pa.Array.from_buffers(array.type, len(array), [None, array.buffers()[1]], offset=array.offset)
    return np.where(is_given(array), np.from_dlpack(bare), blank)


def to_strings(characters: Any, starts: Any, are_given: Any) -> Any:
    """`starts` ends with the number of characters."""
    import numpy as np
    import pyarrow as pa

    buffers = np.packbits(are_given, bitorder="little"), np.asarray(starts, np.int32), characters
    return pa.Array.from_buffers(pa.string(), len(are_given), list(map(pa.py_buffer, buffers)))
