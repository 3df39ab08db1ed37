"""COCO-style JSON, and the cutting of it into pieces."""

import io
import json
import random

import pytest
from support import random_coco, refusal, rows, write_json

import oidsql
from oidsql.engine.scratch import Scratch
from oidsql.formats.reading import json_pieces


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(json_pieces, "BLOCK", 64)
    monkeypatch.setattr(json_pieces, "PIECE", 400)


def random_value(generator, depth):
    kind = generator.randrange(5 if depth else 3)
    if kind < 3:
        return "".join(generator.choices('[]{}"\\,: a\né', k=generator.randrange(12))) if kind else generator.random()
    items = [random_value(generator, depth - 1) for _ in range(generator.randrange(4))]
    return (
        items if kind == 3 else {f"annotations{'' if index == 0 else index}": item for index, item in enumerate(items)}
    )


@pytest.mark.parametrize("seed", range(30))
def test_the_pieces_hold_exactly_what_pythons_parser_finds(seed, small_pieces):
    generator = random.Random(seed)
    wanted = [{"id": index, "more": random_value(generator, 3)} for index in range(generator.randrange(60))]
    document = {"info": random_value(generator, 3), "annotations": wanted, "tail": random_value(generator, 3)}
    text = json.dumps(document, indent=generator.choice([None, 2]), ensure_ascii=seed % 2)
    pieces = json_pieces.Document("test", io.BytesIO(text.encode()), Scratch()).arrays(("annotations",))["annotations"]
    assert [item for path in pieces.paths for item in json.loads(path.read_bytes())] == wanted


def test_cuts_do_not_change_the_result_even_where_entries_hold_arrays_of_objects(tmp_path, monkeypatch, request):
    truth, results = random_coco()
    expected = oidsql.evaluate(truth, results).summary
    request.getfixturevalue("small_pieces")
    assert oidsql.evaluate(truth, results).summary == expected
    for result in results:
        result["parts"] = [{"image_id": 1}, {"image_id": 2}, {"image_id": 3}]
    run = oidsql.evaluate(truth, results)
    assert run.summary == expected
    assert rows(run, "select distinct parts from detections") == [('[{"image_id":1},{"image_id":2},{"image_id":3}]',)]


def test_extra_keys_become_columns_even_if_only_the_last_entry_has_them():
    truth, results = random_coco()
    truth["annotations"][-1] |= {"note": "007", "reason": 1.5, "a/b~c": 3}
    results[-1]["track"] = 12
    run = oidsql.evaluate(truth, results)
    assert rows(run, 'select note, source_reason, "a/b~c", occluded from boxes order by box_id desc limit 1') == [
        ("007", 1.5, 3, truth["annotations"][-1]["occluded"])
    ]
    assert rows(run, "select max(track), count(track) from detections") == [(12, 1)]
    assert rows(run, "select count(*) from images where night") == [(10,)]


def test_spellings_of_the_same_json(tmp_path):
    truth, results = random_coco()
    expected = oidsql.evaluate(truth, results).summary
    truth["info"] = {"missing": float("nan")}
    truth["annotations"][0]["height_m"] = float("nan")
    for result in results:
        result |= {
            "image_id": float(result["image_id"]),
            "category_id": str(result["category_id"]),
            "score": str(result["score"]),
        }
    (tmp_path / "gt.json").write_text("\ufeff" + json.dumps(truth, indent=4, sort_keys=True).replace("\n", "\r\n"))
    run = oidsql.evaluate(tmp_path / "gt.json", write_json(tmp_path / "dt.json", {"annotations": results}))
    assert run.summary == expected
    assert rows(run, "select count(*) from boxes") == [(len(truth["annotations"]),)]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"score": "high"}, "high"),
        ({"score": float("nan")}, "score is nan"),
        ({"score": None}, "score is missing"),
        ({"bbox": [1, 2, 3]}, "exactly four"),
        ({"bbox": [1, 2, 3, 4, 5]}, "exactly four"),
        ({"image_id": None}, "image_id is missing"),
    ],
)
def test_a_bad_entry_is_named_by_its_place_in_the_whole_file(change, words, small_pieces, tmp_path):
    truth, results = random_coco()
    results[99] |= change
    message = refusal(truth, write_json(tmp_path / "dt.json", results))
    assert "dt.json, entry 100:" in message
    assert words in message


def test_broken_misplaced_and_oversized_documents(tmp_path):
    truth, results = random_coco()
    (path := tmp_path / "gt.json").write_text(json.dumps(truth)[:-50])
    assert "cut short" in refusal(path, results)
    path.write_text('{"info": ' + "[" * 100_000)
    assert "100 levels" in refusal(path, results)
    assert "test set" in refusal({"images": truth["images"], "categories": truth["categories"]}, results)
    assert "holds predictions" in refusal(results, truth)
    assert "over 16 MB" in refusal(truth, [results[0] | {"note": "x" * 17_000_000}])
