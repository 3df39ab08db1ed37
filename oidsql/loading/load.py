"""The order in which inputs are loaded and checked."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from oidsql.engine.progress import Progress
from oidsql.engine.workspace import Workspace
from oidsql.formats.batches.image_rows import Batch
from oidsql.formats.format import PARQUET, is_path
from oidsql.formats.reading import delimited, json_table, roles
from oidsql.formats.reading.files import COMPRESSED, Files, files_in, kind_of
from oidsql.formats.reading.source import Reading
from oidsql.loading import diagnosis, fit, predictions, stored
from oidsql.loading.loaded import Loaded
from oidsql.loading.recognition import split_predictions
from oidsql.loading.truth import load_truth
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError
from oidsql.model.geometry import Geometry
from oidsql.model.options import Inputs, several
from oidsql.model.protocol import Protocol
from oidsql.store.folder import Folder

# Compressed text is about a quarter of its size.
UNPACKED = 4
FEW_ROWS = 4000


def input_bytes(inputs: Inputs) -> int:
    given = [inputs.ground_truth, inputs.labels, inputs.masks, *split_predictions(inputs.predictions)]
    paths = [Path(item) for item in given if is_path(item)]
    files = [file for path in paths for file in (path.glob("*.parquet") if path.is_dir() else [path]) if file.is_file()]
    return sum(file.stat().st_size * (UNPACKED if file.suffix in COMPRESSED else 1) for file in files)


def _look_ahead(files: Files, path: Path, pool: Executor) -> None:
    """The first pass over a file takes one core, so that over the predictions goes on while the truth is loaded."""
    if kind_of(path) == ".json":
        files.start(pool, json_table.cut, path, files, str(path))
    elif path.suffix.lower() in (".csv", ".tsv"):
        files.start(pool, delimited.line_ending, path)


def _may_hold_only_shapes(files: Files, given: object) -> bool:
    """Such results are scored by their masks or keypoints, so the ground truth's must be read too."""
    if not is_path(given) or not (path := Path(str(given))).exists():
        return True
    if path.is_dir():
        return bool(files_in(path, *PARQUET))
    return kind_of(path) != ".json" or not json_table.starts_with_box(path, files)


def with_batches(inputs: Inputs, geometry: Geometry | None) -> tuple[Inputs, list[str]]:
    """With a training loop's images read, and warnings. `geometry` is that of a protocol that the user named.

    Files and tables are spared the import of NumPy.
    """
    sides = [inputs.ground_truth, *split_predictions(inputs.predictions)[:1]]
    if all(side is None or is_path(side) or hasattr(side, "__arrow_c_stream__") for side in sides):
        return inputs, []
    from oidsql.loading import in_memory

    return in_memory.read(inputs, geometry)


def is_tiny(inputs: Inputs) -> bool:
    """Whether the inputs are only a few of a training loop's boxes."""
    sides = [side for side in (inputs.ground_truth, inputs.predictions) if isinstance(side, Batch) and not side.needed]
    if len(sides) < 2 or any(table is not None for table in (inputs.labels, inputs.images, inputs.masks)):
        return False
    images = [image for side in sides for image in side.images]
    is_few = sum(1 + image.rows for image in images) < FEW_ROWS
    return is_few and not any("segmentation" in image.columns for image in images)


def load(
    workspace: Workspace,
    inputs: Inputs,
    folder: Folder | None,
    progress: Progress,
    *,
    protocol_for: Callable[[Dataset], Protocol] | None = None,
    keeps_extras: bool = True,
    keeps_shapes: bool | None = True,
    is_oriented: bool = False,
    doubts: diagnosis.Doubts = "refuse",
) -> tuple[Loaded, list[str]]:
    """Make the `input_*` tables, and give the warnings so far. `folder` is the ground truth, if that is a stored one.

    With `protocol_for`, which chooses one for the ground truth, inputs that do not fit it are refused early. If
    `keeps_shapes` is None, masks and keypoints are read unless the predictions are plainly boxes.
    """
    db, files = workspace.db, Files(workspace.scratch, several(inputs.encoding))
    given = split_predictions(inputs.predictions)
    if keeps_shapes is None:
        keeps_shapes = not given or any(_may_hold_only_shapes(files, item) for item in given)
    columns = roles.parse_columns(inputs.columns)
    reading = Reading(db, files, columns, set(), keeps_shapes, keeps_extras, inputs, is_oriented=is_oriented)
    with ThreadPoolExecutor(1) as pool:
        # Two passes at once would only take turns in the interpreter, so the one that is needed first goes first.
        for path in (Path(item) for item in (inputs.ground_truth, *given) if is_path(item)):
            if db.threads > 1 and path.is_file():
                _look_ahead(files, path, pool)
        loaded = stored.mount(db, folder) if folder and inputs.is_truth_alone else load_truth(reading, inputs, folder)
    protocol = protocol_for(loaded.data) if protocol_for else None
    if protocol:
        fit.check_truth(db, loaded.data, protocol)
        if inputs.expanded and not protocol.judging.expands:
            raise OidsqlError(f"{protocol.name} expands nothing, so --expanded does not apply. Leave it out.")
    if loaded.staged:
        progress.stage("Reading the predictions", db.watch() if progress.is_shown else lambda: 0.0)
        reading = reading.replace(is_oriented=loaded.data.is_oriented)
        loaded = predictions.load_predictions(reading, inputs, loaded, protocol.geometry if protocol else None)
        # Results that hold only masks or keypoints choose another default.
        if protocol_for and (chosen := protocol_for(loaded.data)) != protocol:
            fit.check_truth(db, loaded.data, protocol := chosen)
    warnings = diagnosis.under(doubts, diagnosis.check_ids, db, loaded.data, protocol)
    if protocol:
        fit.check_predictions(db, loaded.data, protocol)
    else:
        warnings += fit.missing_classes(loaded.data)
    return loaded, [*loaded.data.notes, *warnings]
