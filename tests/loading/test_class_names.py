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
    ("car", "car\x1a"),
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


LISTS = {
    "data.yaml": "names: [cat, dog]",
    "map.pbtxt": 'item { id: 0 name: "cat" } item { id: 1 name: "dog" }',
    "ids.csv": "0,cat\n1,dog",
    "names.txt": "cat\ndog",
}


def class_list(folder, name, text=None):
    (folder / name).write_text(text or LISTS[name])
    return folder / name


@pytest.mark.parametrize("name", ["data.yaml", "map.pbtxt", "ids.csv"])
def test_numbers_that_the_class_list_states_are_applied(name, tmp_path):
    files = tables(tmp_path, ["dog", "cat"], [1, 0])
    assert oidsql.evaluate(*files, protocol="voc", classes=class_list(tmp_path, name)).headline == 1


def test_bare_names_are_numbered_only_on_request(tmp_path):
    files, names = tables(tmp_path, ["dog", "cat"], [1, 0]), class_list(tmp_path, "names.txt")
    run = oidsql.evaluate(*files, protocol="voc", classes=names)
    assert run.headline == 0
    assert any("give --class-map" in warning and "list of names" in warning for warning in run.warnings)
    assert oidsql.evaluate(*files, protocol="voc", classes=names, class_map="names").headline == 1


@pytest.mark.parametrize("name", ["data.yaml", "map.pbtxt", "names.txt"])
def test_a_models_list_leads_from_its_numbers_to_the_ids_of_the_categories(name, tmp_path):
    inputs, path = (coco({1: "cat", 7: "dog"}), table(tmp_path / "found.csv", [0, 1], 0.1)), class_list(tmp_path, name)
    assert oidsql.evaluate(*inputs, protocol="voc", class_map=path).headline == 1
    assert oidsql.evaluate(*inputs, protocol="voc", classes=path, class_map="names").headline == 1


@pytest.mark.parametrize("names", ['name: "dog"', 'name: "/m/0bt9lr" display_name: "dog"'])
def test_a_label_map_fits_a_ground_truth_with_its_ids(names, tmp_path):
    path, found = (
        class_list(tmp_path, "map.pbtxt", f"item {{ id: 7 {names} }}"),
        table(tmp_path / "found.csv", [7], 0.1),
    )
    for truth in (coco({7: "dog", 1: "cat"}), table(tmp_path / "truth.csv", [7])):
        run = oidsql.evaluate(truth, found, protocol="voc", classes=path)
        assert [(row["name"], row["ap"]) for row in run.class_rows] == [("dog", 1)]
    assert "--class-map=+0" in refusal(coco({1: "dog", 7: "cat"}), found, classes=path)


def test_an_import_warns_of_a_class_column_that_is_not_recognised(tmp_path, caplog):
    found = write_csv(tmp_path / "found.csv", ["image", "beast", "score", "x", "y", "w", "h"], [[0, "dog", 0.1, *BOX]])
    oidsql.import_dataset(table(tmp_path / "truth.csv", ["dog", "cat"]), found, out=tmp_path / "dataset")
    assert "--class-agnostic" in caplog.text
