"""The one rule for printing a value."""

from __future__ import annotations

from decimal import Decimal
from typing import Literal

# A "figure" has three decimals, and a "change" its sign too. A "count" is grouped in thousands, and a "share" is a
# percentage. An "exact" value has every digit. A "plain" one, of unknown meaning, has six, and is never grouped.
Kind = Literal["figure", "change", "count", "share", "exact", "plain"]
NOTHING, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"
# Below this, a figure is only rounding.
_NOISE = 1e-9


def _decimals(value: float, digits: int) -> str:
    """Only 0 is printed as 0."""
    return f"{value:.1g}" if _NOISE < abs(value) < 0.5 * 10**-digits else f"{round(value, digits) + 0:.{digits}f}"


def number(value: object, kind: Kind = "figure") -> str:
    if value is None:
        return NOTHING
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, int | float | Decimal):
        return str(value)
    if isinstance(value, int) and kind != "share":
        text = str(value) if kind in ("plain", "exact") else f"{value:,}"
    elif kind == "exact":
        text = str(value).removesuffix(".0")
    elif kind == "plain":
        text = f"{value:.6g}" if abs(float(value)) < 1e6 else f"{value:.15g}"
    elif kind == "share":
        text = _decimals(float(value) * 100, 1) + "%"
    else:
        text = f"{value:,.1f}" if kind == "count" else _decimals(float(value), 3)
    if text[0] == "-":
        # An exact value is meant to be copied.
        return text if kind == "exact" else MINUS + text[1:]
    return "+" * (kind == "change" and value > _NOISE) + text
