"""The processor time and memory of importing many label files, and large exports, at two sizes. The data is synthetic.

python benchmarks/large_exports.py WORK_DIR
"""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

BOXES = 20


def _images(count: int) -> Iterator[tuple[str, list[tuple[int, float, float]]]]:
    generator = random.Random(0)
    for number in range(count):
        yield (
            f"{number:07}",
            [(generator.randrange(10), generator.uniform(0, 500), generator.uniform(0, 300)) for _ in range(BOXES)],
        )


def yolo(path: Path, count: int) -> None:
    path.mkdir()
    for name, boxes in _images(count):
        lines = (f"{label} {x / 640 + 0.1:.6f} {y / 480 + 0.1:.6f} 0.1 0.1\n" for label, x, y in boxes)
        (path / f"{name}.txt").write_text("".join(lines))


def cvat(path: Path, count: int) -> None:
    with path.open("w") as stream:
        stream.write("<annotations><version>1.1</version>\n")
        for name, boxes in _images(count):
            stream.write(f'<image id="{int(name)}" name="{name}.jpg" width="640" height="480">\n')
            for label, x, y in boxes:
                corners = f'xtl="{x:.2f}" ytl="{y:.2f}" xbr="{x + 50:.2f}" ybr="{y + 50:.2f}"'
                stream.write(f'  <box label="class {label}" source="manual" occluded="0" {corners} z_order="0">\n')
                stream.write('    <attribute name="parked">false</attribute>\n  </box>\n')
            stream.write("</image>\n")
        stream.write("</annotations>\n")


def bdd100k(path: Path, count: int) -> None:
    with path.open("w") as stream:
        for name, boxes in _images(count):
            labels = [
                {
                    "category": f"class {label}",
                    "attributes": {"occluded": False},
                    "box2d": {"x1": x, "y1": y, "x2": x + 50, "y2": y + 50},
                }
                for label, x, y in boxes
            ]
            frame = {"name": f"{name}.jpg", "attributes": {"weather": "clear"}, "labels": labels}
            stream.write(("," if int(name) else "[") + json.dumps(frame))
        stream.write("]")


if __name__ == "__main__":
    work = Path(sys.argv[1])
    work.mkdir(exist_ok=True)
    for write, suffix, most in ((yolo, "", 100_000), (cvat, ".xml", 150_000), (bdd100k, ".json", 150_000)):
        for images in (most // 10, most):
            if not (given := work / f"{write.__name__}-{images}{suffix}").exists():
                write(given, images)
            child = subprocess.Popen(
                [sys.executable, "-m", "oidsql", "import", given, "--out", work / "out"], stdout=subprocess.DEVNULL
            )
            _, status, used = os.wait4(child.pid, 0)
            size = f", {given.stat().st_size / 1e6:.0f} MB" * given.is_file()
            cost = f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1e3:.0f} MB" if status == 0 else "failed"
            print(f"{write.__name__}, {images:,} images{size}: {cost}", flush=True)
