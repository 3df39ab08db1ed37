"""Each table's command, split by a real shell, gives that table."""

import html
import re
import shlex
import subprocess

import pytest
from support import command, command_rows, evaluate_case, random_coco, rows, write_csv

import oidsql


def tables(path):
    """The headings' attributes, the rows' cells, the commands and the note of each."""
    for part in re.findall(r'<div class="table">(.*?)</details>\s*</div>', path.read_text(), re.DOTALL):
        headings = [dict(re.findall(r'data-(\w+)="(.*?)"', one)) for one in re.findall('<th scope="col"(.*?)>', part)]
        lines = re.findall(r"<tr.*?</tr>", part.partition("<tbody>")[2], re.DOTALL)
        cells = [re.findall(r"<t[hd]\b([^>]*)>(.*?)</t[hd]>", line, re.DOTALL) for line in lines]
        yield headings, cells, re.findall(r"<pre[^>]*><code>(.*?)</code>", part, re.DOTALL), "are shown" in part


def pasted(typed, folder):
    line = re.sub(
        r"<var>(.*?)</var>", lambda name: shlex.quote(str(folder / name[1].replace("RUN", "baseline"))), typed
    )
    words = subprocess.run(["sh", "-c", rf"printf '%s\0' {html.unescape(line)}"], capture_output=True, check=True)
    return command_rows(*words.stdout.decode().split("\0")[1:-1])


def agrees(cell, value):
    attributes, text = cell
    shown = html.unescape(
        found[1] if (found := re.search('data-value="(.*?)"', attributes)) else re.sub("<.*?>", "", text)
    )
    if value is None:
        return shown in ("", "unknown", "\N{EN DASH}")
    if isinstance(value, bool | str):
        return shown.lower() == str(value).lower()
    return float(shown) == pytest.approx(value)


def check_commands(page, folder):
    found = list(tables(page))
    for headings, lines, commands, is_cut in found:
        for place, typed in enumerate(commands):
            assert typed.count("\n") < 40
            given = pasted(typed, folder)
            given = [row for row in given if row.get("scope") != "overall"]
            own = {
                at: one["key"]
                for at, one in enumerate(headings)
                if "key" in one and int(one.get("command", 0)) == place
            }
            assert is_cut or place or len(given) == len(lines), typed
            for cells in lines[place:]:  # The row of all classes has no interval.
                assert any(
                    all(agrees(cells[at], row[html.unescape(key)]) for at, key in own.items()) for row in given
                ), (typed, cells)
    return len(found)


def test_of_a_run(demo):
    assert check_commands(demo / "report.html", demo) > 18


def test_of_a_comparison(demo, tmp_path):
    page = oidsql.compare(demo / "baseline", demo / "improved").report(tmp_path / "page.html", by="weather || '$x'")
    assert check_commands(page, demo) == 5


def test_of_a_run_without_scores_and_with_joined_images(tmp_path):
    run = evaluate_case("cocopan-random", tmp_path, out=tmp_path / "baseline")
    images = write_csv(
        tmp_path / "IMAGES", ["id", "half"], rows(run, "select image_id, hash(image_id) % 2 from images")
    )
    assert check_commands(run.report(tmp_path / "page.html", images=images), tmp_path) > 8


@pytest.mark.parametrize("squeeze", [lambda score: score, lambda score: 1 - (1 - score) / 1e5])
def test_each_printed_score_gives_the_counts_beside_it(squeeze, tmp_path):
    truth, results = random_coco(images=60)
    run = oidsql.evaluate(truth, [row | {"score": squeeze(row["score"])} for row in results])
    [(headings, lines)] = [
        (headings, lines)
        for headings, lines, *_ in tables(run.report(tmp_path / "page.html"))
        if {"key": "short_threshold"} in headings
    ]
    judged = run.sql("select name, score, verdict from detections").to_pylist()
    assert len(lines) == 4
    for cells in lines:
        shown = {heading["key"]: text for heading, (_, text) in zip(headings, cells, strict=True)}
        name, lowest = re.search(r">([^<]+)<", shown["name"])[1], float(shown["short_threshold"])
        kept = [row["verdict"] for row in judged if row["score"] >= lowest and name in (row["name"], "(all classes)")]
        assert [int(shown["tp"]), int(shown["fp"])] == [kept.count("tp"), kept.count("fp")]


def test_own_tables_print_values_as_they_are_and_say_when_they_are_cut(demo, tmp_path):
    (config := tmp_path / "report.toml").write_text(
        'sections = ["tables"]\n[[tables]]\ntitle = "T"\n'
        'sql = "select 0.000305::double as a, 2024 as a from range(501)"\n'
    )
    command("report", demo / "baseline", "--out", tmp_path / "page.html", "--config", config)
    page = (tmp_path / "page.html").read_text()
    assert (page.count(">0.000305<"), page.count(">2024<"), "Only the first 500 rows" in page) == (500, 500, True)


def test_a_database_has_the_views_as_tables(demo, tmp_path):
    import duckdb

    command("export", demo / "baseline", "--out", tmp_path / "run.duckdb")
    run = oidsql.open(demo / "baseline")
    with duckdb.connect(tmp_path / "run.duckdb", read_only=True) as plain:
        for view in ("detections", "boxes", "images", "class_metrics", "losses", "errors"):
            query = f"from {view} order by all"
            assert plain.sql(query).to_arrow_table().to_pylist() == run.sql(query).to_pylist()
        assert plain.sql("select count(*) from duckdb_views() where not internal").fetchall() == [(0,)]


def test_a_submission_is_refused_where_it_would_lose_the_shapes(tmp_path):
    run = evaluate_case("cocoobb-random", tmp_path, out=tmp_path / "run")
    assert "cannot hold oriented boxes" in command("export", run.path, "--out", tmp_path / "s.csv", code=2).stderr
