"""One evaluation or import: its database, its working files, and the steps from the inputs to a folder."""

from __future__ import annotations

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from oidsql.checks import diagnosis, fit
from oidsql.checks.notices import notices
from oidsql.database import Database, Resources, Row
from oidsql.errors import OidsqlError, QueryError
from oidsql.folder.manifest import Folder, is_folder
from oidsql.inputs import Inputs, several
from oidsql.loading import attributes, predictions, stored
from oidsql.loading.truth import Loaded, load_truth
from oidsql.options import Options, protocol_named, rules_for
from oidsql.pipeline import stages
from oidsql.pipeline.plan import make_plan, needs_disk
from oidsql.pipeline.workers import Threads
from oidsql.progress import Progress
from oidsql.readers import formats, roles
from oidsql.readers.files import COMPRESSED, Files
from oidsql.readers.source import Reading
from oidsql.reasons import EXCLUSIONS
from oidsql.scratch import Scratch

# Compressed text is about a quarter of its size.
UNPACKED = 4


def _input_bytes(inputs: Inputs) -> int:
    given = [inputs.ground_truth, inputs.labels, inputs.masks, *formats.split_predictions(inputs.predictions)]
    paths = [Path(item) for item in given if formats.is_path(item)]
    files = [file for path in paths for file in (path.glob("*.parquet") if path.is_dir() else [path]) if file.is_file()]
    return sum(file.stat().st_size * (UNPACKED if file.suffix in COMPRESSED else 1) for file in files)


