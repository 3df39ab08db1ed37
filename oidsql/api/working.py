"""An evaluation or an import whose tables are still in its workspace, and how those become a folder."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from oidsql.engine.database import Database, Trace
from oidsql.engine.progress import Progress
from oidsql.engine.workers import Threads
from oidsql.engine.workspace import Workspace
from oidsql.loading.diagnosis import Doubts
from oidsql.loading.load import FEW_ROWS, input_bytes, is_tiny, load, with_batches
from oidsql.loading.loaded import Loaded
from oidsql.model.dataset import Dataset
from oidsql.model.errors import QueryError
from oidsql.model.manifest import FORMAT_VERSION, Manifest, StoredDataset
from oidsql.model.options import Choices, Inputs, Resources
from oidsql.model.protocol import Protocol
from oidsql.model.results import Results, Row
from oidsql.model.schema import ROW_COLUMNS
from oidsql.model.value import Value
from oidsql.scoring import scores
from oidsql.scoring.choices import applied, as_stored
from oidsql.scoring.declarations import as_it_was_run, declaration_of, protocol_of, stored_protocol, stored_results
from oidsql.scoring.plan import Plan, make_plan
from oidsql.store.folder import Folder, is_folder
from oidsql.store.write import write_manifest, write_tables
from oidsql.version import __version__


class Evaluation(Value, frozen=True):
    workspace: Workspace
    loaded: Loaded
    plan: Plan
    results: Results
    class_rows: list[Row]
    # The declaration of a protocol that is not one of ours, without the options.
    declaration: dict[str, Any] | None
    # Whether the verdicts were kept.
    is_explained: bool


def stored_truth(inputs: Inputs) -> Folder | None:
    return Folder(inputs.ground_truth).whole() if is_folder(inputs.ground_truth) else None


def _inherited(
    given: str | Protocol | None, choices: Choices, folder: Folder | None
) -> tuple[Protocol | None, dict[str, Any]]:
    """Under its own protocol, a stored run's options apply unless they are given again."""
    protocol, options = None if given is None else protocol_of(given), as_stored(choices)
    if folder and folder.is_run and protocol in (None, stored_protocol(folder)):
        kept = {name: value for name, value in stored_results(folder).options.items() if getattr(choices, name) is None}
        return stored_protocol(folder), kept | options
    return protocol, options


def _workers(db: Database, progress: Progress, scheduler: str | None) -> AbstractContextManager[Threads]:
    if scheduler is None:
        return nullcontext(Threads(db, progress))
    from oidsql.engine.cluster import connected

    return connected(db, progress, scheduler)


def evaluate_inputs(
    inputs: Inputs,
    protocol: str | Protocol | None,
    choices: Choices,
    resources: Resources,
    progress: Progress,
    *,
    explains: bool = True,
    keeps_extras: bool = True,
    scheduler: str | None = None,
    trace: Trace | None = None,
    doubts: Doubts = "refuse",
    keeps_outcomes: bool = False,
) -> Evaluation:
    """Doubts are ignored only where the inputs are a run's own. For `keeps_outcomes`, see `Plan`."""
    folder, is_repeat = stored_truth(inputs), doubts == "ignore"
    stored = folder.manifest.protocol if folder else None
    base, options = _inherited(None if protocol == stored else protocol, choices, folder)

    def protocol_for(data: Dataset) -> Protocol:
        chosen = applied(base or protocol_of(data.default_protocol), options)
        return as_it_was_run(chosen, folder) if folder and is_repeat else chosen

    inputs, of_arrays = with_batches(inputs, base.geometry if base else None)
    size = math.inf if scheduler else input_bytes(inputs)
    workspace = Workspace(
        resources, trace=trace, input_bytes=size, is_tiny=not (scheduler or trace) and is_tiny(inputs)
    )
    try:
        loaded, warnings = load(
            workspace,
            inputs,
            folder,
            progress,
            protocol_for=protocol_for,
            keeps_extras=keeps_extras,
            keeps_shapes=keeps_extras or (base.geometry.gives_bounds if base else None),
            is_oriented=bool(base and "quadrilateral" in base.geometry.columns),
            doubts=doubts,
        )
        if resources.threads is None and sum(loaded.data.table(kind).rows for kind in ROW_COLUMNS) < FEW_ROWS:
            workspace.db.keep_to_one_thread()
        plan = make_plan(workspace.db, loaded.data, protocol_for(loaded.data), options.get("sample"))
        plan = plan.replace(keeps_outcomes=keeps_outcomes)
        with _workers(workspace.db, progress, scheduler) as workers:
            results, class_rows = scores.score(
                workspace.db, loaded, plan, workers, options, explains=explains, doubts=doubts
            )
        if folder:
            folder.check_unchanged()
    except BaseException as error:
        workspace.close()
        if folder and isinstance(error, QueryError) and re.search("(?i)parquet|thrift|snappy|TProtocol", str(error)):
            raise folder.damaged(str(error).splitlines()[0]) from None
        raise
    results = results.replace(warnings=(*of_arrays, *warnings, *results.warnings))
    return Evaluation(workspace, loaded, plan, results, class_rows, declaration_of(base) if base else None, explains)


def write_folder(
    db: Database,
    loaded: Loaded,
    folder: Path,
    progress: Progress,
    warnings: Sequence[str],
    run: Evaluation | None = None,
) -> bytes:
    """Fill an empty folder, and return its manifest. A run without verdicts is first matched again, with them."""
    if loaded.folder:
        loaded.folder.check_unchanged()
    if run and not run.is_explained:
        scores.match_all(db, loaded, run.plan, Threads(db, progress), explains=True)
    with ThreadPoolExecutor(1) as hasher:
        inputs, joins, data = hasher.submit(loaded.describe_inputs), loaded.attribute_joins(db), loaded.data
        for kind, views in joins.items():
            data = data.with_table(kind, attributes=tuple(name for names in views.values() for name in names))
        files = write_tables(db, folder, data, run.results.protocol.matching if run else None, joins, progress)
    manifest = Manifest(
        format="oidsql",
        format_version=FORMAT_VERSION,
        kind="run" if run else "dataset",
        oidsql_version=__version__,
        protocol=run.results.protocol.name if run else None,
        options=dict(run.results.options) if run else {},
        summary=dict(run.results.summary) if run else {},
        counts=dict(run.results.counts) if run else {},
        warnings=tuple(warnings),
        inputs=inputs.result(),
        dataset=StoredDataset.of(data),
        files=files,
        declaration=run.declaration if run else None,
    )
    if loaded.folder:
        loaded.folder.check_unchanged()
    return write_manifest(folder, manifest)


def write_privately(evaluation: Evaluation) -> Folder:
    """Write a run's folder among its working files."""
    (folder := evaluation.workspace.scratch.file(".run")).mkdir()
    with Progress(is_wanted=False, writes=True) as progress:
        write_folder(
            evaluation.workspace.db, evaluation.loaded, folder, progress, evaluation.results.warnings, evaluation
        )
    return Folder(folder)


def evaluate_again(
    folder: Folder, protocol: Protocol | None, resources: Resources, *, explains: bool = True
) -> Evaluation:
    """The same images of a stored run, under its own rules or under another protocol's."""
    choices = Choices(sample=folder.manifest.options.get("sample"))
    with Progress(is_wanted=False) as progress:
        return evaluate_inputs(
            Inputs(folder.root), protocol, choices, resources, progress, explains=explains, doubts="ignore"
        )
