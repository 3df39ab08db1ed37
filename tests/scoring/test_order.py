"""No figure rests on an order, or on a working file, that was not checked."""

import json

import pyarrow.parquet as pq
import pytest
from support import command, evaluate_case

import oidsql
from oidsql.engine import database
from oidsql.engine.step import Step
from oidsql.formats.reading import json_pieces
from oidsql.scoring import average_precision, scores


def rewrite(monkeypatch, *changes):
    """Changes every statement, as a later optimizer might."""
    render = Step.__str__

    def rewritten(*arguments, **context):
        text = render(*arguments, **context)
        for old, new in changes:
            text = text.replace(old, new)
        return text

    monkeypatch.setattr(Step, "__str__", rewritten)


RANKING, ENVELOPE = "order by curve_key, score desc, tie", "order by curve, reach desc"


@pytest.mark.parametrize("sort", [RANKING, ENVELOPE])
@pytest.mark.parametrize("name", ["oid-random-ties", "coco-random"])
def test_a_sort_that_is_dropped_gives_no_figure(name, sort, tmp_path, monkeypatch):
    run = evaluate_case(name, tmp_path)
    rewrite(monkeypatch, (sort, ""))
    for ask in (run.slice, run.errors, lambda: evaluate_case(name, tmp_path)):
        with pytest.raises(oidsql.OidsqlError, match="did not keep the order"):
            ask()


def test_nor_does_it_give_a_threshold(tmp_path, monkeypatch):
    run = evaluate_case("coco-random", tmp_path)
    rewrite(monkeypatch, ("score desc, is_hit", "is_hit"))
    with pytest.raises(oidsql.OidsqlError, match="did not keep the order"):
        run.thresholds()


@pytest.mark.parametrize("name", ["oid-random-ties", "coco-random", "omnilabel-random"])
def test_verify_finds_a_fault_of_the_ranking_that_evaluating_again_repeats(name, tmp_path, monkeypatch):
    rewrite(monkeypatch, ("hit_weight + missed)", "hit_weight + missed + 0.001)"))
    evaluate_case(name, tmp_path, out=tmp_path / "run")
    assert command("verify", tmp_path / "run", code=1).stderr == "Failed: AP by definition.\n"


@pytest.mark.parametrize("name", ["oid-group-weight-half", "coco-random", "omnilabel-random"])
def test_hits_that_are_lost_before_ranking_give_no_figure(name, tmp_path, monkeypatch):
    rewrite(monkeypatch, ("where hit_lanes | miss_lanes != 0", "where miss_lanes != 0"))
    monkeypatch.setattr(database, "LARGEST_IN_MEMORY", 0)
    with pytest.raises(oidsql.OidsqlError, match="where matching counted"):
        evaluate_case(name, tmp_path)


def test_a_task_that_is_run_again_touches_no_file_that_ranking_reads(tmp_path, monkeypatch):
    """As when a cluster's worker dies after its result was fetched."""
    expected, match, rank, calls = (
        evaluate_case("coco-random", tmp_path).summary,
        scores._match,
        average_precision._rank,
        [],
    )

    def recorded(db, *arguments):
        calls.append(arguments)
        return match(db, *arguments)

    def after_another_attempt(db, *arguments):
        before = {path: path.stat() for path in db.folder.rglob("*.parquet")}
        match(db.sibling(), *calls[0])
        assert [(path.stat().st_ino, path.stat().st_mtime_ns) for path in before] == [
            (status.st_ino, status.st_mtime_ns) for status in before.values()
        ]
        return rank(db, *arguments)

    monkeypatch.setattr(database, "LARGEST_IN_MEMORY", 0)
    monkeypatch.setattr(scores, "_match", recorded)
    monkeypatch.setattr(average_precision, "_rank", after_another_attempt)
    assert evaluate_case("coco-random", tmp_path).summary == expected


def test_the_annotations_of_a_large_file_keep_their_order_and_their_own_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(json_pieces, "PIECE", 20_000)
    shared = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9], "segmentation": []}
    truth = {
        "images": [{"id": 1, "width": 99, "height": 99}],
        "categories": [{"id": 1, "name": "a"}],
        "annotations": [{"id": row, **shared, "area": row, "own": row} for row in range(1, 40_000)],
    }
    (tmp_path / "gt.json").write_text(json.dumps(truth))
    folder = oidsql.import_dataset(tmp_path / "gt.json", out=tmp_path / "dataset", threads=2)
    stored = pq.read_table(folder / "objects.parquet").to_pydict()
    assert stored["object_row"] == stored["area"] == stored["own"] == list(range(1, 40_000))
