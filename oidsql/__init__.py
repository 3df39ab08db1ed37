"""Object-detection evaluation in SQL: the official numbers, with a queryable reason for every detection."""

import importlib
from typing import TYPE_CHECKING, Any

from oidsql.errors import OidsqlError
from oidsql.version import __version__

if TYPE_CHECKING:
    from oidsql.analysis.comparison import Comparison, compare
    from oidsql.evaluation import evaluate, import_dataset
    from oidsql.exports import expand_file
    from oidsql.folder.verify import verify
    from oidsql.run import Run, open

__all__ = [
    "Comparison",
    "OidsqlError",
    "Run",
    "__version__",
    "compare",
    "evaluate",
    "expand_file",
    "import_dataset",
    "open",
    "verify",
]

# Imported on first use: start-up is a large share of a small command.
_MODULES = {
    "Comparison": "analysis.comparison",
    "compare": "analysis.comparison",
    "evaluate": "evaluation",
    "import_dataset": "evaluation",
    "expand_file": "exports",
    "verify": "folder.verify",
    "Run": "run",
    "open": "run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'oidsql' has no attribute {name!r}")
    return getattr(importlib.import_module(f"oidsql.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
