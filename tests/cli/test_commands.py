"""The command line's contract: formats, streams and exit codes."""

import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys

import duckdb
import pyarrow.parquet as pq
import pytest
from support import (
    CASES,
    LEFT,
    ROOT,
    Scene,
    case_arguments,
    command,
    command_rows,
    evaluate_case,
    random_scene,
    read_csv,
)

import oidsql
from oidsql.cli.main import cli


def test_the_table_says_what_a_person_wants_to_know(tmp_path):
    scene = Scene(
        tmp_path,
        [["a", "Dog", *LEFT, 0]],
        [["a", "Dog", 0.9, *LEFT], ["a", "Car", 0.8, *LEFT], ["a", "Moon", 0.1, *LEFT]],
    )
    result = command("evaluate", *scene.arguments())
    for words in ("oid-challenge", "mAP 0.5000 over 2 of 4 classes", "3 read; 1 judged", "1 unverified class"):
        assert words in result.stdout
    assert re.search(r"Dog +1\.0000 +1 +1 +1 +0 +0 +1\.0000 +1\.0000", result.stdout)
    assert result.stderr.count("class outside the hierarchy") == 1


def test_the_cap_is_printed_with_the_number_and_plain_figures_lead_without_scores(tmp_path):
    case = [CASES / "lvis-fixed-class-cap" / name for name in ("gt.json", "dt.json")]
    assert "at most 300 for each image" in command("evaluate", *case).stdout
    assert "at most 10,000 for each class" in command("evaluate", *case, "--protocol", "lvis-fixed-bbox").stdout
    scene = Scene(tmp_path, [["a", "Car", *LEFT, 0]], [["a", "Car", 1, *LEFT], ["a", "Car", 1, 0.5, 1, 0.5, 1]])
    assert "precision 0.500, recall 1.000, F1 0.667.\nmAP" in command("evaluate", *scene.arguments()).stdout


def test_json_and_csv_hold_the_figures_with_null_for_undefined(tmp_path):
    arguments = Scene(tmp_path, [["a", "Dog", *LEFT, 0]], [["a", "Dog", 0.9, *LEFT]]).arguments()
    found = command_rows("evaluate", *arguments)
    assert (found["protocol"], found["summary"], found["per_class"]) == (
        "oid-challenge",
        {"mAP": 0.5},
        {"Animal": 0, "Car": None, "Cat": None, "Dog": 1},
    )
    assert command("evaluate", *arguments, "--format", "csv").stdout.splitlines()[1:4] == [
        "oid-challenge,mAP,,,0.5",
        "oid-challenge,AP,Animal,Animal,0.0",
        "oid-challenge,AP,Car,Car,",
    ]


def test_the_demo_prints_commands_that_work_and_spares_other_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("demo", "--out", "my demo")
    suggested = [
        shlex.split(line)[1:]
        for line in command("demo", "--out", "my demo").stdout.splitlines()
        if line.startswith("  oidsql ")
    ]
    assert len(suggested) == 5
    assert all(command(*arguments).stdout for arguments in suggested)
    assert "left as it is" in command("demo", "--out", ".", code=2).stderr


def test_outside_an_activated_environment_they_start_with_the_programs_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "argv", [".venv/bin/oidsql"])
    assert command("demo", "--out", tmp_path / "demo").stdout.count("\n  .venv/bin/oidsql ") == 5


def test_the_readme_shows_what_its_commands_print(demo, monkeypatch):
    monkeypatch.chdir(demo.parent)
    _, *shown = (ROOT / "README.md").read_text().partition("```console\n")[2].partition("```")[0].split("$ oidsql ")
    assert len(shown) == 2
    for typed, *lines in map(str.splitlines, shown):
        printed = command(*shlex.split(typed)).stdout.splitlines()
        assert [line for line in printed if not line.startswith("--")][: len(lines)] == lines


QUESTIONS = {
    ("slice", "--by", "weather", "--intervals"): lambda run: run.slice(by="weather", intervals=True),
    ("slice", "--where", "IsOccluded = 1", "--per-class"): lambda run: run.slice("IsOccluded = 1", per_class=True),
    ("explain", "street_001"): lambda run: run.explain("street_001"),
    ("errors",): lambda run: run.errors(),
    ("errors", "--confusions"): lambda run: run.confusions(50),
    ("errors", "--labels", "--limit", "3"): lambda run: run.label_errors(limit=3),
    ("thresholds", "--precision", "0.9"): lambda run: run.thresholds(precision=0.9),
    ("calibration",): lambda run: run.calibration(),
    ("stats", "--by", "classes"): lambda run: run.statistics("classes"),
    ("sql",): lambda run: run.sql(),
}


