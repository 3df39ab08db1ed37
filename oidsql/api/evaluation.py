"""`evaluate` and `import_dataset`."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from oidsql.api.keywords import takes
from oidsql.api.run import Run
from oidsql.api.working import evaluate_inputs, stored_truth, write_folder
from oidsql.engine.progress import Progress
from oidsql.engine.system import system_errors
from oidsql.engine.workspace import Workspace
from oidsql.loading import diagnosis
from oidsql.loading.diagnosis import Doubts
from oidsql.loading.load import input_bytes, load, with_batches
from oidsql.model.errors import some
from oidsql.model.options import Choices, Data, Inputs, Resources
from oidsql.model.protocol import Protocol
from oidsql.store.commit import check_destination, check_outputs, replacing
from oidsql.store.folder import Folder

log = logging.getLogger("oidsql")


@takes(Inputs, Choices, Resources)
def evaluate(
    ground_truth: Data,
    predictions: Data = None,
    *,
    protocol: str | Protocol | None = None,
    out: str | Path | None = None,
    report: str | Path | None = None,
    scheduler: str | None = None,
    show_sql: Callable[[str], object] | None = None,
    progress: bool = True,
    figures_only: bool = False,
    **options: Any,
) -> Run:
    """Evaluate predictions against ground truth. Each keyword is the `oidsql evaluate` option of the same name.

    Inputs are paths, tables (pyarrow, pandas, polars), COCO-style dicts, or a training loop's images;
    `predictions` can also be a list of paths or tables. Without `out` nothing is left behind, and the run builds its
    full tables when they are first asked for. `show_sql` is called with each statement. `figures_only` skips reading
    the columns that the protocol does not use, so the views and a run saved later lack them.

    Raises `OidsqlError` for bad input. Warnings go to the `oidsql` logger and to `Run.warnings`.
    """
    own = {"protocol": protocol, "out": out, "report": report, "scheduler": scheduler, "show_sql": show_sql}
    return run_of(ground_truth, predictions, "refuse", **own, progress=progress, figures_only=figures_only, **options)


def run_of(ground_truth: Data, predictions: Data, doubts: Doubts, **options: Any) -> Run:
    """`options` are the keywords of `evaluate`."""
    protocol, out, report, scheduler, show_sql = map(
        options.get, ("protocol", "out", "report", "scheduler", "show_sql")
    )
    inputs = Inputs.among(options | {"ground_truth": ground_truth, "predictions": predictions})
    resources, wants_tables = Resources.among(options), out is not None or report is not None
    with system_errors(), Progress(is_wanted=options["progress"] and not show_sql, writes=wants_tables) as bar:
        if out is not None:
            check_destination(Path(out))
        check_outputs([report], inputs.fields().values())
        done = evaluate_inputs(
            inputs,
            protocol,
            Choices.among(options),
            resources,
            bar,
            explains=wants_tables,
            keeps_extras=wants_tables or not options.get("figures_only"),
            scheduler=scheduler,
            trace=show_sql,
            doubts=doubts,
        )
        if out is None:
            run = Run(done, resources)
        else:
            with done.workspace, replacing(Path(out)) as staged:
                manifest = write_folder(done.workspace.db, done.loaded, staged, bar, done.results.warnings, done)
            run = Run(Folder(out, manifest), resources, done.class_rows)
    if (source := done.loaded.folder) and predictions is None:
        names = [item.name for item in source.manifest.inputs if item.role == "predictions"]
        place = f"{source.path} ({some(names)})" if names else source.path
        log.warning(f"No predictions were named, so these figures are of the ones stored in {place}.")
    for warning in run.warnings:
        log.warning(warning)
    if report is not None:
        run.report(report, progress=options["progress"])
    return run


@takes(Inputs, Resources)
def import_dataset(
    ground_truth: Data, predictions: Data = None, *, out: str | Path, progress: bool = True, **options: Any
) -> Path:
    """Check the inputs and store them as Parquet in `out`, which can then stand as the ground truth."""
    inputs = Inputs.among(options | {"ground_truth": ground_truth, "predictions": predictions})
    with system_errors(), Progress(is_wanted=progress, writes=True) as bar:
        check_destination(Path(out))
        folder, (inputs, of_arrays) = stored_truth(inputs), with_batches(inputs, None)
        with Workspace(Resources.among(options), input_bytes=input_bytes(inputs)) as workspace:
            loaded, warnings = load(workspace, inputs, folder, bar)
            warnings += [*of_arrays, *diagnosis.check_labels(workspace.db, loaded.data)]
            with replacing(Path(out)) as staged:
                write_folder(workspace.db, loaded, staged, bar, warnings)
    for warning in warnings:
        log.warning(warning)
    return Path(out)
