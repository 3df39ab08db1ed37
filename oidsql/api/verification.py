"""Checks a folder against its manifest, and a run's results against its stored inputs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from oidsql.api.keywords import takes
from oidsql.api.working import evaluate_again, write_privately
from oidsql.engine.partitions import Share, shares
from oidsql.engine.step import Step
from oidsql.engine.system import system_errors
from oidsql.model.dataset import PackedKey
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Resources
from oidsql.model.protocol import Judging, Matching, Scoring
from oidsql.questions.runs.passes import BYTES_PER_DETECTION
from oidsql.questions.runs.session import Session
from oidsql.store.folder import RESULT_TABLES, Folder
from oidsql.store.write import sha256

TOLERANCE, SUMMING_TOLERANCE = 1e-12, 1e-9


class PlainAp(Step, frozen=True):
    template = "check/plain_ap"
    range_index: int
    is_pool: bool
    # The first and last class_key.
    classes: tuple[int, int]
    ties: PackedKey
    judging: Judging
    matching: Matching
    scoring: Scoring


def _check(name: str, is_ok: bool, detail: str, otherwise: str = "") -> dict[str, Any]:
    return {"check": name, "ok": is_ok, "detail": detail if is_ok else otherwise or detail}


@takes(Resources)
def verify(path: str | Path, **resources: Any) -> list[dict[str, Any]]:
    """One row for each check: `check`, `ok` and `detail`."""
    with system_errors():
        folder, limits, checks = Folder(path), Resources(**resources), []
        for table in folder.tables:
            name = f"{table}.parquet"
            is_same = (
                name not in folder.wrong_files and sha256(folder.file(table)) == folder.manifest.files[name].sha256
            )
            checks.append(_check(name, is_same, "matches the manifest", "is missing, or differs from the manifest"))
        if not folder.is_run or not all(check["ok"] for check in checks):
            return checks
        with closing(Session(folder, limits)) as session:
            try:
                checks.append(_by_definition(session))
                checks += _recomputed(session, limits)
            except OidsqlError as error:
                checks.append(_check("recomputation", False, str(error)))
        return checks


def _by_definition(session: Session) -> dict[str, Any]:
    """Evaluating again would repeat a fault of the ranking, so the headline's curves are also found another way."""
    protocol, scoring, gap = session.protocol, session.protocol.scoring, 0.0
    for index, is_pool in {(part.range, part.pooled) for part in scoring.headline.plain if part.measure == "ap"}:
        ties = session.data.packed(scoring.pool_ties if is_pool else scoring.rank_ties)
        for share in (
            [Share()] if is_pool else shares(session.data.detections.rows, BYTES_PER_DETECTION, session.db.memory)
        ):
            classes = share.span(0, session.data.classes.rows)
            step = PlainAp(index, is_pool, classes, ties, protocol.judging, protocol.matching, scoring)
            gap = max(gap, session.rows(step)[0]["gap"])
    return _check("AP by definition", gap <= SUMMING_TOLERANCE, "agrees on every curve", f"differs by up to {gap:.3g}")


def _recomputed(session: Session, resources: Resources) -> Iterator[dict[str, Any]]:
    stored, evaluation = session.results, evaluate_again(session.folder, None, resources)
    with evaluation.workspace:
        again = evaluation.results
        for name in dict.fromkeys([*again.summary, *stored.summary]):
            old, new = stored.summary.get(name), again.summary.get(name)
            is_same = old is new if old is None or new is None else abs(old - new) <= TOLERANCE
            yield _check(name, is_same, f"stored {old}, recomputed {new}")
        yield _check("counts", stored.counts == again.counts, "as recomputed", "differ")
        folder = write_privately(evaluation)
        evaluation.workspace.db.close()
        for table in ("detections", *RESULT_TABLES):
            # By rows, not bytes: another version of pyarrow encodes the same rows differently.
            is_same = session.db.digest(session.folder.scan(table)) == session.db.digest(folder.scan(table))
            yield _check(f"{table} rows", is_same, "as recomputed", "differ from those recomputed")
