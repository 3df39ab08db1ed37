"""What the first screen says, of runs whose damage is known."""

import gzip
import html
import json
import re

import pytest
from support import SHARED, command, random_coco

import oidsql

REAL = SHARED / "data" / "coco" / "val2017-200"
BIRD = 16


def findings(path):
    listed = re.search(r'<ul class="findings">(.*?)</ul>', path.read_text(), re.DOTALL)[1]
    return [html.unescape(line) for line in re.findall(r"<li>(.*?)(?: <a|</li>)", listed)]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """The ground truth, with a camera for each image; the results; and their run."""
    if not REAL.exists():
        pytest.skip("The shared data is absent")
    truth, results = (json.loads(gzip.decompress((REAL / f"{name}.json.gz").read_bytes())) for name in ("gt", "dt"))
    for image in truth["images"]:
        image["camera"] = "abcd"[image["id"] % 4]
    return truth, results, oidsql.evaluate(truth, results, out=tmp_path_factory.mktemp("real") / "before")


def loosened(row):
    x, y, width, height = row["bbox"]
    return row | {"bbox": [x - width * 0.06, y - height * 0.06, width * 1.12, height * 1.12]}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda row: row["category_id"] != BIRD and row, "By class, bird"),
        (lambda row: row["image_id"] % 4 != 2 and row, "camera(, c| = 'c')"),
        (lambda row: row["bbox"][2] * row["bbox"][3] > 1024 and row, "^By Size .*, 0.* fell|_area <"),
        (loosened, "By reason, more is lost to .*loose"),
    ],
)
def test_the_first_finding_names_what_was_planted(damage, words, real, tmp_path):
    truth, results, before = real
    after = oidsql.evaluate(truth, list(filter(None, map(damage, results))))
    comparison = oidsql.compare(before, after)
    first = findings(comparison.report(tmp_path / "page.html"))[0]
    assert re.search(words, first)
    if "Size" in first:  # A summary shows few slices, but must search them all.
        assert (
            first
            in html.unescape(comparison.report(tmp_path / "page.md").read_text()).partition("- ")[2].split("\n")[0]
        )


def test_a_summary_has_the_largest_changes_and_says_what_is_cut_and_how_the_gate_ended(real, tmp_path):
    truth, results, before = real
    after = oidsql.evaluate(truth, [row for row in results[::2] if row["category_id"] != BIRD], out=tmp_path / "after")
    summary = tmp_path / "summary.md"
    command("compare", before.path, after.path, "--no-intervals", "--max-drop", 0.01, "--report", summary, code=1)
    text = summary.read_text()
    for words in ("From before to after", "The gate failed", "Only the first 10 of", "of the class person"):
        assert words in text
    assert not re.search("noise|interval", text)
    oidsql.compare(before, after).report(summary)
    assert "| person |" in summary.read_text()


def test_a_class_is_named_once_and_a_reason_beyond_the_whole_change_has_its_offset(tmp_path):
    truth, results = random_coco()
    runs = (oidsql.evaluate(truth, [row for row in results if row["category_id"] != gone]) for gone in (0, 1))
    said = " ".join(findings(oidsql.compare(*runs).report(tmp_path / "page.html", by="name")))
    assert (said.count("class 1 fell"), "The other reasons offset that by +" in said) == (1, True)


def test_a_run_against_itself_has_not_changed(tmp_path):
    run = oidsql.evaluate(*random_coco())
    [said] = findings(oidsql.compare(run, run).report(tmp_path / "page.html"))
    assert said.startswith("Nothing changed")


def test_no_advice_rests_on_detections_or_scores_that_are_not_there(tmp_path):
    truth, results = random_coco()
    empty = oidsql.evaluate(truth, []).report(tmp_path / "empty.html")
    assert findings(empty) == ["There are no detections, so every box is missed."]
    level = oidsql.evaluate(truth, [row | {"score": 1} for row in results]).report(tmp_path / "level.html")
    assert not re.search("best F1|Lowest score|cores from", level.read_text())


def test_one_of_a_thing_is_singular_and_no_score_is_called_a_threshold(tmp_path):
    page = oidsql.evaluate(*random_coco(images=1, classes=(1,))).report(tmp_path / "page.html").read_text()
    words = re.sub(r"<(pre|script|style).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    assert "1 image" in words
    assert re.findall(r"\b(?<![.,])1 (?:images|boxes|classes|objects)|[Ss]core threshold|Threshold", words) == []


def test_the_worst_image_is_the_one_that_loses_most_not_a_crowd_of_mistakes(tmp_path):
    """Image 1 misses 5 of a class's 50 boxes, and image 2 the only box of another."""
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [20 * at, 0, 10, 10]} for at in range(50)]
    rare = {"image_id": 2, "category_id": 2, "bbox": [0, 0, 10, 10]}
    categories = [{"id": 1, "name": "common"}, {"id": 2, "name": "rare"}]
    truth = {"images": [{"id": 1}, {"id": 2}], "categories": categories, "annotations": [*boxes, rare]}
    run = oidsql.evaluate(truth, [box | {"score": 0.5 + at / 100} for at, box in enumerate(boxes[5:])])
    page = run.report(tmp_path / "page.html").read_text()
    assert re.findall(r"<figcaption><strong>(\d)", page) == ["2", "1"]
    assert page.count('<g class="shape ') == 51, "every box is drawn"
