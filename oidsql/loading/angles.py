"""Whether the angles of oriented boxes were read as their writer meant them."""

from __future__ import annotations

import math

from oidsql.engine.database import Database
from oidsql.engine.relations import constant_rows
from oidsql.engine.step import Step
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError, count
from oidsql.model.geometry import Geometry
from oidsql.model.options import flag
from oidsql.model.schema import ANGLES

_OPTIONS = {"objects": "truth_angles", "detections": "angles"}
_SIDES = {"objects": "ground truth", "detections": "predictions"}
_TOOLS = "Detectron2 writes degrees-ccw; MMRotate, hotcoco and Ultralytics write radians-cw."
# So many turned boxes, none by more than 3.15 degrees, are no chance.
ENOUGH_TURNED = 20


class WrittenAngles(Step, frozen=True):
    template = "check/written_angles"
    kind: str


class Trials(Step, frozen=True):
    template = "check/angles"
    trials: Step
    # The tables whose fractions are multiplied by the image sizes.
    scaled: list[str]


def _flags(trial: dict[str, str]) -> str:
    return " ".join(f"{flag(_OPTIONS[kind])} {name}" for kind, name in trial.items())


def _check_fit(db: Database, data: Dataset, geometry: Geometry, largest: dict[str, float]) -> None:
    """Small numbers are not tried as degrees, by which any two boxes would point the same way."""
    possible = {
        kind: [name for name in ANGLES if name.startswith("radians") or most > 2 * math.pi]
        for kind, most in largest.items()
    }
    trials = [{}, *({kind: name} for kind in reversed(possible) for name in possible[kind])]
    trials += [dict.fromkeys(_OPTIONS, name) for name in ANGLES if all(name in possible.get(k, ()) for k in _OPTIONS)]
    factors = [(place, *(ANGLES.get(trial.get(kind, "")) for kind in _OPTIONS)) for place, trial in enumerate(trials)]
    table = constant_rows({"trial": "integer", **dict.fromkeys(_OPTIONS, "double")}, factors)
    as_read, *rows = db.rows(Trials(table, [kind for kind in _OPTIONS if data.placing(kind, geometry).is_scaled]))
    fewest = min(row["crossing"] for row in rows)
    if as_read["crossing"] >= 3 * fewest + 5:
        best = [_flags(trials[row["trial"]]) for row in rows if row["crossing"] == fewest]
        raise OidsqlError(
            f"Of {count(as_read['pairs'], 'long object')} with a detection of their size and place, "
            f"{as_read['crossing']:,} have one that points another way. With other angles, {fewest:,} do.\n"
            f"Pass {', or '.join(best[:2])}. {_TOOLS}"
        )


def check_angles(db: Database, data: Dataset, geometry: Geometry) -> list[str]:
    """What an option states is not doubted."""
    every = {kind: db.row(WrittenAngles(kind)) for kind in _OPTIONS if "written_angle" in data.table(kind).columns}
    for kind, found in every.items():
        if _OPTIONS[kind] in data.fixes and data.table(kind).rows and not found["written"]:
            raise OidsqlError(
                f"{flag(_OPTIONS[kind])} applies to boxes of five numbers, and no box of the {_SIDES[kind]} is one.\n"
                "Write the angle as the fifth number, or leave the option out."
            )
    seen = {kind: found for kind, found in every.items() if _OPTIONS[kind] not in data.fixes and found["turned"]}
    warnings = []
    if small := [kind for kind in seen if seen[kind]["has_small_degrees"] and seen[kind]["largest"] <= 3.15]:
        sides = " or the ".join(_SIDES[kind] for kind in small)
        message = (
            f"A bbox of five numbers has degrees, but no angle of the {sides} "
            f"is beyond 3.15, as if they were radians. {_TOOLS}\nPass {_flags(dict.fromkeys(small, 'radians-cw'))}, or "
            f"confirm {_flags(dict.fromkeys(small, 'degrees-ccw'))}."
        )
        if sum(seen[kind]["turned"] for kind in small) >= ENOUGH_TURNED:
            raise OidsqlError(message)
        warnings.append(message.replace("\n", " "))
    if seen and all("quadrilateral" in data.table(kind).columns for kind in _OPTIONS):
        _check_fit(db, data, geometry, {kind: found["largest"] for kind, found in seen.items()})
    return warnings
