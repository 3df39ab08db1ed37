import pytest
from support import command, command_rows, street

import oidsql


@pytest.fixture(scope="module")
def epochs(tmp_path_factory):
    """The first is weak at night. The other two are equally good."""
    folder = tmp_path_factory.mktemp("epochs")
    shapes = {"1": {"fades": lambda image, _: image["night"]}, "2": {"seed": 1}, "<b>3": {"seed": 2}}
    return [oidsql.evaluate(**street(200, **shape), out=folder / name / "run") for name, shape in shapes.items()]


def test_the_best_comes_first_and_each_difference_is_from_it(epochs):
    found = command_rows("rank", *(run.path for run in epochs))
    ordered = sorted(epochs, key=lambda run: -run.headline)
    assert [row["run"] for row in found] == [f"{run.path.parent.name}/run" for run in ordered]
    assert [row["difference"] for row in found] == pytest.approx(
        [run.headline - ordered[0].headline for run in ordered]
    )
    assert [row["is_significant"] for row in found] == [False, False, True]
    paired, alone = oidsql.compare(ordered[0], ordered[2]).summary, ordered[2].slice(intervals=True).to_pylist()[0]
    assert (found[2]["low"], found[2]["ap_low"]) == pytest.approx((paired["low"], alone["ap_low"]))


def test_each_group_has_its_own_order_and_the_page_its_trend(epochs, tmp_path):
    standings = oidsql.rank(dict(zip(("one", "two", "<b>"), epochs, strict=True)), by="night")
    found = standings.table.to_pylist()
    assert [(row["night"], row["run"]) for row in found if row["is_significant"]] == [(True, "one")]
    page = standings.report(tmp_path / "rank.html").read_text()
    assert page.count("<polyline") == 3 and "<b>" not in page
    assert "| one |" in standings.report(tmp_path / "rank.md").read_text()


def test_runs_that_cannot_be_ranked_are_named(epochs, tmp_path):
    oidsql.evaluate(**street(30), out=tmp_path / "other")
    assert (
        "run and other: The runs have different" in command("rank", epochs[0].path, tmp_path / "other", code=2).stderr
    )
    assert "named twice" in command("rank", epochs[0].path, epochs[0].path, code=2).stderr
