"""Whatever happens to a file, the answer is a result or our own error."""

import random
import shutil

import pytest
from support import CASES, case_arguments

import oidsql

TARGETS = [
    ("oid-worked-example", "boxes.csv"),
    ("oid-worked-example", "predictions.csv"),
    ("oid-worked-example", "labels.csv"),
    ("oid-worked-example", "hierarchy.json"),
    ("oid-worked-example", "labelmap.pbtxt"),
    ("oidseg-stages", "predictions.csv"),
    ("lvis-not-exhaustive", "gt.json"),
    ("coco-crowd-regular-first", "dt.json"),
    ("cocosegm-polygon-parts-union", "gt.json"),
    ("cocosegm-rle-forms", "dt.json"),
    ("omnilabel-repeated-description-id", "gt.json"),
    ("oid-v2-tfrecord", "detections.tfrecord-00000-of-00002"),
]
SPLINTERS = [
    b",",
    b'"',
    b"\n",
    b"[",
    b"]",
    b"{",
    b"}",
    b"\\",
    b"-",
    b"\0",
    b"\xff",
    b"1e999",
    b"null",
    b"'",
    b" ",
    b"99999999999999999999",
]


def mutate(content, generator):
    start = generator.randrange(len(content))
    end = start + generator.choice([0, 1, 1, 8, 60, len(content)])
    return content[:start] + generator.choice([b"", content[start:end][:200] * 2, *SPLINTERS]) + content[end:]


@pytest.mark.parametrize(("case", "name"), TARGETS)
def test_a_mutated_file_gives_a_result_or_our_own_error(case, name, tmp_path):
    folder = shutil.copytree(CASES / case, tmp_path / "case")
    arguments, original, generator = (
        case_arguments(folder / "expected.json", tmp_path),
        (folder / name).read_bytes(),
        random.Random(0),
    )
    for _ in range(15):
        (folder / name).write_bytes(mutate(original, generator))
        try:
            headline = oidsql.evaluate(**arguments).headline
        except oidsql.OidsqlError as error:
            assert type(error) is oidsql.OidsqlError, error
        else:
            assert headline is None or 0 <= headline <= 1
