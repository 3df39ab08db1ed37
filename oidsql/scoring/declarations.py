"""Finds a protocol by its name or in a folder, and checks one that a user declared."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import msgspec

from oidsql.geometry import GEOMETRIES
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Choices
from oidsql.model.protocol import Protocol
from oidsql.model.results import Results
from oidsql.scoring.choices import applied, as_stored
from oidsql.scoring.protocols import KINDS_IN_0_1, PROTOCOLS, TIDE
from oidsql.store.folder import Folder

_KNOWN = {**PROTOCOLS, TIDE.name: TIDE}
_GEOMETRIES = {kind().name: kind for kind in GEOMETRIES}
_OWN = "it follows a protocol of your own"


def protocol_of(given: str | Protocol) -> Protocol:
    if isinstance(given, Protocol):
        return given if given == _KNOWN.get(given.name) else _checked(given)
    if given not in _KNOWN:
        raise OidsqlError(f"There is no protocol {given!r}. Choose from: {', '.join(PROTOCOLS)}.")
    return _KNOWN[given]


def declaration_of(protocol: Protocol) -> dict[str, Any] | None:
    """What a folder must store beside the name: nothing for one of ours."""
    return None if protocol == _KNOWN.get(protocol.name) else _as_builtins(protocol)


def _from_declaration(declared: Mapping[str, Any]) -> Protocol:
    """Its words go into SQL, so each is checked against what its field allows."""
    geometry = msgspec.convert(declared["geometry"], _GEOMETRIES[declared["geometry"]["name"]])
    return msgspec.convert({**declared, "geometry": {}}, Protocol).replace(geometry=geometry)


def _rules(protocol: Protocol) -> dict[str, object]:
    """What the steps take for granted, and whether each holds."""
    judging, matching, scoring = protocol.judging, protocol.matching, protocol.scoring
    thresholds, points, ranges = list(matching.thresholds), scoring.recall_points, range(len(matching.ranges))
    names, parts = [figure.name for figure in scoring.figures], scoring.measured
    most_parts = {"harmonic": (2, 2), "weighted": (1, math.inf)}
    return {
        "thresholds must rise, within 0 to 1": thresholds == sorted(set(thresholds))
        and all(0 < value <= 1 for value in thresholds),
        "tolerance must be from 0 to 0.001": 0 <= matching.tolerance <= 0.001,
        "best-box matching takes one range": 1 <= len(ranges) <= matching.most_ranges,
        f"it takes 1 to {matching.most_thresholds} thresholds": 1 <= len(thresholds) <= matching.most_thresholds,
        "shown_ranges must count some of its ranges": matching.shown_ranges - 1 in ranges,
        "class_agnostic is an option of `evaluate`, not a rule": not matching.class_agnostic,
        "a cap must be at least 1": not judging.cap or judging.cap.limit >= 1,
        "a group weight from 0 to 100 needs the stage 'group'": 0 <= judging.group_weight <= 100 * matching.has_groups,
        "it needs figures, each with its own name": names and len(set(names)) == len(names),
        "headline_name must name a figure": scoring.headline_name in ("", *names),
        "a harmonic figure has two parts, a weighted one some, and any other none": all(
            low <= len(figure.parts) <= high and all(part.measure in ("ap", "recall") for part, _ in figure.parts)
            for figure in scoring.figures
            for low, high in [most_parts.get(figure.measure, (0, 0))]
        ),
        "each figure needs one of its ranges": all(part.range in ranges for part in parts),
        "without class figures, each figure must be pooled": scoring.has_class_figures
        or all(part.pooled for part in parts),
        "only a recall over all thresholds can have a cap, of at least 1": all(
            part.cap is None or (part.cap >= 1 and part.measure == "recall" and part.threshold is None)
            for part in parts
        ),
        "the trapezoid rule needs recall points from just above 0 to just above 1": not scoring.is_trapezoid
        or (scoring.interpolation == "sampled" and len(points) > 1 and points[0] > 0 and points[-1] > 1),
        "the figures at the best F1 need class figures and no groups": not any(part.is_at_best_f1 for part in parts)
        or (scoring.has_class_figures and not judging.group_weight),
        "the headline must be a figure that can be sliced": not names or not scoring.headline.is_at_best_f1,
        "CorLoc goes by upright boxes": not scoring.has_corloc or protocol.geometry.measured_as == "box",
        "a ratio is scored in one lane, by ratios alone, and AP by none": all(
            figure.is_ratio != scoring.ranks for figure in parts
        )
        and (scoring.ranks or (matching.lanes() == 1 and not judging.group_weight and not scoring.is_pooled)),
        "error_weight must be above 0 and at most 1": 0 < scoring.error_weight <= 1,
        "points, and only points, are judged by their answers and matched as paired": len(
            {protocol.geometry.places_misses, judging.judges == "answered", matching.matches == "paired"}
        )
        == 1,
        "only segments can lie on void": judging.judges != "off_void" or "png_id" in protocol.geometry.columns,
        "recall_points must go from 0 to 1 in equal steps": scoring.interpolation != "sampled"
        or (len(points) > 1 and all(abs(at - place / (len(points) - 1)) < 1e-6 for place, at in enumerate(points))),
    }


def _as_builtins(protocol: Protocol) -> dict[str, Any]:
    """NumPy's numbers and arrays become Python's."""
    return dict(msgspec.to_builtins(protocol, enc_hook=lambda value: value.tolist()))


def _checked(given: Protocol) -> Protocol:
    if given.name in _KNOWN:
        raise OidsqlError(f"This protocol differs from {given.name}, so it needs a name of its own: replace(name=...).")
    try:
        protocol = _from_declaration(_as_builtins(given))
    except (AttributeError, ValueError, TypeError, KeyError) as error:
        raise OidsqlError(f"The protocol {given.name!r} cannot be used: {error}") from None
    for rule, holds in _rules(protocol).items():
        if not holds:
            raise OidsqlError(f"The protocol {given.name!r} cannot be used: {rule}.")
    return protocol if _OWN in protocol.departures else protocol.replace(departures=(*protocol.departures, _OWN))


def stored_protocol(folder: Folder) -> Protocol:
    """A run's protocol without its options, or a dataset's default one."""
    manifest = folder.manifest
    try:
        if manifest.declaration:
            return _checked(_from_declaration(manifest.declaration))
        return protocol_of(manifest.protocol or manifest.dataset.default_protocol)
    except (OidsqlError, ValueError, TypeError, KeyError) as error:
        raise folder.damaged(f"its protocol is impossible ({error})") from None


def as_it_was_run(protocol: Protocol, folder: Folder) -> Protocol:
    """For matching a run again. A folder with difficult boxes and no count of them is of release 0.1."""
    objects, released = folder.dataset.objects, KINDS_IN_0_1.get(folder.manifest.protocol or "")
    is_of_release = "difficult_flag" in objects.columns and "difficult" not in objects.findings
    return protocol.replace(kinds=released) if released and is_of_release else protocol


def stored_results(folder: Folder) -> Results:
    manifest = folder.manifest
    try:
        options = as_stored(Choices(**manifest.options))
    except TypeError as error:
        raise folder.damaged(f"its options are impossible ({error})") from None
    protocol = applied(stored_protocol(folder), options)
    if manifest.summary.keys() != {figure.name for figure in protocol.scoring.figures}:
        raise folder.damaged("its figures are not those of its protocol")
    return Results(protocol, options, manifest.summary, manifest.counts, manifest.warnings)
