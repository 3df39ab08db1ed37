"""Test sets drawn from one real one: PASCAL VOC 2007's test set, with the output of a YOLOv2 detector.

The folder holds `gt.tar.gz` (with `Annotations/`) and `dt.tar.gz` (with `results/`). Other detectors are made from the
real one by seeded noise.
"""

import tarfile
import tempfile
from pathlib import Path

import duckdb

import oidsql


def _uniform(*keys: object) -> str:
    """SQL for a number from 0 to 1 that depends on the keys alone."""
    return f"(md5_number_lower(concat_ws(':', {', '.join(map(str, keys))})) / pow(2, 64))"


class Population:
    def __init__(self, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as unpacked:
            for name in ("gt.tar.gz", "dt.tar.gz"):
                with tarfile.open(folder / name) as archive:
                    archive.extractall(unpacked, filter="data")
            with oidsql.evaluate(Path(unpacked, "Annotations"), Path(unpacked, "results")) as run:
                corners, flags = "x_min, y_min, x_max, y_max", "kind = 'difficult' as difficult, truncated"
                tables = {
                    "photos": "select image_id, width, height from images",
                    "truth": f"select image_id, label, {corners}, {flags}, box_id from boxes",
                    "found": f"select image_id, label, score, {corners}, detection_id, nearest_box_id from detections",
                }
                self.db = duckdb.connect()
                for name, query in tables.items():
                    self.db.from_arrow(run.sql(query)).create(name)
        self.size = self.db.sql("select count(*) from photos").fetchall()[0][0]

    def draw(self, sets: int, images: int | None, seed: int, frames: int = 1) -> None:
        """So many test sets, with replacement, as one dataset; or with None, every image once."""
        place = f"floor({_uniform(seed, 'clip')} * {self.size})" if images else "clip"
        self.db.execute(
            f"""
            create or replace table drawn as
            select
                printf('%07d_%02d', clip, frame) as id, clip, clip // {images or self.size} as test_set,
                image_id, width, height
            from (select range as clip, {place} as place from range({sets * (images or self.size)}))
            join (select *, row_number() over (order by image_id) - 1 as place from photos) using (place)
            cross join (select range as frame from range({frames}))
            """
        )

    def evaluate(
        self, protocol: str, *, noise: float = 0, seed: int = 0, attributes: str = "", fades_if: str = "false"
    ) -> oidsql.Run:
        """`noise` blurs the scores and shifts the boxes, anew for each clip. `attributes` are SQL, each after a comma,
        in which `$1` to `$9` are random numbers of the clip. Where `fades_if` holds, most detections are dropped. A
        random tenth of the boxes are `parked`, as are for `fades_if` the detections that overlap them most.
        """
        for number in range(1, 10):
            attributes = attributes.replace(f"${number}", _uniform(seed, number, "clip"))
        self.db.execute(f"create or replace table described as select *{attributes} from drawn")
        shift = f"({_uniform(seed, 'clip', 'detection_id', 1)} - 0.5) * {noise} * (x_max - x_min) / 4"
        queries = (
            "select id as image_id, truth.* exclude (image_id, box_id), "
            f"{_uniform(seed, 'clip', 'box_id')} < 0.1 as parked "
            "from drawn join truth using (image_id) order by id, box_id",
            f"""
            select
                id as image_id, label,
                score * exp(({_uniform(seed, "clip", "detection_id")} - 0.5) * {noise} * 2) as score,
                x_min + {shift} as x_min, y_min, x_max + {shift} as x_max, y_max
            from described join found using (image_id)
            cross join (select nearest_box_id > 0 and {_uniform(seed, "clip", "nearest_box_id")} < 0.1 as parked)
            where not (({fades_if}) is true and {_uniform(seed, "clip", "label")} < 0.7)
            order by id, detection_id
            """,
            "select * exclude (image_id) from described order by id",
        )
        truth, found, images = (self.db.sql(query).to_arrow_table() for query in queries)
        return oidsql.evaluate(truth, found, images=images, protocol=protocol, progress=False)
