"""A database with its private folder."""

from typing import Self

from oidsql.engine.database import Database, Trace
from oidsql.engine.scratch import Scratch
from oidsql.engine.tiny import TinyDatabase
from oidsql.model.options import Resources


class Workspace:
    """A script that is traced names working files, so those are kept."""

    def __init__(
        self,
        resources: Resources | None = None,
        *,
        trace: Trace | None = None,
        input_bytes: float | None = None,
        is_tiny: bool = False,
    ) -> None:
        self.resources = resources or Resources()
        self.scratch = Scratch(self.resources.temp_dir, keep=trace is not None)
        self.db = (TinyDatabase if is_tiny else Database)(
            self.scratch.path, self.resources, trace=trace, input_bytes=input_bytes
        )

    def close(self) -> None:
        self.db.close()
        self.scratch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
