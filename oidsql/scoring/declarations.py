"""Finds a protocol by its name or in a folder, and checks one that a user declared."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import msgspec

from oidsql.geometry import GEOMETRIES
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Choices
from oidsql.model.protocol import Protocol
from oidsql.model.results import Results
from oidsql.scoring.choices import applied, as_stored
from oidsql.scoring.protocols import PROTOCOLS, TIDE
from oidsql.store.folder import Folder

_KNOWN = {**PROTOCOLS, TIDE.name: TIDE}
_GEOMETRIES = {kind().name: kind for kind in GEOMETRIES}
_OWN = "it follows a protocol of your own"


def protocol_of(given: str | Protocol) -> Protocol:
    if isinstance(given, Protocol):
        return given if declaration_of(given) is None else _checked(given)
    if given not in _KNOWN:
        raise OidsqlError(f"There is no protocol {given!r}. Choose from: {', '.join(PROTOCOLS)}.")
    return _KNOWN[given]


def declaration_of(protocol: Protocol) -> dict[str, Any] | None:
    """What a folder must store beside the name: nothing for one of ours."""
    return None if protocol == _KNOWN.get(protocol.name) else dict(msgspec.to_builtins(protocol))


def _from_declaration(declared: Mapping[str, Any]) -> Protocol:
    """Its words go into SQL, so each is checked against what its field allows."""
    geometry = msgspec.convert(declared["geometry"], _GEOMETRIES[declared["geometry"]["name"]])
    return msgspec.convert({**declared, "geometry": {}}, Protocol).replace(geometry=geometry)


def _checked(given: Protocol) -> Protocol:
    if given.name in _KNOWN:
        raise OidsqlError(f"This protocol differs from {given.name}, so it needs a name of its own: replace(name=...).")
    try:
        protocol = _from_declaration(msgspec.to_builtins(given))
    except (ValueError, TypeError, KeyError) as error:
        raise OidsqlError(f"The protocol {given.name!r} cannot be used: {error}") from None
    matching, scoring = protocol.matching, protocol.scoring
    thresholds, points = list(matching.thresholds), scoring.recall_points
    for is_sound, rule in (
        (
            thresholds == sorted(set(thresholds)) and all(0 < value <= 1 for value in thresholds),
            "thresholds must rise, within 0 to 1",
        ),
        (1 <= len(thresholds) <= matching.most_thresholds, f"it takes 1 to {matching.most_thresholds} thresholds"),
        (
            scoring.figures
            and all(part.range < len(matching.ranges) for figure in scoring.figures for part in figure.plain),
            "each figure needs one of its ranges",
        ),
        (
            len(matching.ranges) <= matching.most_ranges,
            "best-box matching takes one range",
        ),
        (not protocol.judging.group_weight or matching.has_groups, "a group weight needs the stage 'group'"),
        (
            scoring.interpolation != "sampled"
            or (
                len(points) > 1
                and all(abs(point - place / (len(points) - 1)) < 1e-9 for place, point in enumerate(points))
            ),
            "recall_points must go from 0 to 1 in equal steps",
        ),
    ):
        if not is_sound:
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


def stored_results(folder: Folder) -> Results:
    manifest = folder.manifest
    try:
        options = as_stored(Choices(**manifest.options))
    except TypeError as error:
        raise folder.damaged(f"its options are impossible ({error})") from None
    return Results(
        applied(stored_protocol(folder), options), options, manifest.summary, manifest.counts, manifest.warnings
    )
