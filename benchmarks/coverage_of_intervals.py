"""How often the 95% intervals hold the true value, in a seeded simulation.

    python benchmarks/coverage_of_intervals.py

Many small synthetic datasets are drawn from one population and evaluated as slices of one run. The true value of a
figure is its value on all of them together.
"""

import numpy as np
import pyarrow as pa

import oidsql

# Each class's mean number of boxes in an image.
RATES = {"common": 1.2, "usual": 0.5, "uncommon": 0.2, "rare": 0.04}


def _population(images: int, seed: int) -> tuple[pa.Table, list[pa.Table]]:
    """Some images are harder than others, for both detectors and for all their objects at once."""
    random = np.random.default_rng(seed)
    counts = random.poisson(list(RATES.values()), (images, len(RATES)))
    image, label = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(RATES))
    place = np.arange(len(image)) - np.searchsorted(image, image)
    ease = random.normal(0, 0.8, images)[image] + random.normal(0, 0.8, len(image))

    def table(image: np.ndarray, label: np.ndarray, place: np.ndarray, **more: np.ndarray) -> pa.Table:
        corners = {"XMin": place / 50, "XMax": (place + 1) / 50, "YMin": place * 0.0, "YMax": place * 0.0 + 1}
        return pa.table({"ImageID": image, "LabelName": np.array(list(RATES))[label], **corners, **more})

    detectors = []
    for skill in (1.0, 1.3):
        score = ease + skill + random.normal(0, 0.5, len(image))
        kept, strays = score > -0.3, images * 2
        found = table(image[kept], label[kept], place[kept], Score=score[kept])
        stray_labels = random.choice(len(RATES), strays, p=np.array(list(RATES.values())) / sum(RATES.values()))
        stray = table(
            random.integers(0, images, strays), stray_labels, np.full(strays, 49), Score=random.normal(0, 1, strays)
        )
        detectors.append(pa.concat_tables([found, stray]))
    return table(image, label, place), detectors


def _share(rows: list[dict], low: str, high: str, truth: float) -> float:
    return sum(row[low] is not None and row[low] <= truth <= row[high] for row in rows) / len(rows)


def simulate(datasets: int, images: int, seed: int, *, in_full: bool = False) -> dict[str, float]:
    truth, detectors = _population(datasets * images, seed)
    a, b = (oidsql.evaluate(truth, found, protocol="oid-v2") for found in detectors)
    by, comparison = f"image_id::integer // {images} as dataset", oidsql.compare(a, b)
    shares = {"difference of mAP": _share(comparison.slice(by=by).to_pylist(), "low", "high", comparison.difference)}
    if in_full:
        shares["mAP"] = _share(a.slice(by=by, intervals=True).to_pylist(), "ap_low", "ap_high", a.headline)
        alone, paired = a.slice(by=by, per_class=True, intervals=True), comparison.slice(by=by, per_class=True)
        for label, rate in RATES.items():
            ap_a, ap_b = (run.to_dict()["per_class"][label] for run in (a, b))
            rows = [[row for row in table.to_pylist() if row["label"] == label] for table in (alone, paired)]
            shares[f"AP with {rate * images:.0f} boxes"] = _share(rows[0], "ap_low", "ap_high", ap_a)
            shares[f"difference with {rate * images:.0f} boxes"] = _share(rows[1], "low", "high", ap_b - ap_a)
    return shares


if __name__ == "__main__":
    for name, share in simulate(datasets=1000, images=150, seed=1, in_full=True).items():
        print(f"{name}: {share:.1%}")
