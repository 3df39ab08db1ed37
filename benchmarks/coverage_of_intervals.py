"""How often the 95% intervals hold the true value, and how often equal detectors are called different. Seeded.

    python benchmarks/coverage_of_intervals.py VOC2007_DIR

A mean's true value is its average over the test sets of one size. A class's is its AP on every image.
"""

import logging
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from draws import Population

import oidsql

SLICES = {
    "runs": None,
    "image slices": "object_count > 1",
    "box slices": "truncated = 0",
    "size slices": "relative_area < 0.3",
}
NOISE = 0.6


def held(rows: list[dict], value: str, low: str, high: str, truths: dict | None = None) -> float | None:
    """The share of the intervals that hold the truth, or None if most rows have none."""
    values = defaultdict(list)
    for row in rows:
        values[row.get("label")] += [row[value]] * (row[value] is not None)
    truths = truths or {label: fmean(found) for label, found in values.items() if found}
    given = [row for row in rows if row[low] is not None]
    return (
        fmean(row[low] <= truths[row.get("label")] <= row[high] for row in given)
        if len(given) > len(rows) / 10
        else None
    )


def coverage(population: Population, protocol: str, sets: int, images: int, frames: int = 1) -> dict[str, float | None]:
    population.draw(1, None, 0)
    classes = population.evaluate(protocol).to_dict()["per_class"]
    population.draw(sets, images, seed=images, frames=frames)
    a, b = population.evaluate(protocol), population.evaluate(protocol, noise=NOISE)
    options = {"by": "test_set", "cluster_by": "clip" if frames > 1 else None}
    shares = {}
    for name, where in SLICES.items():
        rows = a.slice(where, intervals=True, **options).to_pylist()
        shares[name] = held(rows, "ap", "ap_low", "ap_high")
        if name == "box slices":
            shares["normalized"] = held(rows, "normalized_ap", "normalized_ap_low", "normalized_ap_high")
    shares["classes"] = held(
        a.slice(per_class=True, intervals=True, **options).to_pylist(), "ap", "ap_low", "ap_high", classes
    )
    comparison = oidsql.compare(a, b, cluster_by=options["cluster_by"])
    for name, per_class in (("differences", False), ("class differences", True)):
        shares[name] = held(
            comparison.slice(by="test_set", per_class=per_class).to_pylist(), "difference", "low", "high"
        )
    return shares


def unnamed_clips(population: Population, protocol: str, trials: int, images: int) -> dict[str, float | None]:
    """Each image 30 times in a row, in runs that are not told so."""
    alone, paired = [], []
    for seed in range(trials):
        population.draw(1, images, seed, frames=30)
        with population.evaluate(protocol) as a, population.evaluate(protocol, noise=NOISE, seed=seed) as b:
            alone += a.slice(intervals=True).to_pylist()
            paired += oidsql.compare(a, b).slice().to_pylist()
    return {
        "runs": held(alone, "ap", "ap_low", "ap_high"),
        "differences": held(paired, "difference", "low", "high"),
        "with an interval": fmean(row["ap_low"] is not None for row in alone),
    }


def false_alarms(population: Population, protocol: str, trials: int, images: int) -> dict[str, float | None]:
    """The share of comparisons of two equally good detectors that flag some class, or one of 20 cameras."""
    flagged = defaultdict(list)
    for seed in range(trials):
        population.draw(1, images, seed)
        a, b = (population.evaluate(protocol, noise=NOISE, seed=2 * seed + side) for side in (0, 1))
        with a, b:
            comparison = oidsql.compare(a, b)
            for name, rows in (("some class", comparison.per_class), ("some camera", comparison.slice(by="clip % 20"))):
                flagged[name].append(any(rows["is_significant"].to_pylist()))
    return {name: fmean(found) for name, found in flagged.items()}


def show(title: str, shares: dict[str, float | None]) -> None:
    print(
        f"{title}: "
        + ", ".join(f"{name} {'none' if share is None else f'{share:.1%}'}" for name, share in shares.items()),
        flush=True,
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    voc = Population(Path(sys.argv[1]))
    for rules in ("voc2007", "coco-bbox"):
        for size, number in ((25, 800), (50, 400), (200, 200)):
            show(f"{rules}, {size} images", coverage(voc, rules, number, size))
        show(f"{rules}, 40 images of 30 frames, with --cluster-by", coverage(voc, rules, 150, 40, frames=30))
        show(f"{rules}, 40 images of 30 frames", unnamed_clips(voc, rules, 50, 40))
        show(f"{rules}, equal detectors on 200 images", false_alarms(voc, rules, 60, 200))