class Job:
    def __init__(self, inputs: Inputs, resources: Resources, trace: Callable[[str], object] | None = None) -> None:
        self.inputs, self.resources = inputs, resources
        self.source = Folder(inputs.ground_truth).whole() if is_folder(inputs.ground_truth) else None
        self.scratch = Scratch(resources.temp_dir, keep=trace is not None)
        self.db = Database(self.scratch.path, resources, trace)
        self.db.keep_join_order()
        self.db.on_disk = resources.scheduler is not None or needs_disk(self.db, _input_bytes(inputs))
        self.reading = Reading(
            self.db, Files(self.scratch, several(inputs.encoding)), roles.parse_columns(inputs.columns)
        )
        self.is_mounted = self.source is not None and inputs.is_truth_alone
        self.is_explained = False
        self.results: dict[str, Any] = {}
        self.classes: list[Row] = []

    def close(self) -> None:
        self.db.close()
        self.scratch.close()

    def _load_truth(self) -> None:
        if self.source and self.is_mounted:
            self.loaded = Loaded(self.source.dataset)
            self.db.context["data"] = self.source.dataset
            stored.mount_inputs(self.db, self.source)
        else:
            self.loaded = load_truth(self.reading, self.inputs, self.source)

    def _load_predictions(self, progress: Progress, *, needs_geometry: bool) -> None:
        if not self.is_mounted:
            progress.stage("Reading the predictions", self.db.watch() if progress.is_shown else lambda: 0.0)
            sources = predictions.read_sources(self.reading, self.inputs, self.loaded, needs_geometry=needs_geometry)
            predictions.load_predictions(self.reading, self.inputs, self.loaded, sources)

    def load(self, progress: Progress) -> None:
        """Import: load and check whatever does not depend on a protocol."""
        self._load_truth()
        data = self.loaded.data
        self._load_predictions(progress, needs_geometry=data.truth_format != "labels")
        warnings = [*diagnosis.check_ids(self.db, data, None), *diagnosis.check_labels(self.db, data)]
        self.results = {"warnings": [*data.notes, *warnings]}

    def evaluate(
        self, protocol: str | None, options: Options, progress: Progress, *, explains: bool, keeps_extras: bool
    ) -> None:
        db, given = self.db, options.given()
        if self.source and self.source.is_run and protocol in (None, self.source.manifest["protocol"]):
            kept = {name: value for name, value in self.source.options.items() if getattr(options, name) is None}
            protocol, given = self.source.manifest["protocol"], kept | given
        compares_shapes = protocol is not None and protocol_named(protocol).similarity in ("mask", "keypoints")
        self.reading.keeps_shapes, self.reading.keeps_extras = keeps_extras or compares_shapes, keeps_extras
        try:
            self._load_truth()
            data = self.loaded.data
            rules = self.rules = db.context["rules"] = rules_for(protocol or data.default_protocol, given)
            fit.check_truth(db, data, rules)
            if self.inputs.expanded and not rules.expands:
                raise OidsqlError(f"{rules.name} expands nothing, so --expanded does not apply. Leave it out.")
            self._load_predictions(progress, needs_geometry=rules.similarity != "label")
            warnings = [*data.notes, *diagnosis.check_ids(db, data, rules)]
            fit.check_predictions(db, data, rules)

            self.plan = make_plan(db, data, rules, given.get("sample"))
            with self._workers(progress) as workers:
                matched = stages.match_all(db, self.loaded, self.plan, workers, explains=explains)
                scores = stages.score(db, self.plan, workers, matched)
        except QueryError as error:
            raise self._blame_source(error) from None
        self.is_explained = explains
        diagnosis.check_scores(db, data, rules, scores)
        warnings += diagnosis.check_labels(db, data)
        counts = self._counts(scores)
        warnings += notices(db, data, rules, scores, counts, given.get("sample"))
        if self.source:
            self.source.check_unchanged()
        self.classes = scores.classes
        self.results = {
            "protocol": rules.name,
            "options": given,
            "summary": scores.summary,
            "counts": counts,
            "warnings": warnings,
        }

    def _workers(self, progress: Progress) -> AbstractContextManager[Threads]:
        if self.resources.scheduler is None:
            return nullcontext(Threads(self.db, progress))
        from oidsql.pipeline.cluster import connected

        return connected(self.db, progress, self.resources.scheduler)

    def _blame_source(self, error: QueryError) -> Exception:
        if self.source and re.search("(?i)parquet|thrift|snappy|TProtocol", str(error)):
            return self.source.damaged(str(error).splitlines()[0])
        return error

    def _counts(self, scores: stages.Scores) -> dict[str, int]:
        data, tallies = self.loaded.data, scores.tallies
        found = data.findings["detections"]
        hits, misses = tallies.get("tp", 0), tallies.get("fp", 0)
        return {
            **self.db.row("metrics/image_counts"),
            "classes": len(scores.classes),
            "scored_classes": sum(row["boxes"] > 0 for row in scores.classes),
            "objects": data.objects.rows,
            "boxes": sum(row["boxes"] for row in scores.classes),
            "labels": data.labels.rows,
            "detections": data.detections.rows,
            "has_one_score": int(data.detections.rows > 1 and found["lowest_score"] == found["highest_score"]),
            "tp": hits,
            "fp": misses,
            "ignored": data.detections.rows - hits - misses,
            **{f"ignored: {reason}": tallies[reason] for reason in EXCLUSIONS if tallies.get(reason)},
        }

    def _describe_inputs(self) -> list[dict[str, Any]]:
        described = [item.describe() for item in self.reading.files.inputs]
        replaced = {item["role"] for item in described}
        return [
            *(item for item in (self.source.manifest["inputs"] if self.source else ()) if item["role"] not in replaced),
            *described,
        ]

    def write(self, folder: Path, progress: Progress) -> None:
        """Fill an empty folder. A run that was evaluated without verdicts is matched again, with them."""
        from oidsql.folder import write

        db, data, is_run = self.db, self.loaded.data, "protocol" in self.results
        if self.source:
            self.source.check_unchanged()
        if is_run and not self.is_explained:
            stages.match_all(db, self.loaded, self.plan, Threads(db, progress), explains=True)
            self.is_explained = True
        with ThreadPoolExecutor(1) as hasher:
            described = hasher.submit(self._describe_inputs)
            joins = (
                stored.attribute_joins(db, self.source) if self.source and self.is_mounted else self._attribute_joins()
            )
            files = write.write_tables(db, folder, joins, progress, is_run=is_run)
            write.write_manifest(folder, data, files, described.result(), self.results)
        if self.source:
            self.source.check_unchanged()

    def write_privately(self) -> Path:
        """Write the folder among the working files, and free the memory that held its rows."""
        folder = self.scratch.file(".run")
        folder.mkdir()
        with Progress(is_wanted=False, writes=True) as progress:
            self.write(folder, progress)
        self.db.close()
        return folder

    def _attribute_joins(self) -> dict[str, dict[str, list[str]]]:
        joins = {}
        for kind, pending in self.loaded.attributes.items():
            joins[kind] = attributes.joins(self.db, kind, pending, are_stacked=kind in self.loaded.staged)
            self.loaded.data.table(kind).attributes = [name for names in joins[kind].values() for name in names]
        return joins
