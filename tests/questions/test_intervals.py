"""Intervals claim no more than the images show."""

import math

import pytest
from coverage_of_intervals import coverage
from draws import Population
from support import LEFT, SHARED, Scene, command, command_rows, needs_real_data, street

import oidsql


def cars(folder, images, found):
    """One car in each image, and no false positive, so AP is a share."""
    boxes = [[f"{number * 37 % 101:03}", "Car", *LEFT, 0] for number in range(images)]
    return Scene(folder, boxes, [[boxes[number][0], "Car", 0.9, *LEFT] for number in found]).evaluate(
        out=folder / "run"
    )


def bounds(row):
    return row["ap_low"], row["ap_high"]


def test_a_share_gets_students_interval_and_as_a_class_wilsons(tmp_path):
    run = cars(tmp_path, 41, range(20))
    share = 20 / 41
    margin = 2.021075 * math.sqrt(share * (1 - share) / 40)  # t at 40 degrees of freedom.
    assert bounds(command_rows("slice", run.path, "--intervals")[0]) == pytest.approx(
        (share - margin, share + margin), abs=1e-5
    )
    for end in bounds(run.slice(per_class=True, intervals=True).to_pylist()[0]):
        assert abs(end - share) / math.sqrt(end * (1 - end) / 40) == pytest.approx(1.959964)


def test_few_images_give_no_interval_and_no_spread_gives_no_certainty(tmp_path):
    assert bounds(cars(tmp_path / "a", 19, range(9)).slice(intervals=True).to_pylist()[0]) == (None, None)
    perfect = cars(tmp_path / "b", 30, range(30)).slice(intervals=True).to_pylist()[0]
    assert bounds(perfect) == pytest.approx((30 / (30 + 1.959964**2), 1))
    lone = cars(tmp_path / "c", 1, [0])
    assert bounds(lone.slice(per_class=True, intervals=True).to_pylist()[0]) == pytest.approx(
        (1 / (1 + 1.959964**2), 1)
    )
    assert ">0.207 to 1.000<" in lone.report(tmp_path / "report.html").read_text()


def test_a_difference_is_paired_and_needs_five_images(tmp_path):
    a, b = cars(tmp_path / "a", 41, range(41)), cars(tmp_path / "b", 41, range(20))
    summary, share = oidsql.compare(a, b).summary, 21 / 41
    margin = 2.021075 * math.sqrt(share * (1 - share) / 40)
    assert [summary[name] for name in ("low", "high", "is_significant")] == pytest.approx(
        [-share - margin, -share + margin, True], abs=1e-5
    )
    assert [oidsql.compare(a, a).summary[name] for name in ("low", "high", "is_significant")] == [0, 0, False]
    few = cars(tmp_path / "c", 4, range(4)), cars(tmp_path / "d", 4, [])
    assert [oidsql.compare(*few).per_class[name].to_pylist() for name in ("low", "is_significant")] == [[None], [False]]
    assert "too few images" in command("compare", few[0].path, few[1].path).stdout


def test_among_many_rows_only_a_real_change_is_significant():
    a = oidsql.evaluate(**street(1500, seed=1))
    b = oidsql.evaluate(**street(1500, seed=2, fades=lambda image, _: image["camera"] == 7))
    found = oidsql.compare(a, b).slice(by="camera").to_pylist()
    assert sum(not row["low"] <= 0 <= row["high"] for row in found if row["low"] is not None) > 1
    assert [row["camera"] for row in found if row["is_significant"]] == [7]


def test_repeated_frames_add_no_evidence_whether_or_not_the_clips_are_named(caplog):
    once, again = (oidsql.evaluate(**street(60, frames=frames)) for frames in (1, 30))
    wanted = once.slice(intervals=True).to_pylist()[0]
    assert not caplog.messages
    width = wanted["ap_high"] - wanted["ap_low"]

    def ratio(**options):
        low, high = bounds(again.slice(intervals=True, **options).to_pylist()[0])
        return (high - low) / width

    assert ratio(cluster_by="clip") == pytest.approx(1, abs=0.03)
    assert ratio(cluster_by="image_id") == pytest.approx(30**-0.5, abs=0.03)
    assert not caplog.messages
    assert 0.85 < ratio() < 1.4
    assert "--cluster-by" in caplog.messages[0]
    other = oidsql.evaluate(**street(60, seed=5, frames=30))
    assert not any(oidsql.compare(again, other).slice(by="camera")["is_significant"].to_pylist())


def test_clusters_are_of_whole_images_and_only_for_intervals():
    run = oidsql.evaluate(**street(5))
    for options, fault in (({"intervals": True}, "groups whole images"), ({}, "only to intervals")):
        with pytest.raises(oidsql.OidsqlError, match=fault):
            run.slice(cluster_by="parked", **options)


@needs_real_data
def test_intervals_cover_88_to_98_times_in_100_on_a_real_detector():
    shares = coverage(Population(SHARED / "data" / "voc" / "voc2007-test"), "voc2007", sets=120, images=70)
    assert {name: share for name, share in shares.items() if not 0.88 <= share <= 0.98} == {}
