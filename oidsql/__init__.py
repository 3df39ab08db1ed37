"""Object-detection evaluation in SQL: the official numbers, with a queryable reason for every detection."""

from oidsql import api
from oidsql.version import __version__

TYPE_CHECKING = False  # Importing `typing` would delay the command's handling of Ctrl-C.
if TYPE_CHECKING:
    from oidsql.api import (
        PROTOCOLS,
        Comparison,
        GateFailed,
        Metric,
        OidsqlError,
        Protocol,
        Run,
        Runs,
        Standings,
        compare,
        evaluate,
        expand_file,
        import_dataset,
        open,
        rank,
        verify,
    )

__all__ = [
    "PROTOCOLS",
    "Comparison",
    "GateFailed",
    "Metric",
    "OidsqlError",
    "Protocol",
    "Run",
    "Runs",
    "Standings",
    "__version__",
    "compare",
    "evaluate",
    "expand_file",
    "import_dataset",
    "open",
    "rank",
    "verify",
]


def __getattr__(name: str) -> object:
    if name == "coco":
        return __import__("oidsql.coco", fromlist=["COCOeval"])
    if name not in __all__:
        raise AttributeError(f"module 'oidsql' has no attribute {name!r}")
    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
