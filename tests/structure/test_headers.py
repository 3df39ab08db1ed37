"""What a template's header says of it is true."""

import re

import pytest
from loops import evaluated, loaded
from support import ROOT, command, evaluate_case, random_coco, random_scene, street

import oidsql
from oidsql.api import coco_arrays
from oidsql.engine import database, syntax
from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Step, header
from oidsql.questions.runs import passes
from oidsql.questions.runs.catalog import view_named
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.views import Ranked

TEMPLATES = sorted(path.relative_to(ROOT / "sql").with_suffix("").as_posix() for path in (ROOT / "sql").rglob("*.sql"))
# Between them, they run every step that matches or scores.
CASES = {
    "oid-random-ties": {"corloc": True},
    "coco-random": {"max_dets": [1, 2]},
    "lvis-fixed-random": {},
    "cocosegm-random": {},
    "cocokp-random": {},
    "omnilabel-random": {},
    "vrd-random": {},
    "oidseg-random": {},
    **{name: {} for name in ("cocoobb-random", "ultralytics-random", "oidpoints-random-masks", "cocopan-random")},
}


def test_every_template_opens_with_its_purpose_grain_and_inputs():
    found = {name: header(name) for name in TEMPLATES}
    assert [name for name, top in found.items() if not (top.purpose and top.lines.keys() >= {"Grain", "Reads"})] == []


def assert_grain(db, name, rows):
    if (key := header(name).key) is not None:
        columns = ", ".join(f'"{column}"' for column in key) or "true"
        query = f"select {columns} from (\n{rows}\n) group by {columns if key else '()'} having count(*) > 1 limit 1"
        assert db.connection.execute(query).fetchall() == [], name


def assert_reads(db, step):
    """A relation is declared, or else it came in through one of the step's fields."""
    given = set(re.findall(r"\w+", repr(step.fields()) + "".join(map(str, step.inner()))))
    functions = {"range", "unnest", "read_parquet", "read_csv", "read_json", "read_json_objects"}
    relations = {
        name
        for name in syntax.relations_named(db, str(step)) - functions
        if re.search(rf"(from|join) {re.escape(name)}\b", str(step))
    }
    assert relations <= step.reads | given, step.path


@pytest.fixture
def checked(monkeypatch):
    """Checks each step just before it runs. Gives the names of those that were."""
    names, execute, prepare = set(), Database._execute, Session.prepared

    def check(db, step):
        for inner in step.inner():
            check(db, inner)
        if not isinstance(step, AllRows) and not header(step.path).lines["Grain"].startswith("none"):
            if not (isinstance(step, Ranked) and step.stage.gives):
                assert_grain(db, step.path, step)
            if not step.path.startswith("read/"):
                assert_reads(db, step)
        names.add(step.path)

    def executing(db, statement, source=""):
        if isinstance(source, Step) and not statement.startswith("describe"):
            check(db, source)
        return execute(db, statement, source)

    def preparing(session, query, **options):
        if isinstance(query, Step) and not isinstance(query, AllRows):
            with prepare(session, query, **options):
                check(session.db, query)
        return prepare(session, query, **options)

    monkeypatch.setattr(Database, "_execute", executing)
    monkeypatch.setattr(
        coco_arrays, "_points", lambda db, step, points=coco_arrays._points: check(db, step) or points(db, step)
    )
    monkeypatch.setattr(Session, "prepared", preparing)
    return names


def test_the_steps_of_an_evaluation_have_their_grain_and_read_what_they_say(checked, tmp_path, monkeypatch):
    for name, options in CASES.items():
        evaluate_case(name, tmp_path, out=tmp_path / name, **options)
    evaluated(oidsql.coco.COCOeval, loaded(*random_coco(images=5)))
    monkeypatch.setattr(database, "LARGEST_IN_MEMORY", -1)
    oidsql.evaluate(
        [{"image_id": 1, "label": "a", "confidence": 1}], [{"image_id": 1, "label": "a", "score": 1}], no_hierarchy=True
    )
    oidsql.evaluate(
        [{"boxes": [[0, 0, 9, 9]], "labels": [1]}], [{"boxes": [[0, 0, 9, 9]] * 2, "labels": [1, 1], "scores": [1, 1]}]
    )
    of_scoring = {name for name in TEMPLATES if re.match("expand/(?!file)|filter|geometry|match|metrics|rank", name)}
    assert of_scoring - checked - NESTED == {"rank/one_pass"}


# These are given to another step as text, so they are checked as a part of it.
NESTED = {"match/merged_matches", "match/greedy_round", "match/greedy_rounds", "questions/joined_images"}


def test_so_do_the_steps_of_the_questions(checked, tmp_path, monkeypatch):
    scene = random_scene(tmp_path)
    run = scene.evaluate(out=tmp_path / "a")
    other = scene.evaluate(protocol="voc", out=tmp_path / "b")
    run.join_images([{"id": "0001", "camera": "rear"}]).report(tmp_path / "run.html")
    run.explain("0001"), run.label_errors(), run.slice("x_min < IsOccluded", intervals=True, min_ap=0)
    run.thresholds(where="IsOccluded = 1", apply=run.thresholds())
    oidsql.compare(run, run).report(tmp_path / "pair.html", by="IsOccluded")
    assert oidsql.compare(run, other).verdicts.num_rows
    command("compare", tmp_path / "a", tmp_path / "a", "--format", "json", "--no-intervals")
    evaluate_case("cocosegm-random", tmp_path).mask_quality()
    clips = oidsql.evaluate(**street(80, frames=4, fades=lambda image, _: image["night"]))
    assert clips.find().num_rows
    run.losses(by="reason"), oidsql.rank([run], cluster_by="camera")
    monkeypatch.setattr(passes, "PASS_ROWS", run.counts["fp"] // 3)
    oidsql.open(run.path).errors(), oidsql.open(run.path).confusion_matrix()
    assert {
        name for name in TEMPLATES if name.startswith(("questions/", "search/", "rank/one"))
    } - checked - NESTED == set()


@pytest.mark.parametrize("case", ["oid-random-ties", "omnilabel-random"])
def test_each_view_has_its_grain_and_needs_only_what_it_reads(case, tmp_path):
    evaluate_case(case, tmp_path, out=tmp_path / "run")
    arguments = {"iou": "0.5", "some_boxes": "'boxes'", "min_score": "0"}
    for name in (name for name in TEMPLATES if name.startswith("views/")):
        view = view_named(name.removeprefix("views/"))
        call = view.name + f"({arguments.get((view.parameters or '').split(',')[0], '')})" * bool(view.parameters)
        with oidsql.open(tmp_path / "run") as run, run.tables().prepared(f"from {call}") as rows:
            assert_grain(run.tables().db, name, rows)


def test_the_script_names_the_file_of_each_step(tmp_path):
    script = command("evaluate", *random_scene(tmp_path).arguments(), "--show-sql").stdout
    statements = script.split("\n;\n")
    named = [re.match(r"\s*-- (\S+\.(sql|py))\n", statement)[1] for statement in statements if statement]
    assert all((ROOT / name).is_file() for name in named)
    listed = re.findall(r"`([\w/]+\.sql)`", (ROOT / "sql" / "README.md").read_text().partition("Another protocol")[0])
    steps = [name for name in listed if name not in ("filter/cap_cuts.sql", "metrics/tallies.sql")]
    assert [name[4:] for name in dict.fromkeys(named) if name[4:] in steps] == steps
    assert "-- sql/engine/stacked.sql" in script and "(-- tallies: " in script
