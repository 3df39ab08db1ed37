"""`open`, for one folder or several."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from oidsql.api.keywords import takes
from oidsql.api.run import Run, as_run
from oidsql.engine.system import system_errors
from oidsql.model.options import Resources

if TYPE_CHECKING:
    from oidsql.api.runs import Runs


@overload
def open(path: str | Path, **resources: Any) -> Run: ...
@overload
def open(path: Iterable[Run | str | Path] | Mapping[str, Run | str | Path], **resources: Any) -> Runs: ...
@takes(Resources)
def open(path: Any, **resources: Any) -> Run | Runs:
    """Open a run folder, a dataset folder for its views and statistics, or a list or dict of runs for SQL over all."""
    if isinstance(path, str | os.PathLike):
        return as_run(path, Resources(**resources))
    from oidsql.api.runs import Runs

    with system_errors():
        return Runs(path, Resources(**resources))
