"""The options that change a result, checked and applied to a protocol."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from oidsql import protocols
from oidsql.errors import OidsqlError
from oidsql.rules import MOST_LANES, MOST_THRESHOLDS, Cap, Figure, Rules

Numbers = float | str | Iterable[float]


def numbers(flag: str, given: Numbers) -> tuple[float, ...]:
    """One number, several, or text with commas between them."""
    items: Iterable[Any] = (
        given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    )
    try:
        values = tuple(float(item) for item in items)
    except (TypeError, ValueError):
        values = ()
    if not values or not all(map(math.isfinite, values)):
        raise OidsqlError(f"{flag} is {given!r}. Give a number, or several with commas between them.")
    return values


def _counts(flag: str, given: Numbers) -> tuple[int, ...]:
    values = numbers(flag, given)
    if any(not 1 <= value < 2**31 or value % 1 for value in values):
        raise OidsqlError(f"{flag} is {given!r}, but takes whole numbers from 1 up.")
    return tuple(sorted({int(value) for value in values}))


@dataclass(frozen=True)
class Options:
    iou: Numbers | None = None
    group_weight: float | None = None
    corloc: bool | None = None
    max_dets: Numbers | None = None
    class_agnostic: bool | None = None
    dets_per_class: int | None = None
    sigmas: Numbers | None = None
    sample: float | str | None = None

    def given(self) -> dict[str, Any]:
        """The options that are set, each in one spelling, as a manifest stores them."""
        values = {option.name: getattr(self, option.name) for option in fields(self)}
        values = {name: value for name, value in values.items() if value is not None and value is not False}
        for name in values.keys() & {"iou", "sigmas"}:
            values[name] = list(numbers(f"--{name}", values[name]))
        if "max_dets" in values:
            values["max_dets"] = list(_counts("--max-dets", values["max_dets"]))
        if "dets_per_class" in values:
            values["dets_per_class"] = _counts("--dets-per-class", values["dets_per_class"])[0]
        if "group_weight" in values:
            values["group_weight"] = numbers("--group-weight", values["group_weight"])[0]
        if "sample" in values:
            values["sample"] = _share(values["sample"])
        return values


def _share(sample: float | str) -> float:
    text = str(sample).strip()
    share = numbers("--sample", text.removesuffix("%"))[0] / (100 if text.endswith("%") else 1)
    if not 0 < share <= 1:
        raise OidsqlError(f"--sample is {sample}. Give a share of the images, such as 2% or 0.02.")
    return share


def protocol_named(name: str) -> Rules:
    if name == protocols.TIDE.name:
        return protocols.TIDE
    if name not in protocols.PROTOCOLS:
        raise OidsqlError(f"There is no protocol {name!r}. Choose from: {', '.join(protocols.PROTOCOLS)}.")
    return protocols.PROTOCOLS[name]


def _iou(rules: Rules, given: list[float]) -> Rules | None:
    most = min(MOST_THRESHOLDS, MOST_LANES // len(rules.ranges)) if rules.matching == "greedy" else 1
    if not all(0 < threshold <= 1 for threshold in given):
        raise OidsqlError(f"--iou is {given}, but a threshold must be above 0 and at most 1.")
    if len(set(given)) > most:
        raise OidsqlError(f"--iou has {len(set(given))} thresholds, but {rules.name} takes at most {most}.")
    return None if rules.similarity == "label" else replace(rules, thresholds=tuple(sorted(set(given))))


def _group_weight(rules: Rules, weight: float) -> Rules | None:
    if not 0 <= weight <= 100:
        raise OidsqlError(f"--group-weight is {weight}, but must be from 0 to 100.")
    return replace(rules, group_weight=weight) if "group" in rules.stages else None


def _corloc(rules: Rules, _: bool) -> Rules | None:
    applies = rules.matching == "best_box" and rules.similarity == "box"
    return replace(rules, figures=(*rules.figures, Figure("meanCorLoc", "corloc"))) if applies else None


def _max_dets(rules: Rules, caps: list[int]) -> Rules | None:
    if rules.matching != "greedy" or rules.cap is None or rules.cap.scope == "class":
        return None
    figures = rules.figures
    if rules.recall_caps:
        figures = protocols.coco_figures(tuple(caps))
    elif len(caps) > 1:
        raise OidsqlError(f"--max-dets has {len(caps)} caps, but {rules.name} takes one.")
    elif rules.cap.scope == "image":
        figures = protocols.lvis_figures(f"@{caps[0]}")
    return replace(rules, figures=figures, cap=replace(rules.cap, limit=caps[-1]))


def _class_agnostic(rules: Rules, _: bool) -> Rules | None:
    if not rules.name.startswith("coco"):
        return None
    return replace(
        rules,
        class_agnostic=True,
        has_class_figures=False,
        match_ties=("class_key", "detection_id"),
        figures=tuple(replace(figure, pooled=True) for figure in rules.plain_figures),
    )


def _dets_per_class(rules: Rules, limit: int) -> Rules | None:
    return replace(rules, cap=Cap(limit, "class", first=True)) if rules.cap and rules.cap.scope == "class" else None


def _sigmas(rules: Rules, sigmas: list[float]) -> Rules | None:
    if min(sigmas) <= 0:
        raise OidsqlError("--sigmas must all be above 0.")
    return replace(rules, sigmas=tuple(sigmas)) if rules.similarity == "keypoints" else None


# Each gives the changed rules, or None where the protocol has no such choice.
_APPLY: dict[str, Any] = {
    "iou": _iou,
    "group_weight": _group_weight,
    "corloc": _corloc,
    "max_dets": _max_dets,
    "class_agnostic": _class_agnostic,
    "dets_per_class": _dets_per_class,
    "sigmas": _sigmas,
}


def rules_for(protocol: str, options: dict[str, Any]) -> Rules:
    """The protocol's rules under the options that `Options.given` lists."""
    rules = protocol_named(protocol)
    for name, apply in _APPLY.items():
        if name not in options:
            continue
        flag, value = "--" + name.replace("_", "-"), options[name]
        changed = apply(rules, value)
        if changed is None:
            raise OidsqlError(f"{flag} does not apply to {protocol}. Leave it out, or choose another --protocol.")
        if changed != rules and name != "corloc":
            shown = (
                "" if value is True else " " + (",".join(map(str, value)) if isinstance(value, list) else str(value))
            )
            changed = replace(changed, departures=(*rules.departures, f"{flag}{shown} is not the protocol's default"))
        rules = changed
    return rules
