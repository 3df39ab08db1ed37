"""A class is one class however it is spelled or numbered, or else the message names an option that works."""

import unicodedata

import pytest
from support import refusal, write_csv

import oidsql

BOX = [10, 10, 50, 50]


def table(path, labels, *score):
    header = ["image", "class", "x", "y", "w", "h", *["score"] * len(score)]
    return write_csv(path, header, [[image, label, *BOX, *score] for image, label in enumerate(labels)])


def tables(folder, true, predicted):
    return table(folder / "truth.csv", true), table(folder / "found.csv", predicted, 0.1)


def coco(categories):
    """One box of each category, in the images 0, 1 and so on."""
    return {
        "images": [{"id": image} for image in range(len(categories))],
        "annotations": [
            {"id": image + 1, "image_id": image, "category_id": label, "bbox": BOX}
            for image, label in enumerate(categories)
        ],
        "categories": [{"id": label, "name": name} for label, name in categories.items()],
    }


def full_width(text):
    return "".join(chr(ord(letter) + 0xFEE0) for letter in text)


SPELLINGS = [
    ("car", full_width("car")),
    ("12", full_width("12")),
    ("v\u00e9lo", unicodedata.normalize("NFD", "v\u00e9lo")),
    ("Stra\u00dfe", "STRASSE"),
    ("\u732b", "\u732b\u3002"),
    ("car", "car\u200b"),
]


@pytest.mark.parametrize(("usual", "odd"), SPELLINGS)
def test_another_spelling_on_either_side_is_named(usual, odd, tmp_path):
    assert "a class apart" in refusal(*tables(tmp_path, [usual, odd], [usual, usual]), protocol="voc")
    files = tables(tmp_path, [usual, usual], [usual, odd])
    assert any("--class-map names" in warning for warning in oidsql.evaluate(*files, protocol="voc").warnings)
    assert oidsql.evaluate(*files, protocol="voc", class_map="names").headline == 1


def test_two_spellings_that_both_sides_or_the_categories_have_get_a_warning(tmp_path):
    for files in (
        tables(tmp_path, ["car", "Car."], ["car", "Car."]),
        (coco({1: "car", 2: "Car"}), table(tmp_path / "ids.csv", [1, 1], 0.1)),
    ):
        assert any("a class apart" in warning for warning in oidsql.evaluate(*files, protocol="voc").warnings)


def test_characters_signs_and_ids_stay_apart(tmp_path):
    labels = ["a", "A", "1", "-1", "/m/0_k", "/m/0k"]
    assert not any(
        "apart" in warning for warning in oidsql.evaluate(*tables(tmp_path, labels, labels), protocol="voc").warnings
    )
