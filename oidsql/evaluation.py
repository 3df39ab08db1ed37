"""`evaluate` and `import_dataset`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from oidsql.database import Resources
from oidsql.errors import some, system_errors
from oidsql.folder.commit import check_destination, check_outputs, replacing
from oidsql.folder.manifest import Folder
from oidsql.inputs import Data, Inputs
from oidsql.job import Job
from oidsql.options import Numbers, Options
from oidsql.progress import Progress
from oidsql.run import Run

log = logging.getLogger("oidsql")
Group = TypeVar("Group", Inputs, Options, Resources)


def _pick(group: type[Group], arguments: Mapping[str, Any]) -> Group:
    return group(**{field.name: arguments[field.name] for field in fields(group) if field.name in arguments})


def evaluate(
    ground_truth: Data,
    predictions: Data = None,
    *,
    protocol: str | None = None,
    labels: Data = None,
    hierarchy: str | Path | None = None,
    no_hierarchy: bool = False,
    classes: str | Path | Sequence[str] | Mapping[Any, str] | None = None,
    images: Data = None,
    image_list: str | Path | Iterable[object] | None = None,
    masks: Data = None,
    mask_folder: str | Path | None = None,
    relationships: str | Path | None = None,
    iou: Numbers | None = None,
    group_weight: float | None = None,
    corloc: bool | None = None,
    max_dets: Numbers | None = None,
    class_agnostic: bool | None = None,
    dets_per_class: int | None = None,
    sigmas: Numbers | None = None,
    sample: float | str | None = None,
    columns: str | Mapping[str, str] | None = None,
    box_format: str | None = None,
    truth_box_format: str | None = None,
    units: str | None = None,
    class_map: str | Path | Mapping[Any, Any] | None = None,
    image_ids: str | None = None,
    encoding: str | Iterable[str] = (),
    expanded: str | Iterable[str] = (),
    expand_predictions: bool = False,
    out: str | Path | None = None,
    report: str | Path | None = None,
    threads: int | None = None,
    memory_limit: str | int | None = None,
    scheduler: str | None = None,
    temp_dir: str | Path | None = None,
    show_sql: Callable[[str], object] | None = None,
    progress: bool = True,
    figures_only: bool = False,
) -> Run:
    """Evaluate predictions against ground truth. Each keyword is the `oidsql evaluate` option of the same name.

    Inputs are paths, tables (pyarrow, pandas, polars), COCO-style dicts, or lists of per-image dicts of arrays;
    `predictions` can also be a list of paths or tables. Without `out` nothing is left behind, and the run builds its
    full tables when they are first asked for. `show_sql` is called with each statement. `figures_only` skips reading
    the columns that the protocol does not use, so the views and a run saved later lack them.

    Raises `OidsqlError` for bad input. Warnings go to the `oidsql` logger and to `Run.warnings`.
    """
    arguments = locals()
    resources, wants_tables = _pick(Resources, arguments), out is not None or report is not None
    with system_errors(), Progress(is_wanted=progress and not show_sql, writes=wants_tables) as bar:
        if out is not None:
            check_destination(Path(out))
        check_outputs([report], list(vars(_pick(Inputs, arguments)).values()))
        job = Job(_pick(Inputs, arguments), resources, show_sql)
        try:
            job.evaluate(
                protocol,
                _pick(Options, arguments),
                bar,
                explains=wants_tables,
                keeps_extras=wants_tables or not figures_only,
            )
            run = Run(job, resources)
            if out is not None:
                with replacing(Path(out)) as folder:
                    job.write(folder, bar)
                    stored = Folder(folder)
                job.close()
                run = Run(stored.moved_to(out), resources, job.classes)
        except BaseException:
            job.close()
            raise
    if job.source and predictions is None:
        names = [item["name"] for item in job.source.manifest["inputs"] if item["role"] == "predictions"]
        log.warning(
            f"No predictions were named, so these figures are of the ones stored in {job.source.path}"
            f"{f' ({some(names)})' if names else ''}."
        )
    for warning in run.warnings:
        log.warning(warning)
    if report is not None:
        run.report(report)
    return run


def evaluate_quietly(folder: Path, protocol: str, sample: float | None, resources: Resources) -> Run:
    """Evaluate a stored folder again, for its tables."""
    with system_errors(), Progress(is_wanted=False) as bar:
        job = Job(Inputs(folder), resources)
        job.evaluate(protocol, Options(sample=sample), bar, explains=True, keeps_extras=True)
    return Run(job, resources)


def import_dataset(
    ground_truth: Data, predictions: Data = None, *, out: str | Path, progress: bool = True, **options: Any
) -> Path:
    """Check the inputs and store them as Parquet in `out`, which can then stand as the ground truth.

    Takes the side files, input fixes and resource limits of `evaluate`.
    """
    if unknown := options.keys() - {
        field.name for group in (Inputs, Resources) for field in fields(group) if field.name != "scheduler"
    }:
        raise TypeError(f"import_dataset() got an unexpected keyword argument {min(unknown)!r}")
    inputs = _pick(Inputs, {"ground_truth": ground_truth, "predictions": predictions, **options})
    with system_errors(), Progress(is_wanted=progress, writes=True) as bar:
        check_destination(Path(out))
        job = Job(inputs, _pick(Resources, options))
        try:
            job.load(bar)
            with replacing(Path(out)) as folder:
                job.write(folder, bar)
        finally:
            job.close()
    for warning in job.results["warnings"]:
        log.warning(warning)
    return Path(out)
