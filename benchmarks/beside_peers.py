"""Times oidsql beside other evaluators on the same files.

    python benchmarks/beside_peers.py DIR [WORKLOAD ...]

DIR keeps the workloads between runs. A WORKLOAD is a name from workloads.py, or a folder that holds either gt.json and
dt.json, or boxes.csv, predictions.csv, labels.csv and hierarchy.json.
"""

import argparse
import sys
from pathlib import Path

from timing import HERE, OIDSQL, in_turns, prepared, run_once

RUST = ("ultrafast-pycocotools", "hotcoco")
# Each workload's task for peer.py, and the tools that can do it.
PEERS = {
    "oid": ("oid", ("hotcoco",)),
    "coco": ("bbox", RUST),
    "objects365": ("bbox", RUST),
    "dense": ("bbox", RUST),
    "lvis": ("lvis", RUST),
    "masks": ("segm", RUST),
    "keypoints": ("keypoints", RUST),
    "oriented": ("obb", ("hotcoco",)),
    "panoptic": ("panoptic", ("hotcoco",)),
}
OPEN_IMAGES = ["boxes.csv", "predictions.csv", "--labels", "labels.csv", "--hierarchy", "hierarchy.json"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("workloads", nargs="*", default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pycocotools", action="store_true", help="time the reference too, once")
    given = parser.parse_args()

    print(
        "| Workload | Tool | Seconds | Peak MB | Times as fast as the fastest peer |\n"
        "| --- | --- | ---: | ---: | ---: |"
    )
    for name in given.workloads:
        if name in PEERS:
            (folder, arguments), (task, tools) = prepared(name, given.folder, 1, given.seed), PEERS[name]
        elif (folder := Path(name)).joinpath("gt.json").exists():
            arguments, (task, tools) = ["gt.json", "dt.json"], PEERS["coco"]
        else:
            arguments, (task, tools) = OPEN_IMAGES, PEERS["oid"]
        dataset, run = (str(given.folder.absolute() / f"{folder.name}.{kind}") for kind in ("dataset", "run"))
        sides = arguments[: arguments.index("--protocol")] if "--protocol" in arguments else arguments
        run_once([*OIDSQL, "import", *sides, "--out", dataset], folder)
        commands = {
            **{tool: [sys.executable, str(HERE / "peer.py"), tool, task] for tool in tools},
            "oidsql, from the files": [*OIDSQL, "evaluate", *arguments],
            "oidsql, imported": [*OIDSQL, "evaluate", dataset, *arguments[len(sides) :]],
            "oidsql, with `--out`": [*OIDSQL, "evaluate", *arguments, "--out", run],
        }
        timings = in_turns(commands, folder, given.rounds)
        if given.pycocotools and folder.name.startswith(("coco", "masks", "keypoints")):
            timings["pycocotools"] = run_once([sys.executable, str(HERE / "peer.py"), "pycocotools", task], folder)
        fastest = min(timings[tool].seconds for tool in tools)
        for tool, timing in timings.items():
            print(
                f"| {Path(name).name} | {tool} | {timing.seconds:.2f} | {timing.megabytes:,.0f} | "
                f"{fastest / timing.seconds:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
