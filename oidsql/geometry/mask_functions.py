"""Masks as SQL functions. They stay run-length encoded throughout."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec

from oidsql.engine.buffers import filled, to_arrow, to_strings, whole
from oidsql.engine.database import Database
from oidsql.engine.system import require

MOST_PIXELS = 1 << 30
LONGEST_RUNS = 16_000_000
_DECODED = "struct(runs varchar, area double, x double, y double, width double, height double, fault varchar)"
_PNG = "struct(segmentation varchar, width integer, height integer)"


def coco_masks() -> Any:
    return require("pycocotools.mask", "masks", "Evaluating masks")


def compressed(counts: list[int], height: int, width: int) -> str:
    if sum(counts) != height * width or min(counts) < 0:
        raise ValueError(f"its run lengths do not add up to {width} x {height} pixels")
    return str(coco_masks().frPyObjects({"size": [height, width], "counts": counts}, height, width)["counts"].decode())


def _to_runs(written: str, height: int, width: int) -> str:
    """A list of run lengths or the challenge's base64, as COCO's compressed string. Sound polygons never come here."""
    if written[:1] == "[":
        raise ValueError("a polygon is not a list of numbers, or is far larger than any image")
    if written[:1] == "{":
        return compressed(msgspec.json.decode(written)["counts"], height, width)
    unpacker = zlib.decompressobj()
    # Python's own `str(bytes)` is a common way to write these.
    runs = unpacker.decompress(base64.b64decode(written.removeprefix("b'").rstrip("'"), validate=True), LONGEST_RUNS)
    if not unpacker.eof:
        raise ValueError("it is cut short, or unpacks to over 16 MB")
    return runs.decode("ascii")


def _numbers(values: Any) -> Any:
    """With 0 for null."""
    return filled(whole(values), 0).astype("int64")


def _is_sized(heights: Any, widths: Any) -> Any:
    return (heights > 0) & (widths > 0) & (heights * widths <= MOST_PIXELS)


def _texts(values: Sequence[str | None]) -> Any:
    encoded = [(value or "").encode() for value in values]
    starts = list(accumulate(map(len, encoded), initial=0))
    return to_strings(b"".join(encoded), starts, [value is not None for value in values])


def _polygon_runs(masks: Any, heights: Any, widths: Any) -> Any:
    from oidsql.geometry.polygons import rasterise

    heights, widths = _numbers(heights), _numbers(widths)
    return rasterise(whole(masks), heights, widths * _is_sized(heights, widths))


def _converted(runs: Any, written: Any, heights: Any, widths: Any) -> tuple[Any, dict[int, str]]:
    """The runs with the masks that were `written` in other forms, and the fault of each that cannot be converted."""
    strings, faults = runs.to_pylist(), {}
    for index, (other, height, width) in enumerate(zip(written.to_pylist(), heights, widths, strict=True)):
        try:
            if strings[index] is None and other is None:
                raise ValueError("there is none")
            if min(height, width) <= 0 or height * width > MOST_PIXELS:
                raise ValueError(f"its size, {width} x {height}, is unknown, zero or over the limit of 2^30 pixels")
            if strings[index] is None:
                strings[index] = _to_runs(other, height, width)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError, zlib.error) as error:
            faults[index], strings[index] = str(error), ""
    return _texts(strings), faults


def _decode(runs: Any, written: Any, heights: Any, widths: Any) -> Any:
    """Each mask comes either as compressed `runs` or `written` in another form."""
    import pyarrow as pa

    from oidsql.geometry.run_lengths import measure

    runs, heights, widths, faults = whole(runs), _numbers(heights), _numbers(widths), dict[int, str]()
    if runs.null_count or not _is_sized(heights, widths).all():
        runs, faults = _converted(runs, written, heights.tolist(), widths.tolist())
    is_whole, *measures = measure(runs, heights, widths)
    for index in (~is_whole).nonzero()[0].tolist():
        faults.setdefault(index, f"its run lengths do not add up to {widths[index]} x {heights[index]} pixels")
    why = _texts(list(map(faults.get, range(len(runs))))) if faults else pa.nulls(len(runs), pa.string())
    names = ["runs", "area", "x", "y", "width", "height", "fault"]
    return pa.StructArray.from_arrays([runs, *map(to_arrow, measures), why], names)


def _shared(runs: Any, others: Any, pixels: Any) -> Any:
    from oidsql.geometry.run_lengths import shared_pixels

    return to_arrow(shared_pixels(whole(runs), whole(others), _numbers(pixels)))


def _covers(runs: Any, heights: Any, widths: Any, pixels: Any) -> Any:
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    from oidsql.geometry.run_lengths import covers

    offsets = np.concatenate([[0], np.cumsum(pc.list_value_length(pixels).to_numpy())]).astype(np.int32)
    found = covers(whole(runs), _numbers(heights), _numbers(widths), pc.list_flatten(pixels).to_numpy(), offsets)
    return pa.ListArray.from_arrays(offsets, found)


@cache
def load_loops() -> None:
    """Numba takes a second to load its first loop."""
    coco_masks()
    require("oidsql.geometry.run_lengths", "masks", "Evaluating masks").measure(_texts(["1"]), [1], [1])


def register(db: Database) -> None:
    load_loops()
    db.add_function("decode_mask", _decode, ["varchar", "varchar", "integer", "integer"], _DECODED)
    db.add_function("polygon_runs", _polygon_runs, ["double[][]", "integer", "integer"], "varchar")
    db.add_function("shared_pixels", _shared, ["varchar", "varchar", "integer"], "double")
    db.add_function("mask_covers", _covers, ["varchar", "integer", "integer", "bigint[]"], "boolean[]")


def register_png_reader(db: Database, folder: Path) -> None:
    """`png_mask(name)` is null for a file that is missing or unreadable."""
    image = require("PIL.Image", "masks", "Reading PNG masks")
    coco_masks()
    paths = {path.name: path for path in folder.rglob("*.png")}

    def read(name: str | None) -> dict[str, object] | None:
        import numpy as np

        try:
            with image.open(paths[Path(name or "").name], formats=["PNG"]) as png:
                pixels = np.asarray(png if png.mode in ("1", "L", "P", "I;16") else png.convert("RGB")) != 0
        except (KeyError, OSError, SyntaxError, ValueError, image.DecompressionBombError):
            return None
        pixels = pixels.any(axis=2) if pixels.ndim == 3 else pixels
        runs = coco_masks().encode(np.asfortranarray(pixels, dtype=np.uint8))["counts"]
        return {"segmentation": pack(runs), "width": pixels.shape[1], "height": pixels.shape[0]}

    def read_all(names: Any) -> Any:
        import pyarrow as pa

        kind = pa.struct({"segmentation": pa.string(), "width": pa.int32(), "height": pa.int32()})
        return pa.array([read(name) for name in names.to_pylist()], kind)

    db.add_function("png_mask", read_all, ["varchar"], _PNG)


def pack(runs: bytes) -> str:
    """Compressed run lengths as the challenge's files write them."""
    return base64.b64encode(zlib.compress(runs, zlib.Z_BEST_COMPRESSION)).decode()
