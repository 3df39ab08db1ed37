"""A table as people really save it gives the result of a clean one."""

import bz2
import gzip
import json
import lzma
import os
import threading
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import LEFT, PREDICTION_HEADER, Scene, by_label, random_scene, refusal, rows, write_csv

import oidsql


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    files = random_scene(tmp_path_factory.mktemp("clean"), images=12).files()
    return files, by_label(oidsql.evaluate(**files))


def each_line(change):
    return lambda text: "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


def header(*pairs):
    def change(text):
        first, rest = text.split("\n", 1)
        for old, new in pairs:
            first = first.replace(old, new)
        return f"{first}\n{rest}"

    return change


SAVINGS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 5),
    "no last newline": str.rstrip,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_line(
        lambda _, line: ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))
    ),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "quotes": each_line(lambda _, line: '"' + line.replace(",", '","') + '"'),
    "upper-case header": each_line(lambda number, line: line if number else line.upper()),
    "synonyms": header(
        ("ImageID", "image id"),
        ("LabelName", "class"),
        ("Score", "conf"),
        ("XMin", "x1"),
        ("XMax", "x2"),
        ("YMin", "y1"),
        ("YMax", "y2"),
    ),
    "reversed columns": each_line(lambda _, line: ",".join(reversed(line.split(",")))),
    "title": lambda text: "My export,,\n\n" + text,
    "Excel's sep line": lambda text: "sep=,\n" + text,
    "empty rows": each_line(lambda number, line: line + ["", "\n", "\n" + "," * line.count(","), "\n  "][number % 4]),
    "pandas index": each_line(lambda number, line: f"{number - 1 if number else ''},{line}"),
    "trailing commas": each_line(lambda _, line: line + ",,"),
    "1.0 for 1": each_line(lambda _, line: ",".join(cell + ".0" * (cell in ("0", "1")) for cell in line.split(","))),
    "True for 1": each_line(
        lambda _, line: ",".join({"1": "True", "0": "False"}.get(cell, cell) for cell in line.split(","))
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_ways_of_saving_csv(saving, clean, tmp_path):
    files, expected = clean
    changed = {role: tmp_path / files[role].name for role in ("ground_truth", "predictions", "labels")}
    for role, path in changed.items():
        path.write_bytes(SAVINGS[saving](files[role].read_text()).encode())
    assert by_label(oidsql.evaluate(**files | changed)) == expected


def frame(path):
    return pd.read_csv(path, dtype={"ImageID": str}, float_precision="round_trip")


def zipped(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("predictions.csv", content)


PACKINGS = {
    "p.csv.gz": lambda path, source: path.write_bytes(gzip.compress(source.read_bytes())),
    "p.csv.bz2": lambda path, source: path.write_bytes(bz2.compress(source.read_bytes())),
    "p.csv.xz": lambda path, source: path.write_bytes(lzma.compress(source.read_bytes())),
    "p.csv.zst": lambda path, source: path.write_bytes(pa.compress(source.read_bytes(), "zstd", asbytes=True)),
    "p.zip": lambda path, source: zipped(path, source.read_bytes()),
    "p.parquet": lambda path, source: frame(source).to_parquet(path),
    "p.json": lambda path, source: path.write_text(json.dumps(frame(source).to_dict("records"))),
    "p.jsonl": lambda path, source: path.write_text(
        "".join(json.dumps(row) + "\n" for row in frame(source).to_dict("records"))
    ),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_other_containers_give_the_same_result_and_are_refused_when_cut(name, clean, tmp_path):
    files, expected = clean
    PACKINGS[name](path := tmp_path / name, files["predictions"])
    assert by_label(oidsql.evaluate(**files | {"predictions": path})) == expected

    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    message = refusal(**files | {"predictions": path})
    assert name in message
    assert "cut short" in message


@pytest.mark.parametrize("name", ["it's [1] *?.csv", "s=9/Score=1/p.csv", "é ü 猫;--.csv", "a\\b{c}.csv"])
def test_odd_characters_in_paths_are_only_a_name(name, clean, tmp_path):
    files, expected = clean
    (tmp_path / "it's 1 xy.csv").write_text("a neighbour that the name would match as a pattern")
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(files["predictions"].read_bytes())
    run = oidsql.evaluate(**files | {"predictions": path}, out=tmp_path / name.replace(".csv", "").replace("\\", ""))
    assert by_label(run) == expected


def test_a_pipe_is_read_once(clean, tmp_path):
    files, expected = clean
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[files["predictions"].read_bytes()], daemon=True).start()
    assert by_label(oidsql.evaluate(**files | {"predictions": pipe})) == expected


@pytest.mark.parametrize(
    "convert",
    [lambda table: table, pa.Table.from_pandas, pl.from_pandas, lambda table: table.astype({"LabelName": "category"})],
    ids=["pandas", "arrow", "polars", "categories"],
)
def test_tables_in_memory(convert, clean):
    files, expected = clean
    tables = {role: convert(frame(files[role])) for role in ("ground_truth", "predictions", "labels")}
    assert by_label(oidsql.evaluate(**files | tables)) == expected


def test_several_prediction_files_are_one_list(clean, tmp_path):
    files, expected = clean
    table = frame(files["predictions"])
    table[:20].assign(shard="first").to_csv(tmp_path / "a.csv")
    table[20:].assign(model=7).to_parquet(tmp_path / "b.parquet")
    run = oidsql.evaluate(**files | {"predictions": [tmp_path / "a.csv", tmp_path / "b.parquet"]})
    assert by_label(run) == expected
    assert rows(run, "select shard, model from detections where detection_id in (20, 21) order by detection_id") == [
        ("first", None),
        (None, 7),
    ]
    assert "given twice" in refusal(**files | {"predictions": [tmp_path / "a.csv"] * 2})


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
def test_another_encoding_is_refused_until_it_is_named(encoding, tmp_path):
    files = Scene(tmp_path, [["café €", "Car", *LEFT, 0]], [["café €", "Car", 0.9, *LEFT]]).files()
    files["predictions"].write_bytes(files["predictions"].read_text().encode(encoding))
    assert "--encoding" in refusal(**files)
    assert oidsql.evaluate(**files, encoding=f"predictions.csv={encoding}").headline == 1


def test_ids_are_never_read_as_numbers(tmp_path):
    ids = ["001", "1", "000123e400000001", "123456789e123456", "my photo (2)"]
    run = Scene(tmp_path, [[image, "Car", *LEFT, 0] for image in ids], [["1", "Car", 0.9, *LEFT]]).evaluate()
    assert rows(run, "select image_id, verdict from boxes order by box_id") == [
        (image, "found" if image == "1" else "missed") for image in ids
    ]


def test_float_ids_and_ids_that_a_spreadsheet_mangled_are_refused(tmp_path):
    scene = Scene(tmp_path, [["1", "Car", *LEFT, 0]], [["1.23457E+15", "Car", 0.9, *LEFT]])
    assert "exponent form" in scene.refusal()
    pq.write_table(
        pa.table(dict(zip(PREDICTION_HEADER, [[1.0], ["Car"], *[[0.5]] * 5], strict=True))), tmp_path / "p.parquet"
    )
    assert "floating-point" in scene.refusal(predictions=tmp_path / "p.parquet")


def test_columns_can_be_named(clean, tmp_path):
    files, expected = clean
    (path := tmp_path / "p.csv").write_text(
        header(("ImageID", "frame"), ("Score", "p"))(files["predictions"].read_text())
    )
    assert "--columns ImageID=" in refusal(**files | {"predictions": path})
    assert by_label(oidsql.evaluate(**files | {"predictions": path}, columns="ImageID=frame,Score=p")) == expected
    assert "'typo'" in refusal(**files, columns={"Score": "typo"})


def test_two_columns_that_could_be_the_score_are_refused(tmp_path):
    scene = Scene(tmp_path, [["a", "Car", *LEFT, 0]], [["a", "Car", 0.9, *LEFT, 0.1]])
    scene.prediction_header[2:3], scene.prediction_header[7:] = ["conf"], ["prob"]
    assert "--columns Score=" in scene.refusal()


def test_the_users_columns_keep_their_names_types_and_text(tmp_path):
    odd = 'x"; drop table boxes; --'
    scene = Scene(
        tmp_path,
        [["a", "Car", *LEFT, 0, 1, "007", 0.5, "mine", "it's"], ["a", "Dog", *LEFT, 0, -1, "8", 2, "", "'); --"]],
    )
    scene.box_header += ["IsOccluded", "code", "weight", "verdict", odd]
    run = scene.evaluate()
    found = run.sql("from boxes where not is_copy order by box_id").select(
        ["IsGroupOf", "IsOccluded", "code", "source_weight", "source_verdict", odd]
    )
    assert [tuple(row.values()) for row in found.to_pylist()] == [
        (0, 1, "007", 0.5, "mine", "it's"),
        (0, -1, "8", 2.0, None, "'); --"),
    ]


@pytest.mark.parametrize(
    ("role", "row", "words"),
    [
        ("predictions", "a,Car,high,0,1,0,1", ["Score is 'high'", "not a number"]),
        ("predictions", "a,Car,nan,0,1,0,1", ["Score is nan"]),
        ("predictions", "a,Car,,0,1,0,1", ["Score is missing"]),
        ("predictions", "a,Car,0.5,0,inf,0,1", ["XMax is inf"]),
        ("predictions", ",Car,0.5,0,1,0,1", ["ImageID is missing"]),
        ("predictions", "a,Car,0.5,0,1", ["5 fields", "cut short"]),
        ("predictions", "a,Car,0.5,0,1,0,1,9", ["8 fields"]),
        ("ground_truth", "a,Car,0.5,0.2,0,1,0", ["XMax (0.2) is below XMin (0.5)"]),
        ("ground_truth", "a,Car,0,,0,1,0", ["XMax is missing"]),
        ("ground_truth", "a,,0,1,0,1,0", ["LabelName is missing"]),
        ("ground_truth", "a,Car,0,1,0,1,maybe", ["IsGroupOf is neither"]),
        ("labels", "a,Car,sure", ["Confidence is not a number"]),
    ],
)
def test_a_bad_row_is_named_by_file_and_line_and_leaves_no_run(role, row, words, tmp_path):
    files = Scene(tmp_path, [["a", "Car", *LEFT, 0]], [["a", "Car", 0.9, *LEFT]]).files()
    files[role].write_text("A title\n" + files[role].read_text() + f"\n{row}\n")
    message = refusal(**files, out=tmp_path / "run")
    assert [word for word in [f"{files[role].name}, line 5:", *words] if word not in message] == [], message
    assert len(list(tmp_path.iterdir())) == 4


def test_a_missing_file_or_column_is_named(tmp_path):
    scene = Scene(tmp_path, [["a", "Car", *LEFT, 0]])
    assert "nowhere.csv: no such file" in scene.refusal(predictions="nowhere.csv")
    assert "no column YMax" in scene.refusal(predictions=write_csv(tmp_path / "p.csv", PREDICTION_HEADER[:-1], []))
    (tmp_path / "p.csv").write_text("")
    assert "is empty" in scene.refusal(predictions=tmp_path / "p.csv")


def test_a_submission_with_a_group_cut_short_is_refused(tmp_path):
    (path := tmp_path / "submission.csv").write_text(
        "ImageId,PredictionString\nb,\na,Car 0.9 0 0 0.25 0.25 Car 0.8 0 0\n"
    )
    message = Scene(tmp_path, [["a", "Car", *LEFT, 0]]).refusal(predictions=path)
    assert "line 3" in message
    assert "groups of 6" in message


def test_a_submission_longer_than_the_readers_buffer_is_read_whole(tmp_path):
    images = [f"i{number}" for number in range(400)]
    lines = (f"{image},Car 0.9 0 0 0.25 0.25{' ' * 100_000}\n" for image in images[:300])
    (path := tmp_path / "submission.csv").write_text("ImageId,PredictionString\n" + "".join(lines))
    scene = Scene(tmp_path, [[image, "Car", *LEFT, 0] for image in images])
    assert scene.evaluate(predictions=path).headline == 300 / 400


def test_pandas_own_types_are_kept(clean):
    files, expected = clean
    table = frame(files["predictions"])
    table = table.assign(
        latency=pd.Timedelta(1500, "ms"),
        band=pd.cut(table.Score, [0, 1]),
        half=np.float16(0.5),
        nothing=None,
        seen=pd.Timestamp("2020-01-01"),
    )
    run = oidsql.evaluate(**files | {"predictions": table})
    assert by_label(run) == expected
    assert rows(run, "select distinct latency, band.right, half, nothing, year(seen) from detections") == [
        (1.5, 1, 0.5, None, 2020)
    ]
    assert oidsql.evaluate(**files | {"predictions": pd.DataFrame()}).headline == 0
