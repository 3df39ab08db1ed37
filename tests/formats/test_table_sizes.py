"""Columns that could be a box's size or its image's, and rows that only stand for an empty image."""

import pytest
from support import refusal, rows, write_csv

import oidsql

# Both boxes are 40 by 20, in images of 200 by 100.
FOUND = [{"image": image, "class": "cat", "bbox": [120, 20, 40, 20], "score": 0.9} for image in "ab"]


def table(folder, header, *lines):
    cells = [line.split(",") for line in lines] if len(lines) > 1 else [[name, *lines[0].split(",")] for name in "ab"]
    return write_csv(folder / "t.csv", ["image", *header.split(",")], cells)


def run(truth, found=FOUND, **options):
    return oidsql.evaluate(truth, found, protocol="coco-bbox", **options)


def sizes(evaluated):
    return rows(evaluated, "select image_id, width, height from images order by image_id")


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("width,height,x,y,obj_width,obj_height", "200,100,120,20,40,20"),
        ("width,height,x,y,w_box,h_box", "200,100,120,20,40,20"),
        ("width,height,cx,cy,bw,bh", "200,100,140,30,40,20"),
        ("w,h,x,y,width,height", "200,100,120,20,40,20"),
        ("width,height,x,y,w,h", "200,100,120,20,40,20"),
        ("width,height,x,y,x2,y2", "200,100,120,20,160,40"),
        ("width,height,left,top,xmax,ymax", "200,100,120,20,160,40"),
        ("img_w,img_h,x,y,width,height,vx,vy", "200,100,120,20,40,20,1,1"),
        ("width,height,x,y,w,h,x2,y2", "200,100,120,20,40,20,160,40"),
    ],
)
def test_the_boxs_size_is_told_from_the_images(header, values, tmp_path):
    evaluated = run(table(tmp_path, f"class,{header}", f"cat,{values}"))
    assert evaluated.summary["AP"] == pytest.approx(1)
    assert sizes(evaluated) == [("a", 200, 100), ("b", 200, 100)]


@pytest.mark.parametrize(
    ("names", "values", "columns"),
    [("face_w,face_h", "40,20", "bbox_w=face_w,bbox_h=face_h"), ("xb,yb", "160,40", "x2=xb,y2=yb")],
)
def test_an_unknown_pair_inside_the_bare_size_is_refused_with_both_readings(names, values, columns, tmp_path):
    truth = table(tmp_path, f"class,width,height,x,y,{names}", f"cat,200,100,120,20,{values}")
    message = refusal(truth, FOUND)
    assert f"--columns {columns}" in message
    assert "--columns bbox_w=width,bbox_h=height" in message
    assert run(truth, columns=columns).summary["AP"] == pytest.approx(1)


def test_sizes_in_the_table_convert_fractions_and_keep_their_columns(tmp_path):
    lines = "a,cat,200,100,120,20,160,40", "b,cat,200,100,120,20,160,40", "e,,,,,,,"
    found = [{"image": name, "class": "cat", "cx": 0.7, "cy": 0.3, "w": 0.2, "h": 0.2, "score": 1} for name in "ab"]
    evaluated = run(table(tmp_path, "class,width,height,xmin,ymin,xmax,ymax", *lines), found, units="fractions")
    assert evaluated.summary["AP"] == pytest.approx(1)
    assert sizes(evaluated) == [("a", 200, 100), ("b", 200, 100), ("e", None, None)]
    assert rows(evaluated, "select distinct source_width from boxes") == [(200,)]


@pytest.mark.parametrize("second", ["b,cat,40,20,120,20,160,40", "a,cat,300,300,120,20,160,40"])
def test_a_boxs_own_size_or_sizes_that_disagree_are_not_the_images(second, tmp_path):
    truth = table(tmp_path, "class,width,height,xmin,ymin,xmax,ymax", "a,cat,40,20,120,20,160,40", second)
    assert {width for _, width, _ in sizes(run(truth))} == {None}


@pytest.mark.parametrize(
    ("more", "classes"),
    [
        (["e,background,0,0,0,0", "f,No finding,0,0,1,1", "g,no_object,-1,-1,-1,-1", "h,,0,0,0,0"], ["cat"]),
        (["e,background,0,0,0,0", "f,background,5,5,50,50"], ["background", "cat"]),
        (["e,dog,0,0,1,1"], ["cat", "dog"]),
    ],
)
def test_a_placeholder_box_is_no_object(more, classes, tmp_path):
    lines = "a,cat,120,20,160,40", "b,cat,120,20,160,40", *more
    evaluated = run(table(tmp_path, "class,xmin,ymin,xmax,ymax", *lines))
    assert sorted(row["label"] for row in evaluated.class_rows) == classes
    assert len(sizes(evaluated)) == len(lines)
