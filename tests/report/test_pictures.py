"""Galleries, their photographs, and charts."""

import base64
import io
import re
from xml.dom import minidom

import numpy as np
import pytest
from PIL import Image
from support import command, evaluate_case, random_coco, rows

import oidsql

RED, BLUE = (255, 0, 0), (0, 0, 255)


def run_of(*images):
    """Each image is 60 by 40, with one missed box."""
    listed = [{"id": place, "width": 60, "height": 40} | image for place, image in enumerate(images)]
    boxes = [{"image_id": image["id"], "category_id": 1, "bbox": [10, 10, 20, 10]} for image in listed]
    return oidsql.evaluate({"images": listed, "categories": [{"id": 1, "name": "a"}], "annotations": boxes}, [])


def save(path, colour=RED, mode="RGB", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new(mode, (60, 40), colour).save(path, **options)


def photos(run, folder):
    page = run.show("select image_id from images order by 1", image_folder=folder)._repr_html_()
    found = [base64.b64decode(text) for text in re.findall(r'data:image/jpeg;base64,([^"]+)', page)]
    assert all(b"private" not in content for content in found)
    return [Image.open(io.BytesIO(content)) for content in found], page


def colours(pictures, at=(3, 3)):
    return [tuple(255 * (value > 127) for value in picture.getpixel(at)) for picture in pictures]


def test_each_image_gets_its_own_photograph(tmp_path):
    names = ["cam1/0001.jpg", "cam2\\0001.jpg", "0002.jpg", "linked.jpg"]
    run = run_of(*({"file_name": name} for name in names), {"coco_url": "http://example.org/val/far.jpg"})
    folder = tmp_path / "photos"
    save(folder / "cam1/0001.jpg", comment="private")
    save(folder / "cam2/0001.jpg", BLUE)
    save(folder / "labels/0002.png", BLUE)
    save(folder / "rgb/0002.jpeg")
    save(tmp_path / "elsewhere/linked.jpg", BLUE)
    save(folder / "far.jpg")
    (folder / "link").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to(folder)
    assert colours(photos(run, folder)[0]) == [RED, BLUE, RED, BLUE, RED]


def test_photographs_are_turned_and_keep_their_tones(tmp_path):
    stored, exif = Image.new("RGB", (40, 60), BLUE), Image.Exif()
    stored.paste(RED, (0, 30, 40, 60))  # Turned clockwise, the bottom comes to the left.
    exif[0x0112] = 6
    stored.save(tmp_path / "0.jpg", exif=exif)
    Image.fromarray(np.tile(np.linspace(1000, 4000, 60).astype(np.uint16), (40, 1))).save(tmp_path / "1.png")
    save(tmp_path / "2.png", (0, 0, 0, 0), "RGBA")
    found, _ = photos(run_of({}, {}, {}), tmp_path)
    assert colours(found) == [RED, (0, 0, 0), (255, 255, 255)]
    assert colours(found, (-3, 3)) == [BLUE, (255, 255, 255), (255, 255, 255)]


def test_a_file_that_cannot_be_used_loses_only_its_photograph_and_says_why(tmp_path):
    save(tmp_path / "0.jpg")
    (tmp_path / "1.jpg").write_bytes(b"\xff\xd8 cut")
    Image.new("1", (13_000, 13_000)).save(tmp_path / "2.png")
    found, page = photos(run_of({}, {}, {}, {}), tmp_path)
    reasons = ["its file cannot be read", "its file has over 150 million pixels", "no file was found"]
    assert (len(found), re.findall(r"No photograph: (.*?)\.", page)) == (1, reasons)


def test_a_gallery_has_the_querys_rows_in_order_with_their_columns(tmp_path):
    run = oidsql.evaluate(*random_coco(), out=tmp_path / "run")
    query = "select detection_id, '<i>' || image_id as mine from detections where verdict = 'fp' order by score desc, 1"
    command("show", run.path, query, "--limit", 5, "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert re.findall(r"mine <b>&lt;i&gt;(\w+)", page) == [mine[3:] for _, mine in rows(run, query)[:5]]
    assert (page.count(": wrong, ") >= 5, "Only the first 5 rows" in page) == (True, True)
    assert "no id to draw by" in command("show", run.path, "select 1", "--out", tmp_path / "page.html", code=2).stderr


@pytest.mark.parametrize(
    ("case", "drawn", "words"),
    [
        ("cocosegm-random", r'class="fill" d="M[^"]*H', "IoU 0."),
        ("cocokp-random", r'class="dots" d="(M[^M"]*){3}', "OKS 0."),
        ("cocoobb-random", r'class="line" d="M(\S+) (\S+?)L(?!\1 )\S+ (?!\2L)', "IoU 0."),
        ("oidpoints-random", r'class="dots"', "right"),
    ],
)
def test_each_shape_is_drawn_as_it_is(case, drawn, words, tmp_path):
    page = evaluate_case(case, tmp_path).show("from detections where verdict = 'tp'", limit=9)._repr_html_()
    assert re.search(drawn, page)
    assert words in page


def test_charts_are_svg_files_and_the_matrix_of_500_classes_stays_small(tmp_path):
    truth, results = random_coco(images=400, classes=range(500))
    run = oidsql.evaluate(truth, results, out=tmp_path / "run")
    for kind in ("curves", "calibration", "matrix"):
        command("plot", run.path, kind, "--out", tmp_path / "chart.svg")
        chart = minidom.parse(str(tmp_path / "chart.svg")).documentElement
        assert (chart.tagName, chart.namespaceURI) == ("svg", "http://www.w3.org/2000/svg")
    assert float(chart.getAttribute("viewBox").split()[2]) < 1000
    assert "The most confused 24 of" in chart.toxml()


def test_a_kernel_displays_them(demo):
    from nbclient import NotebookClient
    from nbformat import v4

    start = f"import oidsql; a, b = (oidsql.open({str(demo)!r} + name) for name in ('/baseline', '/improved')); "
    cells = {
        start + "a": ("text/html", "Cat"),
        "a.show('from boxes', limit=2)": ("text/html", "<figure>"),
        "a.plot('matrix')": ("image/svg+xml", "Truck"),
        "oidsql.compare(a, b)": ("text/html", "By class, Bird"),
        "oidsql.rank([a, b])": ("text/html", "improved"),
    }
    notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300).execute()
    for cell, (kind, words) in zip(notebook.cells, cells.values(), strict=True):
        assert words in cell.outputs[-1]["data"][kind]