@pytest.mark.parametrize("arguments", QUESTIONS, ids=" ".join)
def test_commands_python_and_the_shown_sql_give_the_same_rows(arguments, demo):
    call = [arguments[0], demo / "baseline", *arguments[1:]]
    expected = QUESTIONS[arguments](oidsql.open(demo / "baseline")).to_pylist()
    assert command_rows(*call) == expected
    assert len(command(*call).stdout.splitlines()) > len(expected)
    if arguments != ("sql",):
        assert command_rows("sql", demo / "baseline", command(*call, "--show-sql").stdout) == expected


def test_queries_come_from_files_and_go_to_files(demo, tmp_path):
    (tmp_path / "q.sql").write_text(
        "\ufeff-- two steps\ncreate table mine as from boxes limit 3;\n"
        "select count(*) as n, 'nan'::double as x from mine;"
    )
    for name in ("o.csv", "o.json", "o.parquet"):
        command("sql", demo / "baseline", "--file", tmp_path / "q.sql", "--out", tmp_path / name)
    assert read_csv(tmp_path / "o.csv") == [["n", "x"], ["3", "nan"]]
    assert json.loads((tmp_path / "o.json").read_text()) == [{"n": 3, "x": None}]
    assert pq.read_table(tmp_path / "o.parquet")["n"].to_pylist() == [3]
    assert command_rows("sql", demo / "baseline", "from boxes limit 0") == []
    assert "The views and macros are" in command("sql", demo / "baseline", "from boxs", code=2).stderr


def test_users_text_stays_text_in_spreadsheets_and_terminals(tmp_path):
    labels = ["=cmd()", "@x", "-1", "\x1b[2Jgone", "it's; --"]
    files = Scene(tmp_path, [["a", label, *LEFT, 0] for label in labels]).files()
    arguments = [
        "evaluate",
        files["ground_truth"],
        files["predictions"],
        "--protocol",
        "oid-v2",
        "--out",
        tmp_path / "run",
    ]
    assert "\\x1b[2Jgone" in command(*arguments).stdout
    for printed in (
        command(*arguments, "--format", "csv"),
        command("sql", tmp_path / "run", "from boxes", "--format", "csv"),
    ):
        assert {row["label"] for row in csv.DictReader(io.StringIO(printed.stdout))} - {""} == {
            "'=cmd()",
            "'@x",
            *labels[2:],
        }
    assert {row["label"] for row in command_rows("sql", tmp_path / "run", "from boxes")} == set(labels)


@pytest.mark.parametrize("name", ["oid-worked-example", "coco-random"])
def test_the_printed_sql_runs_by_hand_to_the_same_figures(name, tmp_path, private_temp):
    given = case_arguments(CASES / name / "expected.json", tmp_path)
    sides = [part for key in ("labels", "hierarchy", "classes") if given.get(key) for part in (f"--{key}", given[key])]
    script = command("evaluate", given["ground_truth"], given["predictions"], *sides, "--show-sql").stdout
    expected = json.loads((CASES / name / "expected.json").read_text())["summary"]
    assert duckdb.connect().execute(script).fetchall() == [pytest.approx(list(expected.values()))]


