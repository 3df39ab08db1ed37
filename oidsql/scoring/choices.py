"""Checks the options that change a result, and applies them to a protocol."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from oidsql.model.errors import OidsqlError
from oidsql.model.options import Choices, Numbers, flag
from oidsql.model.protocol import Cap, Figure, Protocol
from oidsql.scoring import protocols


def numbers(option: str, given: Numbers) -> tuple[float, ...]:
    """One number, several, or text with commas between them."""
    items: Iterable[Any] = (
        given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    )
    try:
        values = tuple(float(item) for item in items)
    except (TypeError, ValueError):
        values = ()
    if not values or not all(map(math.isfinite, values)):
        raise OidsqlError(f"{option} is {given!r}. Give a number, or several with commas between them.")
    return values


def _counts(option: str, given: Numbers) -> tuple[int, ...]:
    values = numbers(option, given)
    if any(not 1 <= value < 2**31 or value % 1 for value in values):
        raise OidsqlError(f"{option} is {given!r}, but takes whole numbers from 1 up.")
    return tuple(sorted({int(value) for value in values}))


def as_stored(choices: Choices) -> dict[str, Any]:
    """The options that are set, each in one spelling, as a manifest stores them."""
    values = {name: value for name, value in choices.fields().items() if value is not None and value is not False}
    for name in values.keys() & {"iou", "sigmas"}:
        values[name] = list(numbers(flag(name), values[name]))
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


def _iou(protocol: Protocol, given: list[float]) -> Protocol:
    most = protocol.matching.most_thresholds
    if not all(0 < threshold <= 1 for threshold in given):
        raise OidsqlError(f"--iou is {given}, but a threshold must be above 0 and at most 1.")
    if len(set(given)) > most:
        raise OidsqlError(f"--iou has {len(set(given))} thresholds, but {protocol.name} takes at most {most}.")
    return protocol.replace(thresholds=tuple(sorted(set(given))))


def _group_weight(protocol: Protocol, weight: float) -> Protocol:
    if not 0 <= weight <= 100:
        raise OidsqlError(f"--group-weight is {weight}, but must be from 0 to 100.")
    return protocol.replace(group_weight=weight)


def _corloc(protocol: Protocol, _: bool) -> Protocol:
    return protocol.replace(figures=(*protocol.scoring.figures, Figure("meanCorLoc", "corloc")))


def _max_dets(protocol: Protocol, caps: list[int]) -> Protocol:
    figures, cap = protocol.scoring.figures, protocol.judging.cap or Cap(1, "image_and_class")
    if protocol.scoring.recall_caps:
        figures = protocols.coco_figures(tuple(caps))
    elif len(caps) > 1:
        raise OidsqlError(f"--max-dets has {len(caps)} caps, but {protocol.name} takes one.")
    elif cap.scope == "image":
        figures = protocols.lvis_figures(f"@{caps[0]}")
    return protocol.replace(figures=figures, cap=cap.replace(limit=caps[-1]))


def _class_agnostic(protocol: Protocol, _: bool) -> Protocol:
    return protocol.replace(
        class_agnostic=True,
        has_class_figures=False,
        match_ties=("class_key", "detection_id"),
        figures=tuple(figure.replace(pooled=True) for figure in protocol.scoring.plain_figures),
    )


def _size_by_masks(protocol: Protocol, _: bool) -> Protocol:
    return protocol.replace(sizes_from_masks=True)


def _dets_per_class(protocol: Protocol, limit: int) -> Protocol:
    return protocol.replace(cap=Cap(limit, "class", first=True))


def _sigmas(protocol: Protocol, sigmas: list[float]) -> Protocol:
    if min(sigmas) <= 0:
        raise OidsqlError("--sigmas must all be above 0.")
    return protocol.replace(sigmas=tuple(sigmas))


_APPLY: dict[str, Callable[[Protocol, Any], Protocol]] = {
    "iou": _iou,
    "group_weight": _group_weight,
    "corloc": _corloc,
    "max_dets": _max_dets,
    "class_agnostic": _class_agnostic,
    "size_by_masks": _size_by_masks,
    "dets_per_class": _dets_per_class,
    "sigmas": _sigmas,
}


def applied(protocol: Protocol, options: Mapping[str, Any]) -> Protocol:
    """The protocol under the options that `as_stored` lists."""
    for name, apply in _APPLY.items():
        if name not in options:
            continue
        if name not in protocol.options:
            raise OidsqlError(
                f"{flag(name)} does not apply to {protocol.name}. Leave it out, or choose another --protocol."
            )
        changed = apply(protocol, value := options[name])
        if changed != protocol and name != "corloc":
            shown = (
                "" if value is True else " " + (",".join(map(str, value)) if isinstance(value, list) else str(value))
            )
            changed = changed.replace(
                departures=(*protocol.departures, f"{flag(name)}{shown} is not the protocol's default")
            )
        protocol = changed
    return protocol
