"""What only a browser shows: sorting, filtering, enlarging, print and phones."""

import base64
import io
import itertools
import os
import re
import shutil

import pytest
from pypdf import PdfReader
from support import random_coco, random_scene, write_json

import oidsql

# So that each browser starts once.
pytestmark = pytest.mark.xdist_group("browsers")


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
    return page.eval_on_selector_all(
        "#class-table tbody tr:not([hidden], .total)", "rows => rows.map(row => row.dataset.name)"
    )


def test_the_class_table_sorts_filters_and_opens_by_keyboard(demo, visit):
    page, by_class = visit(demo / "report.html"), oidsql.open(demo / "baseline").to_dict()["per_class"]
    page.locator("#class-table th[data-key=ap]").press("Enter")
    assert shown_classes(page) == sorted(by_class, key=by_class.get, reverse=True)
    page.keyboard.press("Enter")
    assert shown_classes(page) == sorted(by_class, key=by_class.get)
    page.get_by_label("Filter classes").press_sequentially("ca")
    assert sorted(shown_classes(page)) == ["Car", "Cat"]
    page.get_by_label("Fewest boxes").fill("100")
    assert shown_classes(page) == ["Car"]

    curve = page.locator("#class-table tbody tr:not([hidden]) .plot").first
    assert not curve.is_visible()
    page.locator("#class-table tbody tr:not([hidden]) summary").first.press("Enter")
    assert curve.locator(".trace").bounding_box()["width"] > 50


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
    assert (page.locator("#class-table tbody tr").count(), page.locator(".filter:visible").count()) == (13, 0)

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
        category["name"] = f"{hostile} {category['id']}."
    for annotation in truth["annotations"]:
        annotation[hostile] = hostile * annotation.pop("occluded")
    run = oidsql.evaluate(truth, results)
    for path in (
        run.report(tmp_path / "run.html"),
        oidsql.compare(run, run, intervals=False).report(tmp_path / "comparison.html"),
    ):
        page = visit(path)
        assert (page.locator("b:not(.values b), img").count(), page.locator("script").count()) == (0, 1)
        assert hostile in page.locator("#slices h3").all_inner_texts()
        frame = page.locator(".scroll:has(#class-table)")
        frame.evaluate("node => node.scrollTop = 900")
        page.locator("#class-table th[data-key=name]").press("Enter")
        assert (len(shown_classes(page)) > 1000, frame.evaluate("node => node.scrollTop")) == (True, 0)
        page.get_by_label("Filter classes").fill(f"{hostile} {truth['annotations'][0]['category_id']}.")
        assert len(shown_classes(page)) == 1


def test_a_comparison_greys_out_noise(demo, tmp_path, visit):
    page = visit(oidsql.compare(demo / "baseline", demo / "improved").report(tmp_path / "c.html"))
    tones = page.eval_on_selector_all(
        "#class-table tbody tr", "rows => rows.map(row => [row.cells[0].textContent, row.className])"
    )
    assert {"Bird": "loss", "Vehicle": "gain", "Tree": "noise"}.items() <= dict(tones).items()


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """The report of 120 classes, whose names have no digits, and its comparison with a worse run."""
    folder, (truth, results) = tmp_path_factory.mktemp("many"), random_coco(images=200, classes=range(120))
    for category in truth["categories"]:
        category["name"] = "a class named " + "".join("abcdefghij"[int(digit)] for digit in str(category["id"]))
    run = oidsql.evaluate(truth, results)
    comparison = oidsql.compare(run, oidsql.evaluate(truth, results[::2]))
    return run.report(folder / "run.html"), comparison.report(folder / "comparison.html")


def test_a_findings_link_leads_to_its_rows_and_the_filter_matches_only_what_is_shown(many, visit):
    page = visit(many[0])
    page.get_by_label("Filter classes").fill("7")
    assert shown_classes(page) == []
    finding = page.locator(".findings li", has_text="with 5 or more boxes")
    finding.get_by_role("link").click()
    assert shown_classes(page)[:3] == re.findall(r"a class named \w+", finding.inner_text())


