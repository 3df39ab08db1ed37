"""Checks a folder against its manifest, and a run's results against its stored inputs."""

from __future__ import annotations

import math
from contextlib import closing
from pathlib import Path
from typing import Any

from oidsql.analysis.measure import parts_of
from oidsql.analysis.session import Session
from oidsql.database import Resources
from oidsql.errors import OidsqlError, system_errors
from oidsql.evaluation import evaluate_quietly
from oidsql.folder.manifest import RESULT_TABLES, Folder
from oidsql.folder.write import describe_file

TOLERANCE, SUMMING_TOLERANCE = 1e-12, 1e-9


def _check(name: str, is_ok: bool, detail: str) -> dict[str, Any]:
    return {"check": name, "ok": is_ok, "detail": detail}


def verify(
    path: str | Path,
    *,
    threads: int | None = None,
    memory_limit: str | int | None = None,
    temp_dir: str | Path | None = None,
) -> list[dict[str, Any]]:
    """One row for each check: `check`, `ok` and `detail`."""
    with system_errors():
        folder = Folder(path)
        checks = []
        for table in folder.tables:
            name = f"{table}.parquet"
            is_same = name not in folder.wrong_files and describe_file(folder.file(table))["sha256"] == folder.manifest[
                "files"
            ][name].get("sha256")
            checks.append(
                _check(name, is_same, "matches the manifest" if is_same else "is missing, or differs from the manifest")
            )
        if not folder.is_run or not all(check["ok"] for check in checks):
            return checks
        try:
            resources = Resources(threads, memory_limit, None, temp_dir)
            checks.append(_by_definition(folder, resources))
            return checks + _recompute(folder, resources)
        except OidsqlError as error:
            return [*checks, _check("recomputation", False, str(error))]


def _by_definition(folder: Folder, resources: Resources) -> dict[str, Any]:
    """Evaluating again would repeat a fault of the ranking, so the headline's curves are also found another way."""
    with closing(Session(folder, resources)) as session:
        classes, step = session.data.classes.rows, math.ceil(session.data.classes.rows / max(session.passes, 1)) or 1
        spans = [(first, first + step - 1) for first in range(0, classes, step)]
        curves = {(part.range, part.pooled) for part in parts_of(session.rules.headline) if part.measure == "ap"}
        gap = max(
            (
                session.fetch(session.db.sql("check/plain_ap", range_index=index, is_pool=is_pool, classes=span))[0][
                    "gap"
                ]
                for index, is_pool in curves
                for span in (spans[:1] if is_pool else spans)
            ),
            default=0,
        )
    is_same = gap <= SUMMING_TOLERANCE
    return _check("AP by definition", is_same, "agrees on every curve" if is_same else f"differs by up to {gap:.3g}")


def _recompute(folder: Folder, resources: Resources) -> list[dict[str, Any]]:
    stored, checks = folder.manifest, []
    with evaluate_quietly(folder.path, stored["protocol"], None, resources) as again:
        for name in dict.fromkeys([*again.summary, *stored["summary"]]):
            old, new = stored["summary"].get(name), again.summary.get(name)
            is_same = abs(old - new) <= TOLERANCE if isinstance(old, int | float) and new is not None else old is new
            checks.append(_check(name, is_same, f"stored {old}, recomputed {new}"))
        checks.append(
            _check(
                "counts",
                stored["counts"] == again.counts,
                "as recomputed" if stored["counts"] == again.counts else "differ",
            )
        )
        session = again.session
        for table in ("detections", *RESULT_TABLES):
            # By rows, not bytes: another version of pyarrow encodes the same rows differently.
            hashes = [
                session.db.execute(f"select count(*), sum(hash(given)) from {source.scan(table)} as given")
                for source in (folder, session.folder)
            ]
            checks.append(
                _check(
                    f"{table} rows",
                    hashes[0] == hashes[1],
                    "as recomputed" if hashes[0] == hashes[1] else "differ from those recomputed",
                )
            )
    return checks
