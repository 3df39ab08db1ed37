import os
import re
import subprocess
import sys

import pytest
from support import command, random_coco

import oidsql


def test_the_bytes_depend_on_the_inputs_alone(demo, tmp_path):
    inputs = [
        demo / "boxes.csv",
        demo / "baseline.csv",
        *(
            f"--{name}={demo / name}.{kind}"
            for name, kind in (("labels", "csv"), ("images", "csv"), ("hierarchy", "json"))
        ),
    ]
    for name, limits in (("one", ["--threads=1"]), ("other name", ["--threads=4", "--memory-limit=300MB"])):
        for arguments in (
            ["evaluate", *inputs, "--out", run := tmp_path / name / "baseline"],
            ["report", run, "--out", tmp_path / f"{name}.html", "--config", demo / "report.toml"],
            [
                "compare",
                run,
                demo / "improved",
                "--by",
                "weather",
                "--report",
                tmp_path / f"{name} comparison.html",
            ],
        ):
            subprocess.run(
                [sys.executable, "-m", "oidsql", *arguments, *limits],
                check=True,
                capture_output=True,
                env={**os.environ, "PYTHONHASHSEED": str(len(name))},
            )
    page = (demo / "report.html").read_text()
    assert (tmp_path / "one.html").read_text() == (tmp_path / "other name.html").read_text() == page
    assert (tmp_path / "one comparison.html").read_bytes() == (tmp_path / "other name comparison.html").read_bytes()
    assert re.findall(rf"https?:|{re.escape(str(demo.parent))}|20\d\d-\d\d-\d\d", page) == []


def test_the_first_screen_gives_the_figure_and_what_was_planted(demo):
    first_screen = (demo / "report.html").read_text().partition("<nav")[0]
    for words in (
        f"{oidsql.open(demo / 'baseline').headline:.3f}",
        "95% interval",
        "Comparable with published",
        "The slice weather = &#39;fog&#39; is weak",
        "The weakest classes: Cat",
        "Where the mAP goes",
    ):
        assert words in first_screen


def test_a_config_chooses_the_title_sections_slices_and_tables(demo, tmp_path):
    (tmp_path / "more.csv").write_text("ImageID,camera\nstreet_001,front\nstreet_002,rear\n")
    (config := tmp_path / "report.toml").write_text(
        'title = "Mine"\nsections = ["tables", "slices"]\nattribute_slices = false\n'
        'intervals = false\nimages = "more.csv"\n'
        '[[slices]]\nby = "camera"\n[[tables]]\ntitle = "Sum"\nsql = "select 40 + 2 as answer;"\n'
    )
    command("report", demo / "baseline", "--out", tmp_path / "r.html", "--config", config)
    page = (tmp_path / "r.html").read_text()
    assert re.findall(r"<h[123]>(.*?)</h", page) == ["Mine", "More tables", "Sum", "Slices", "camera"]
    assert ">42<" in page
    assert ">rear<" in page


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("titel = 'x'", "'titel'"),
        ("title = 3", "wrong type"),
        ("sections = ['x']", "no section"),
        ("title =", "not valid TOML"),
        ("[[tables]]\ntitle = 'T'\nsql = 'selec'", "report.toml, [[tables]] entry 1 ('T')"),
        ("[[slices]]\nby = 'weather'\n[[slices]]\nwhere = 'nope > 1'", "report.toml, [[slices]] entry 2"),
        ("cluster_by = 'nope'", "report.toml, key cluster_by"),
    ],
)
def test_a_faulty_config_is_explained_and_spares_the_old_report(text, words, demo, tmp_path):
    (tmp_path / "report.toml").write_text(text)
    (tmp_path / "r.html").write_text("the old one")
    arguments = "--out", tmp_path / "r.html", "--config", tmp_path / "report.toml"
    said = command("report", demo / "baseline", *arguments, code=2).stderr
    assert (words in said, "--where" in said, "--cluster-by" in said) == (True, False, False)
    assert (tmp_path / "r.html").read_text() == "the old one"


def test_markdown_and_the_notebook_keep_names_as_text():
    truth, results = random_coco(classes=(1, 2, 3, 4))
    for category in truth["categories"]:
        category["name"] = f"<b>@team|[x](y){category['id']}"
    run = oidsql.evaluate(truth, results)
    assert "&lt;b&gt;@team" in run._repr_html_()
    assert f"AP {run.headline:.3f}" in run.markdown()
    assert "&#60;b&#62;&#64;team&#124;&#91;x&#93;(y)" in run.markdown()