def test_a_class_opens_under_each_of_its_parents(tmp_path, visit):
    animal = {"LabelName": "Animal", "Subcategory": [{"LabelName": "Dog"}, {"LabelName": "Cat"}]}
    parents = [{"LabelName": "Toy", "Subcategory": [animal]}, {"LabelName": "Car", "Subcategory": [animal]}]
    hierarchy = write_json(tmp_path / "tree.json", {"LabelName": "root", "Subcategory": parents})
    page = visit(random_scene(tmp_path).evaluate(hierarchy=hierarchy).report(tmp_path / "page.html"))
    page.get_by_role("button", name="Expand all").click()
    assert page.locator(".tree .node-name:visible", has_text="Dog").count() == 2


def test_tags_stay_apart_and_legible_and_a_picture_enlarges(demo, visit):
    page = visit(demo / "report.html", viewport={"width": 390, "height": 800})
    for picture in page.locator(".picture").all():
        tags = picture.locator(".tag").evaluate_all("tags => tags.map(tag => tag.getBoundingClientRect())")
        assert min(tag["height"] for tag in tags) >= 15
        for one, other in itertools.combinations(tags, 2):
            assert abs(one["x"] - other["x"]) >= one["width"] or abs(one["y"] - other["y"]) >= one["height"]
    page.set_viewport_size({"width": 1200, "height": 800})
    small = picture.bounding_box()["width"]
    picture.click()
    assert picture.bounding_box()["width"] > 2 * small
    page.keyboard.press("Escape")
    assert picture.bounding_box()["width"] == small


class Chromium:
    def __init__(self, visit):
        self.visit = visit

    def on_a_phone(self, path, script):
        return self.visit(path, viewport={"width": 390, "height": 800}).evaluate(f"() => {{{script}}}")

    def printed(self, path):
        return self.visit(path).pdf()


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def on_a_phone(self, path, script):
        """Its window cannot be that narrow, but a frame can."""
        (outer := path.with_name("phone.html")).write_text(f'<iframe src="{path.name}" width="390" height="800">')
        self.driver.navigate(outer.as_uri())
        self.driver.switch_to_frame(0)
        return self.driver.execute_script(script)

    def printed(self, path):
        self.driver.navigate(path.as_uri())
        return base64.b64decode(self.driver._send_message("WebDriver:Print", {}, key="value"))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    marionette = pytest.importorskip("marionette_driver.marionette")
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    folder = tmp_path_factory.mktemp("firefox")
    places = {"gecko_log": str(folder / "log"), "workspace": str(folder)}
    driver = marionette.Marionette(bin=path, port=0, headless=True, app_args=["--offline"], **places)
    driver.start_session()
    yield Firefox(driver)
    driver.cleanup()


@pytest.fixture(params=["chromium", "firefox"])
def either(request):
    return (
        request.getfixturevalue("firefox") if request.param == "firefox" else Chromium(request.getfixturevalue("visit"))
    )


def test_on_a_phone_the_change_is_in_sight_and_names_stay_beside_their_figures(many, either):
    ends = (
        "return Array.from(document.querySelectorAll('#slices td.change'), cell => cell.getBoundingClientRect().right)"
    )
    assert 100 < max(either.on_a_phone(many[1], ends)) <= 390
    scrolled = """
        const frame = document.querySelector(".scroll:has(#class-table)");
        frame.scrollLeft = 999;
        const name = frame.querySelector("tbody th");
        return [frame.scrollLeft, name.getBoundingClientRect().left, document.body.scrollWidth];
    """
    moved, name_at, width = either.on_a_phone(many[0], scrolled)
    assert (moved > 100, name_at >= 0, width <= 390) == (True, True, True)


def test_in_print_each_page_of_classes_has_the_headings(many, either):
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(either.printed(many[0]))).pages]
    of_classes = [text for text in sheets if len(re.findall(r"\d to [01]\.\d|\N{EN DASH} ?\d", text)) > 15]
    assert len(of_classes) > 1
    assert all("Precision" in text for text in of_classes)
