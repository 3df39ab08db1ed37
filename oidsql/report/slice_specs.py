"""Which slices a report shows, beside those that its config names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from oidsql.engine.step import Chosen, Step
from oidsql.engine.templates import identifier, literal
from oidsql.model.errors import count
from oidsql.model.value import Value
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection
from oidsql.questions.search.axes import BOOKKEEPING
from oidsql.report.config import Config, SliceSpec

MOST_ATTRIBUTES, MOST_VALUES, COLUMNS_AT_ONCE, MOST_NAMED = 10, 12, 8, 8
# The bands' names sort as the bands do.
_SIZES: dict[str, tuple[str, dict[str, float], str]] = {
    "relative_area": (
        "Size (share of the image)",
        {"0% to 0.1%": 0.001, "0.1% to 1%": 0.01, "1% to 10%": 0.1},
        "10% or more",
    ),
    "pixel_area": ("Size (pixels)", {"0 to 32 x 32": 1024, "32 x 32 to 96 x 96": 9216}, "96 x 96 or more"),
}


class AttributeValues(Step, frozen=True):
    template = "report/attribute_values"
    scope: str
    names: list[str]


class Slices(Value, frozen=True):
    specs: list[SliceSpec]
    # Which columns have no table, and why.
    note: str = ""


def _value_counts(session: Session, skipped: set[str]) -> Iterator[tuple[str, str, int]]:
    data, joined = session.data, [name for names in session.joins.values() for name in names]
    scopes: dict[str, Iterable[str]] = {
        "boxes": data.objects.attributes,
        "images": dict.fromkeys([*data.images.attributes, *joined]),
        "classes": ["frequency", *data.classes.attributes, *["description_type"] * data.has_descriptions],
    }
    for scope, every in scopes.items():
        columns = [name for name in every if name.lower() not in skipped]
        for start in range(0, len(columns), COLUMNS_AT_ONCE):
            some = columns[start : start + COLUMNS_AT_ONCE]
            counts = session.rows(AttributeValues(scope, some))[0].values()
            yield from ((scope, name, values) for name, values in zip(some, counts, strict=True))


def _by_size(session: Session) -> list[SliceSpec]:
    if not (size := session.rows(Chosen("report/size_measure"))[0]["size"]):
        return []
    title, bands, last = _SIZES[size]
    cases = " ".join(f"when {size} < {top} then {literal(name)}" for name, top in bands.items())
    return [
        SliceSpec(title, Selection(by=(f"case {cases} when {size} is not null then {literal(last)} end as value",)))
    ]


def slice_specs(session: Session, config: Config) -> Slices:
    """The user's slices, then one for each of the first attributes with a few values, then size."""
    if not config.attribute_slices:
        return Slices(config.slice_specs)
    written = {
        text.strip('"').lower() for spec in config.slice_specs if not spec.selection.where for text in spec.selection.by
    }
    specs, left_out = list[SliceSpec](), []
    for scope, name, values in _value_counts(session, written):
        if 2 <= values <= MOST_VALUES and len(specs) < MOST_ATTRIBUTES and not BOOKKEEPING.fullmatch(name):
            specs.append(SliceSpec(name, Selection(by=(f"{scope}.{identifier(name)} as value",))))
        elif values >= 2:
            left_out.append(name)
    names = ", ".join(left_out[:MOST_NAMED]) + ", ..." * (len(left_out) > MOST_NAMED)
    note = (
        f"The first {MOST_ATTRIBUTES} columns with 2 to {MOST_VALUES} values get a table, unless they are bookkeeping. "
        f"That leaves out {count(len(left_out), 'column')}: {names}."
    )
    return Slices([*config.slice_specs, *specs, *_by_size(session)], note * bool(left_out))
