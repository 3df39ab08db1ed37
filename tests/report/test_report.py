import base64
import html
import os
import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image
from support import command, command_rows, random_coco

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
            ["evaluate", *inputs, "--out", tmp_path / name],
            ["report", tmp_path / name, "--out", tmp_path / f"{name}.html", "--config", demo / "report.toml"],
            [
                "compare",
                tmp_path / name,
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
        "lose most are Cat",
    ):
        assert words in first_screen


def test_every_tables_sql_runs_as_shown(demo):
    queries = re.findall(r"<pre[^>]*><code>(.*?)</code>", (demo / "report.html").read_text(), re.DOTALL)
    assert len(queries) > 20
    assert all(command_rows("sql", demo / "baseline", html.unescape(query)) for query in queries)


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
        ("[[tables]]\ntitle = 'T'\nsql = 'selec'", "table 'T' failed"),
    ],
)
def test_a_faulty_config_is_explained_and_spares_the_old_report(text, words, demo, tmp_path):
    (tmp_path / "report.toml").write_text(text)
    (tmp_path / "r.html").write_text("the old one")
    assert (
        words
        in command(
            "report", demo / "baseline", "--out", tmp_path / "r.html", "--config", tmp_path / "report.toml", code=2
        ).stderr
    )
    assert (tmp_path / "r.html").read_text() == "the old one"


def test_thumbnails_are_embedded_without_their_metadata(tmp_path):
    truth, results = random_coco(images=3)
    for image in truth["images"]:
        Image.new("RGB", (640, 480), "teal").save(tmp_path / image["file_name"], comment="private")
    page = oidsql.evaluate(truth, results).report(tmp_path / "r.html", image_folder=tmp_path).read_text()
    embedded = re.findall(r"data:image/jpeg;base64,([^\"]+)", page)
    assert len(embedded) == page.count("<figure>") > 0
    assert b"private" not in base64.b64decode(embedded[0])


def test_markdown_and_the_notebook_keep_names_as_text():
    truth, results = random_coco(classes=(1, 2, 3, 4))
    for category in truth["categories"]:
        category["name"] = f"<b>@team|[x](y){category['id']}"
    run = oidsql.evaluate(truth, results)
    assert "&lt;b&gt;@team" in run._repr_html_()
    assert f"AP {run.headline:.3f}" in run.markdown()
    assert "&#60;b&#62;&#64;team&#124;&#91;x&#93;(y)" in run.markdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--no-first-run",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a file. Any console message, error, dialog or request for something else fails the test."""
    noise, pages = [], []

    def open_page(path, **options):
        pages.append(page := browser.new_page(**options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, noise.append)
        page.on("request", lambda request: request.url == path.as_uri() or noise.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert noise == []


def shown_classes(page):
    return page.eval_on_selector_all("#class-table tbody tr:not([hidden])", "rows => rows.map(row => row.dataset.name)")


def test_the_class_table_sorts_filters_and_opens_by_keyboard(demo, visit):
    page, by_class = visit(demo / "report.html"), oidsql.open(demo / "baseline").to_dict()["per_class"]
    page.get_by_role("button", name=re.compile("^AP")).press("Enter")
    assert shown_classes(page) == sorted(by_class, key=by_class.get, reverse=True)
    page.keyboard.press("Enter")
    assert shown_classes(page) == sorted(by_class, key=by_class.get)
    page.get_by_label("Filter classes").press_sequentially("ca")
    assert sorted(shown_classes(page)) == ["Car", "Cat"]

    curve = page.locator("#class-table tbody tr:not([hidden]) .plot").first
    assert not curve.is_visible()
    page.locator("#class-table tbody tr:not([hidden]) summary").first.press("Enter")
    assert curve.locator(".curve").bounding_box()["width"] > 50


def test_the_tree_expands(demo, visit):
    page = visit(demo / "report.html")
    dog, bus = (page.locator(".tree").get_by_text(name) for name in ("Dog", "Bus"))
    page.locator(".tree summary").first.click()
    assert (dog.is_visible(), bus.is_visible()) == (True, False)
    page.get_by_role("button", name="Expand all").click()
    assert bus.is_visible()


def test_it_reads_without_scripts_and_in_print(demo, visit):
    page = visit(demo / "report.html", java_script_enabled=False)
    page.locator("#class-table summary").first.click()
    assert page.locator("#class-table .plot").first.is_visible()
    assert (page.locator("#class-table tbody tr").count(), page.locator(".filter:visible").count()) == (12, 0)

    page = visit(demo / "report.html", viewport={"width": 720, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 720
    assert page.locator(".tree").get_by_text("Bus").evaluate("node => node.checkVisibility()")


def contrast(one, other):
    def luminance(colour):
        channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
        linear = [value / 12.92 if value < 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
        return 0.05 + 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    return max(luminance(one) / luminance(other), luminance(other) / luminance(one))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_phone_with_enough_contrast(scheme, demo, visit):
    page = visit(demo / "report.html", viewport={"width": 360, "height": 700}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (contrast(background, "0 0 0") < 2) == (scheme == "dark")
    for selector in ("h1", ".kicker", "nav a", "thead th"):
        assert contrast(background, page.eval_on_selector(selector, "node => getComputedStyle(node).color")) >= 4.5
    strokes = {
        page.eval_on_selector(
            f".shape.{verdict}", "node => getComputedStyle(node).strokeWidth + getComputedStyle(node).strokeDasharray"
        )
        for verdict in ("tp", "fp", "missed")
    }
    assert len(strokes) == 3, "verdicts differ by more than colour"


def test_hostile_names_show_as_text_among_1200_classes(tmp_path, visit):
    hostile = "</script><b>\"'><img src=x onerror=alert(1)>"
    truth, results = random_coco(images=900, classes=range(1200))
    for category in truth["categories"]:
        category["name"] = f"{hostile} {category['id']}"
    for annotation in truth["annotations"]:
        annotation[hostile] = hostile * annotation.pop("occluded")
    run = oidsql.evaluate(truth, results)
    for path in (run.report(tmp_path / "run.html"), oidsql.compare(run, run).report(tmp_path / "comparison.html")):
        page = visit(path)
        assert (page.locator("b, img").count(), page.locator("script").count()) == (0, 1)
        assert hostile in page.locator("#slices h3").all_inner_texts()
        page.get_by_role("button", name=re.compile("^Class")).click()
        assert len(shown_classes(page)) > 1000
        page.get_by_label("Filter classes").fill(f"{hostile} {truth['annotations'][0]['category_id']} ")
        assert len(shown_classes(page)) == 1


def test_a_comparison_greys_out_noise(demo, tmp_path, visit):
    page = visit(oidsql.compare(demo / "baseline", demo / "improved").report(tmp_path / "c.html"))
    tones = page.eval_on_selector_all(
        "#class-table tbody tr", "rows => rows.map(row => [row.cells[0].textContent, row.className])"
    )
    assert {"Bird": "loss", "Vehicle": "gain", "Tree": "noise"}.items() <= dict(tones).items()
