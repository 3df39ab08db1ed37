"""Times storing, reporting and comparing: beside a bare evaluation, and beside hotcoco's evaluation with five analyses.

    python benchmarks/whole_job.py DIR [WORKLOAD ...] [--scale 42 --memory-limit 3GB]

DIR keeps the workloads between runs. A WORKLOAD is a name from workloads.py.
"""

import argparse
import shutil
import sys
from pathlib import Path

from timing import HERE, OIDSQL, in_turns, prepared, run_once

# hotcoco's analyses are for COCO's boxes.
WITH_PEER = ("coco", "objects365")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("workloads", nargs="*", default=["oid", *WITH_PEER])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--memory-limit")
    given = parser.parse_args()
    limit = ["--memory-limit", given.memory_limit] if given.memory_limit else []

    print("| Workload | Command | Seconds | Peak MB | In evaluations |\n| --- | --- | ---: | ---: | ---: |")
    for name in given.workloads:
        folder, arguments = prepared(name, given.folder, given.scale, given.seed)
        evaluate = [*OIDSQL, "evaluate", *arguments, *limit]
        run_once([*evaluate, "--out", "other"], folder)
        commands = {
            "evaluate": evaluate,
            "evaluate --out": [*evaluate, "--out", "run"],
            "evaluate --out --report": [*evaluate, "--out", "run", "--report", "report.html"],
            "compare": [*OIDSQL, "compare", "run", "other", *limit],
        }
        if name in WITH_PEER:
            commands["hotcoco, with analyses"] = [sys.executable, str(HERE / "peer.py"), "hotcoco", "analyses"]
        timings = in_turns(commands, folder, given.rounds)
        for command, timing in timings.items():
            ratio = timing.seconds / timings["evaluate"].seconds
            print(f"| {name} | {command} | {timing.seconds:.2f} | {timing.megabytes:,.0f} | {ratio:.2f} |", flush=True)
        for stored in ("run", "other"):
            shutil.rmtree(folder / stored)


if __name__ == "__main__":
    main()
