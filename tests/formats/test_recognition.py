"""One format is chosen, or the user is asked."""

import random

import pytest
from support import LEFT, ROOT, Scene, refusal, rows

import oidsql
from oidsql.formats import FORMATS
from oidsql.formats.reading import pbtxt


def test_two_formats_that_fit_are_both_named_and_either_can_be_chosen(tmp_path):
    (folder := tmp_path / "labels").mkdir()
    corners = "<xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax>"
    (folder / "a.xml").write_text(
        f"<annotation><object><name>cat</name><bndbox>{corners}</bndbox></object></annotation>"
    )
    (folder / "a.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    assert "--truth-format voc or --truth-format yolo" in refusal(folder, [])
    for name, label in (("voc", "cat"), ("yolo", "0")):
        oidsql.import_dataset(folder, truth_format=name, out=tmp_path / name)
        assert rows(oidsql.open(tmp_path / name), "select label from objects") == [(label,)]


@pytest.mark.parametrize(
    ("option", "words"),
    [({"truth_format": "coco"}, "not in the format coco"), ({"predictions_format": "darknet"}, "Choose from")],
)
def test_a_format_that_does_not_fit_is_refused(option, words, tmp_path):
    assert words in Scene(tmp_path, [["a", "Car", *LEFT, 0]], [["a", "Car", 1, *LEFT]]).refusal(**option)


def test_every_format_is_documented():
    assert [item.name for item in FORMATS if f"`{item.name}`" not in (ROOT / "docs" / "inputs.md").read_text()] == []


def test_a_label_map_can_have_lists_joined_strings_and_escapes(tmp_path):
    (tmp_path / "map.pbtxt").write_text(
        r"""item: [{name: "C" 'ar' id: 0x1 display_name: "\303\274ber \"it\""}, <name: "Dog", id: 2 keypoints {}>]"""
    )
    run = Scene(tmp_path, [["a", "Car", *LEFT, 0]]).evaluate(protocol="voc", classes=tmp_path / "map.pbtxt")
    assert rows(run, "select label, name from class_metrics") == [("Car", 'über "it"'), ("Dog", "Dog")]


@pytest.mark.parametrize("seed", range(20))
def test_a_plain_label_map_reads_as_protobuf_reads_it(seed):
    generator = random.Random(seed)

    def word():
        return "".join(generator.choices(["a", "é", " ", "#", "}", "'", "item {", r"\t" * (seed % 2)], k=3))

    shown = [f'display_name: "{word()}"' * generator.randrange(2) for _ in range(5)]
    text = "".join(f'item {{\n name: "{word()}"\n id: {number}\n {name}\n}}\n' for number, name in enumerate(shown))
    expected = [(item.name, item.id, item.display_name) for item in pbtxt.parse("map", text).item]
    assert pbtxt.items("map", text) == expected


@pytest.mark.parametrize("odd", ["\n,,\n", "\n \n", "\r", "\r\n"])
@pytest.mark.parametrize("before", [0, 2000, 3120, 3121, 5999])
def test_an_odd_line_makes_no_difference_wherever_it_stands(odd, before, tmp_path, monkeypatch):
    monkeypatch.setattr("oidsql.formats.reading.delimited.BLOCK", 1 << 16)
    scene, lines = Scene(tmp_path, [["a", "Car", *LEFT, 0]]), ["a,Car,0.5,0,1,0,0.25"] * 6000
    header = ",".join(scene.prediction_header)
    (tmp_path / "p.csv").write_bytes(
        ("\n".join([header, *lines[:before]]) + odd + "\n".join([*lines[before:], ""])).encode()
    )
    assert scene.evaluate(predictions=tmp_path / "p.csv", figures_only=True).counts["detections"] == 6000
