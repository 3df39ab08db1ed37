"""Times each protocol, format and command, through the command line and from Python, at three sizes.

    python benchmarks/matrix.py DIR [--only TEXT] [--scales 0.1,1,10]

Each cell is one whole process. The last column is the growth from the second-largest size to the largest.
"""

import argparse
import shutil
import sys
from pathlib import Path

from timing import OIDSQL, prepared, run_once
from tool_formats import LAYOUTS

# Each row's workload, the share of that workload that is its usual size, and its further arguments.
PROTOCOLS = {
    "oid-challenge": ("oid", 0.25, []),
    "oid-v2": ("oid", 0.25, ["--protocol", "oid-v2"]),
    "oid-labels": ("oid", 0.25, ["--protocol", "oid-labels"]),
    "voc": ("oid", 0.25, ["--protocol", "voc", "--corloc"]),
    "voc-weighted": ("oid", 0.25, ["--protocol", "voc-weighted"]),
    "oid-seg": ("oid-masks", 0.2, []),
    "vrd": ("relationships", 0.1, []),
    "oid-v2, TFRecord": ("tfrecord", 0.1, []),
    "voc2007, XML": ("voc", 1, ["--protocol", "voc2007"]),
    "voc2012, XML": ("voc", 1, []),
    "coco-bbox": ("coco", 1, []),
    "coco-bbox, YOLO": ("yolo", 1, []),
    "coco-segm": ("masks", 0.1, []),
    "coco-keypoints": ("keypoints", 1, []),
    "coco-obb": ("oriented", 1, []),
    "dota": ("dota", 1, []),
    "ultralytics": ("coco", 1, ["--protocol", "ultralytics"]),
    "oid-points": ("points", 1, []),
    "oid-points, masks": ("point-masks", 0.2, []),
    "coco-panoptic": ("panoptic", 1, []),
    "lvis-bbox": ("lvis", 0.1, []),
    "lvis-fixed-bbox": ("lvis", 0.1, ["--protocol", "lvis-fixed-bbox"]),
    "omnilabel": ("omnilabel", 0.1, []),
    "147 objects an image": ("dense", 0.3, []),
    "1,000 detections an image": ("crowded-detections", 1, []),
    "one class": ("one-class", 1, []),
    "20,000 classes": ("many-classes", 1, []),
    "dota-all-points": ("dota", 1, ["--protocol", "dota-all-points"]),
    **{f"format {layout}": (layout, 1, []) for layout in LAYOUTS},
}
WORST = "from detections where verdict = 'fp' order by score desc limit 20"
# Each question as a command and as a method of `run`, asked of a stored run of each of these rows.
ASKED = ("oid-challenge", "coco-bbox")
QUESTIONS = {
    "sql": (
        ["sql", "run", "select reason, count(*) from detections group by 1"],
        "sql('select reason, count(*) from detections group by 1')",
    ),
    "explain": (["explain", "run", "{image}"], "explain('{image}')"),
    "slice": (["slice", "run", "--by", "camera % 2"], "slice(by='camera % 2')"),
    "slice, 50 groups": (["slice", "run", "--by", "camera"], "slice(by='camera')"),
    "errors": (["errors", "run"], "errors()"),
    "errors --confusions": (["errors", "run", "--confusions"], "confusions()"),
    "errors --matrix": (["errors", "run", "--matrix"], "confusion_matrix()"),
    "errors --labels": (["errors", "run", "--labels"], "label_errors()"),
    "intervals": (["slice", "run", "--intervals"], "slice(intervals=True)"),
    "losses": (["losses", "run", "--by", "reason"], "losses(by='reason')"),
    "find": (["find", "run"], "find()"),
    "thresholds": (["thresholds", "run"], "thresholds()"),
    "calibration": (["calibration", "run"], "calibration()"),
    "stats": (["stats", "run"], "statistics()"),
    "show": (["show", "run", WORST, "--out", "show.html"], f"show({WORST!r}).save('show.html')"),
    "plot": (["plot", "run", "curves", "--out", "plot.svg"], "plot('curves').save('plot.svg')"),
    "compare": (["compare", "run", "other"], "path and oidsql.compare('run', 'other').summary"),
    "compare --report": (
        ["compare", "run", "other", "--report", "both.html"],
        "path and oidsql.compare('run', 'other').report('both.html')",
    ),
    "find, two runs": (["find", "run", "other"], "find('other')"),
    "rank": (["rank", "run", "other"], "path and oidsql.rank(['run', 'other']).table"),
    "export": (["export", "run", "--out", "run.duckdb"], "export('run.duckdb')"),
    "report": (["report", "run", "--out", "report.html"], "report('report.html')"),
    "verify": (["verify", "run"], "path and oidsql.verify('run')"),
}
FIRST_IMAGE = {"oid-challenge": "cfcd208495d565ef", "coco-bbox": "1"}


def _python(code: str) -> list[str]:
    return [sys.executable, "-c", f"import oidsql; {code}"]


def _keywords(arguments: list[str]) -> str:
    """`evaluate`'s arguments in Python."""
    words, given = [*arguments, "--"], []
    for before, word, after in zip(["", *words], words, words[1:], strict=False):
        if word.startswith("--"):
            given.append(f"{word[2:].replace('-', '_')}={after.startswith('--') or after!r}")
        elif not before.startswith("--"):
            given.append(repr(word))
    return ", ".join(given)


def _cells(name: str, arguments: list[str]) -> dict[str, list[str]]:
    cells = {
        "evaluate | CLI": [*OIDSQL, "evaluate", *arguments],
        "evaluate | Python": _python(f"oidsql.evaluate({_keywords(arguments)})"),
    }
    if name in ASKED:
        cells["import | CLI"] = [*OIDSQL, "import", *arguments, "--out", "dataset"]
        cells["evaluate --out | CLI"] = [*OIDSQL, "evaluate", *arguments, "--out", "run"]
        cells["evaluate --out | Python"] = _python(f"oidsql.evaluate({_keywords(arguments)}, out='other')")
        for question, (words, method) in QUESTIONS.items():
            cells[f"{question} | CLI"] = [*OIDSQL, *(word.format(image=FIRST_IMAGE[name]) for word in words)]
            cells[f"{question} | Python"] = _python(f"oidsql.open('run').{method.format(image=FIRST_IMAGE[name])}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="the rows whose name holds this text")
    parser.add_argument("--scales", default="0.1,1,10")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    scales = [float(scale) for scale in given.scales.split(",")]

    print(f"| Input | Command | Through | {' | '.join(f'x{scale:g}, s' for scale in scales)} | Peak MB | Growth |")
    print("| --- | --- | --- |" + " ---: |" * (len(scales) + 2))
    for name, (workload, usual, more) in PROTOCOLS.items():
        if given.only not in name:
            continue
        columns = []
        for scale in scales:
            folder, arguments = prepared(workload, given.folder, round(usual * scale, 6), given.seed)
            columns.append(
                {cell: run_once(command, folder) for cell, command in _cells(name, [*arguments, *more]).items()}
            )
            for stored in ("run", "other", "dataset"):
                shutil.rmtree(folder / stored, ignore_errors=True)
        for cell, largest in columns[-1].items():
            seconds = " | ".join(f"{column[cell].seconds:.2f}" for column in columns)
            growth = largest.seconds / columns[max(len(columns) - 2, 0)][cell].seconds
            print(f"| {name} | {cell} | {seconds} | {largest.megabytes:,.0f} | {growth:.1f} |", flush=True)


if __name__ == "__main__":
    main()
