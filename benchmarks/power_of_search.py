"""How often `oidsql find` reports a random attribute, and how often it finds a planted weakness. Seeded.

    python benchmarks/power_of_search.py VOC2007_DIR

The search goes over every column, so a planted weakness competes with the detector's own, such as small objects.
"""

import logging
import re
import sys
from pathlib import Path
from statistics import fmean

from draws import Population

ATTRIBUTES = """,
    floor($1 * 50)::integer as camera, round($2 * 120, 1) as speed,
    ['sun', 'rain', 'fog', 'snow'][1 + floor($3 * 4)::integer] as weather,
    $4 < 0.3 as night, 'site ' || floor($5 * 8)::integer as site
"""
NAMES = {"camera", "speed", "weather", "night", "site", "parked"}
# Where detections are dropped, and the columns that the finding must name.
PLANTED = {
    "one camera of 50": ("camera = 7", {"camera"}),
    "a numeric band": ("speed between 40 and 52", {"speed"}),
    "a pair of columns": ("weather = 'fog' and night", {"weather", "night"}),
    "a box attribute": ("parked", {"parked"}),
    "one class at night": ("label = 'dog' and night", {"name", "night"}),
}


def named(row: dict) -> set[str]:
    return set(re.findall(r"([a-z_]+) (?:=|<|>=|is)", row["where"]))


def trials(population: Population, count: int, fades_if: str, images: int | None = None, frames: int = 1):
    """Each trial's findings."""
    for seed in range(count):
        population.draw(1, images, seed, frames)
        with population.evaluate("voc2007", seed=seed, attributes=ATTRIBUTES, fades_if=fades_if) as run:
            yield run.find().to_pylist()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    voc = Population(Path(sys.argv[1]))
    for title, shape in (("4,952 images", (None, 1)), ("200 images of 30 frames", (200, 30))):
        found = [any(named(row) & NAMES for row in rows) for rows in trials(voc, 40, "false", *shape)]
        print(f"A random attribute in {title}: {fmean(found):.0%}", flush=True)
    for title, (condition, columns) in PLANTED.items():
        found = [[named(row) == columns for row in rows] for rows in trials(voc, 10, condition)]
        print(
            f"{title}, of 10: listed {sum(map(any, found))}, first {sum(any(rows[:1]) for rows in found)}", flush=True
        )