def test_a_closed_pipe_ends_quietly(demo):
    process = subprocess.Popen(
        [sys.executable, "-m", "oidsql", "sql", demo / "baseline", "from detections", "--format", "csv"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_progress_shows_on_a_terminal_only(tmp_path):
    eager = [
        sys.executable,
        "-c",
        "from oidsql.engine import progress; progress.QUIET_SECONDS = 0; from oidsql.cli.main import main; main()",
    ]
    call = [*eager, "evaluate", *random_scene(tmp_path).arguments(), "--out", tmp_path / "run"]
    terminal, device = os.openpty()
    subprocess.run(call, stdout=subprocess.DEVNULL, stderr=device, check=True, env={**os.environ, "TERM": "xterm"})
    assert re.search(rb"(Reading|Matching|Ranking|Writing).*left", os.read(terminal, 100_000))
    assert subprocess.run(call, capture_output=True, check=True).stderr == b""


def test_every_command_and_option_is_documented():
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    commands = [cli.get_command(None, name) for name in cli.list_commands(None)]
    names = [f"oidsql {item.name}" for item in commands] + [
        option.opts[0] for item in commands for option in item.params if option.opts[0][0] == "-"
    ]
    assert sorted({name for name in names if name not in manual}) == []


def assert_same_metrics(path, case):
    found, expected = read_csv(path), read_csv(CASES / case / "metrics.csv")
    assert [row[0] for row in found] == [row[0] for row in expected]
    assert [float(row[1]) for row in found] == pytest.approx([float(row[1]) for row in expected], abs=1e-9, nan_ok=True)
    assert path.read_bytes().count(b"\r\n") == len(expected)


@pytest.mark.parametrize("case", sorted(path.parent.name for path in CASES.glob("*/metrics.csv")))
def test_each_metrics_csv_is_reproduced(case, tmp_path):
    assert_same_metrics(
        evaluate_case(case, tmp_path).write_metrics_csv(tmp_path / "m.csv", display_names="tfrecord" in case), case
    )


@pytest.mark.parametrize("case", sorted(path.parent.name for path in CASES.glob("*/submission.csv")))
def test_a_submission_and_an_exported_one_score_as_the_predictions_do(case, tmp_path):
    expected = evaluate_case(case, tmp_path, out=tmp_path / "run").to_dict()["per_class"]
    command("export", tmp_path / "run", "--out", tmp_path / "submission.csv")
    assert read_csv(tmp_path / "submission.csv")[0] == read_csv(CASES / case / "submission.csv")[0]
    for submission in (CASES / case / "submission.csv", tmp_path / "submission.csv"):
        assert evaluate_case(case, tmp_path, predictions=submission).to_dict()["per_class"] == expected


def test_tensorflows_commands_by_their_own_flags(tmp_path):
    def flags(case, **files):
        return [f"--{flag}={CASES / case / name}" for flag, name in files.items()]

    case, out = "oid-worked-example", f"--output_metrics={tmp_path / 'metrics.csv'}"
    shared = {"input_class_labelmap": "labelmap.pbtxt", "input_predictions": "predictions.csv"}
    for kind, name in enumerate(("boxes.csv", "labels.csv"), 1):
        command(
            "tf-expand",
            *flags(case, json_hierarchy_file="hierarchy.json", input_annotations=name),
            f"--output_annotations={tmp_path / name}",
            f"--annotation_type={kind}",
        )
    assert read_csv(tmp_path / "boxes.csv")[1:3] == [
        ["A", label, "0.05", "0.3", "0.6", "0.84", "0"] for label in ("Car", "Vehicle")
    ]
    command(
        "tf-challenge",
        *flags(
            case,
            input_annotations_boxes=tmp_path / "boxes.csv",
            input_annotations_labels=tmp_path / "labels.csv",
            **shared,
        ),
        out,
    )
    assert_same_metrics(tmp_path / "metrics.csv", case)

    shared["input_annotations_labels"] = "labels.csv"
    command(
        "tf-challenge",
        *flags("oidseg-stages", input_annotations_boxes="boxes.csv", input_annotations_segm="masks.csv", **shared),
        out,
    )
    assert_same_metrics(tmp_path / "metrics.csv", "oidseg-stages")
    command(
        "tf-vrd",
        *flags(
            "vrd-matching",
            input_annotations_vrd="relationships.csv",
            input_relationship_labelmap="relationships.pbtxt",
            **shared,
        ),
        out,
    )
    assert_same_metrics(tmp_path / "metrics.csv", "vrd-matching")
    command(
        "tf-offline",
        *flags("oid-v2-tfrecord", eval_config_path="eval_config.pbtxt", input_config_path="input_config.pbtxt"),
        f"--eval_dir={tmp_path}",
    )
    assert_same_metrics(tmp_path / "metrics.csv", "oid-v2-tfrecord")


@pytest.mark.parametrize(
    "code", re.findall(r"```python\n(.+?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
)
def test_the_python_examples_run(code, demo, tmp_path, monkeypatch, capsys):
    (tmp_path / "oidsql-demo").symlink_to(demo)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert 0 < float(capsys.readouterr().out.split()[0]) <= 1


@pytest.mark.parametrize("flag", ["--report", "--metrics-csv"])
def test_an_output_never_replaces_an_input(flag, tmp_path):
    arguments = random_scene(tmp_path, images=2).arguments()
    before = arguments[1].read_bytes()
    assert (
        "one of the inputs" in command("evaluate", *arguments, flag, tmp_path / "." / "predictions.csv", code=2).stderr
    )
    assert arguments[1].read_bytes() == before


def test_a_comment_can_follow_the_last_statement(demo):
    assert command_rows("sql", demo / "baseline", "select 'é;' as text; -- the end; really\n;") == [{"text": "é;"}]


def test_coco_masks_are_not_exported_as_boxes(tmp_path):
    evaluate_case("cocosegm-rle-forms", tmp_path, out=tmp_path / "run")
    assert "cannot hold" in command("export", tmp_path / "run", "--out", tmp_path / "s.csv", code=2).stderr


def test_a_pivot_can_be_exported(demo):
    query = "pivot (select 'a' as key, 2 as value) on key using max(value)"
    assert command_rows("sql", demo / "baseline", query) == [{"a": 2}]
