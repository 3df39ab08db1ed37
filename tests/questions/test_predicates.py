"""A slice depends on what its expressions mean, never on how they are written."""

import random

import pytest
from support import LEFT, RIGHT, Scene, command, command_rows, rows

import oidsql
from oidsql.questions.runs import slices

WEATHERS, LABELS = ["rain", "sun", "it's AND fog", None], ["Car", "Dog"]
# Each test in SQL, and on a row in Python, with None for unknown.
TESTS = [
    ("wx = 'rain'", lambda row: None if row["wx"] is None else row["wx"] == "rain"),
    ("wx = 'it''s AND fog'", lambda row: None if row["wx"] is None else row["wx"] == "it's AND fog"),
    ("cam between 1 and 2", lambda row: 1 <= row["cam"] <= 2),
    ("name = 'Dog'", lambda row: row["label"] == "Dog"),
    ("x_min < 0.45", lambda row: row["x_min"] < 0.45),
    ("occ = 1", lambda row: row["occ"] == 1),
    ("depth > 1", lambda row: None if row["depth"] is None else row["depth"] > 1),
    ("occ is not null", lambda row: True),
    ("cam = occ", lambda row: row["cam"] == row["occ"]),
]
BOX_COLUMNS = ("occ", "depth")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Each image has five places. One holds a box that is found, a box that is missed, a false positive, or nothing."""
    generator, scene = random.Random(0), Scene(tmp_path_factory.mktemp("world"))
    scene.box_header += BOX_COLUMNS
    images = [{"id": f"i{number}", "wx": generator.choice(WEATHERS), "cam": number % 4} for number in range(40)]
    boxes, false_positives = [], []
    for number, image in enumerate(images):
        for left in (0, 0.2, 0.4, 0.6, 0.8):
            row = image | {"label": generator.choice(LABELS), "x_min": left, "score": generator.random()}
            kind, place = generator.choice(["found", "found", "missed", "false", ""]), (left, left + 0.1, 0, 1)
            if kind in ("found", "missed") and number % 5:
                row |= {"occ": generator.randrange(2), "depth": generator.choice([1, 2, 3, None]), "kind": kind}
                boxes.append(row)
                scene.boxes.append([row["id"], row["label"], *place, 0, row["occ"], row["depth"]])
            elif kind == "false":
                false_positives.append(row)
            if kind == "false" or row.get("kind") == "found":
                scene.predictions.append([row["id"], row["label"], row["score"], *place])
    run = scene.evaluate(protocol="oid-v2", images=images, image_list=[image["id"] for image in images])
    return run, images, boxes, false_positives


def predicate(generator, depth):
    if depth == 0 or generator.random() < 0.15:
        return generator.choice(TESTS)
    operator = generator.choice(["and", "or", "and", "or", "not"])
    return (operator, *(predicate(generator, depth - 1) for _ in range(1 if operator == "not" else 2)))


def holds(tree, row):
    if callable(tree[1]):
        return tree[1](row)
    values = [holds(child, row) for child in tree[1:]]
    if tree[0] == "not":
        return None if values[0] is None else not values[0]
    decisive = tree[0] == "or"
    return decisive if decisive in values else None if None in values else not decisive


def spelled(tree, generator, parent="or"):
    """One of many ways to write it, with only the brackets that it needs."""
    if callable(tree[1]):
        always, never = "occ is not null", "(occ = 0 and occ = 1)"
        return generator.choice([tree[0], tree[0], f"({tree[0]} and {always})", f"({never} or {tree[0]})"])
    if tree[0] == "not":
        return f"not {spelled(tree[1], generator, 'not')}"
    children = generator.sample(tree[1:], 2)
    if generator.random() < 0.25:
        other = " or " if tree[0] == "and" else " AND "
        return f"not ({other.join('not ' + spelled(child, generator, 'not') for child in children)})"
    text = f" {generator.choice([tree[0], tree[0].upper()])} ".join(
        spelled(child, generator, tree[0]) for child in children
    )
    return text if parent in ("or", tree[0]) and generator.random() < 0.7 else f"({text})"


def average_precision(hits, misses, total, weight=1):
    ranked = sorted([(score, True) for score in hits] + [(score, False) for score in misses], reverse=True)
    found, precisions = 0, []
    for place, (_, is_hit) in enumerate(ranked, 1):
        found += is_hit
        precisions += [found * weight / (found * weight + place - found)] * is_hit
    return sum(max(precisions[index:]) for index in range(len(precisions))) / total


def by_brute_force(world, is_in):
    """Tries every box's columns on every other row."""
    _, images, boxes, false_positives = world
    choices = [dict(zip(BOX_COLUMNS, values, strict=True)) for values in {(box["occ"], box["depth"]) for box in boxes}]
    chosen, plain, normalized = [box for box in boxes if is_in(box)], [], []
    for label in {box["label"] for box in chosen}:
        members = [box for box in chosen if box["label"] == label]
        misses, eligible = (
            [row["score"] for row in every if row["label"] == label and any(is_in(row | choice) for choice in choices)]
            for every in (false_positives, boxes)
        )
        hits = [box["score"] for box in members if box["kind"] == "found"]
        plain.append(average_precision(hits, misses, len(members)))
        normalized.append(average_precision(hits, misses, len(members), len(eligible) / len(members)))
    empty = [image for image in images if image["id"] not in {box["id"] for box in boxes}]
    return {
        "images": len({box["id"] for box in chosen}) + sum(all(is_in(box | image) for box in boxes) for image in empty),
        "boxes": len(chosen),
        "ap": pytest.approx(sum(plain) / len(plain)) if plain else None,
        "normalized_ap": pytest.approx(sum(normalized) / len(plain)) if plain else None,
    }


def measured(row):
    return {name: row[name] for name in ("images", "boxes", "ap", "normalized_ap")}


@pytest.mark.parametrize("seed", range(12))
def test_equivalent_predicates_give_the_rows_of_a_brute_force_count(seed, world):
    generator = random.Random(seed)
    tree = predicate(generator, 3)
    expected = by_brute_force(world, lambda row: holds(tree, row))
    for wrapper in (
        "{}",
        generator.choice(["coalesce({}, false)", "case when {} then true else false end", "({}) is true"]),
    ):
        where = wrapper.format(spelled(tree, generator))
        assert measured(world[0].slice(where).to_pylist()[0]) == expected, where
    for row in world[0].slice(by=f"{spelled(tree, generator)} as value").to_pylist():
        assert measured(row) == by_brute_force(world, lambda other, row=row: holds(tree, other) is row["value"])


@pytest.mark.parametrize(
    "where",
    [
        "wx = 'rain' and occ = 1",
        "(wx, occ) = ('rain', 1)",
        "wx || occ = 'rain1'",
        "if(occ = 1, wx, 'other') = 'rain'",
        "not (wx != 'rain' or occ = 0) -- a comment",
        "occ = 1 and image_id in (select image_id from images where wx = 'rain')",
        "(wx, occ) in (select 'rain', 1)",
        "wx.concat(occ) = 'rain1'",
        "len(list_filter([occ], lambda flag: flag = 1 and wx = 'rain')) = 1",
        "exists (select 1 where wx = 'rain' and occ = 1)",
        "(select wx = 'rain' and occ = 1)",
        "case when wx = 'rain' then replace(wx, 'rain', '1')::integer = occ else false end",
    ],
)
def test_every_spelling_of_one_slice(where, world):
    expected = by_brute_force(world, lambda row: row["wx"] == "rain" and row["occ"] == 1)
    assert measured(world[0].slice(where).to_pylist()[0]) == expected


def test_each_group_gets_the_false_positives_that_could_be_in_it(world):
    found = world[0].slice("occ = 1 or wx = 'rain'", ["occ", "cam"]).to_pylist()
    assert len(found) == len({(box["occ"], box["cam"]) for box in world[2] if box["occ"] or box["wx"] == "rain"})
    for row in found:

        def is_in(other, row=row):
            return (other["occ"] == 1 or other["wx"] == "rain") and (other["occ"], other["cam"]) == (
                row["occ"],
                row["cam"],
            )

        assert measured(row) == by_brute_force(world, is_in)


def test_a_comparison_with_too_many_values_to_try_says_nothing_of_a_false_positive(world, monkeypatch):
    monkeypatch.setattr(slices, "MOST_PAIRS", 1)
    monkeypatch.setattr(slices, "FEW_VALUES", 1)
    run = world[0]
    ids = [box_id for (box_id,) in rows(run, "select box_id from boxes where x_min * 4 < depth - 1")]
    assert run.slice("not (wx != 'rain' or x_min * 4 >= depth - 1)") == run.slice(f"wx = 'rain' and box_id in {ids}")


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("", "not one SQL"),
        ("wx rain", "not one SQL"),
        ("occ = 1 from boxes", "not one SQL"),
        ("random() < 0.5", "other values each time"),
        ("columns('wx') = 'rain'", "name each"),
    ],
)
def test_what_is_no_plain_condition_is_refused(where, words, world):
    with pytest.raises(oidsql.OidsqlError, match=words):
        world[0].slice(where)


def test_a_group_is_named_by_its_alias_and_text_is_no_alias(world):
    assert world[0].slice(by=['wx as "the ""sky"""', "wx = 'a as b'", '"cam" -- as x']).column_names[:3] == [
        'the "sky"',
        "wx = 'a as b'",
        "cam",
    ]


@pytest.mark.parametrize(
    "query",
    [
        "select '\n--' as text, count(*) as n from boxes",
        '/* first */ create table mine as from "BOXES"; select count(*) as n from mine',
        "select count(*) as n from query('from boxes')",
        "select count(*) as n from query_table('box' || 'es')",
        "with boxes as (from boxes) select count(*) as n from boxes",
    ],
)
def test_a_view_is_found_however_a_query_names_it(query, tmp_path):
    assert Scene(tmp_path, [["a", "Car", *LEFT, 0]]).evaluate().sql(query)["n"].to_pylist() == [1]


def test_a_reports_table_has_a_fixed_order_whatever_its_text_holds(demo, tmp_path):
    values = "from (values (1, 'b'), (1, 'a'), (0, 'c')) as given (n, letter)"
    (tmp_path / "report.toml").write_text(
        f"""[[tables]]\ntitle = "Text"\nsql = "select letter, 'order by' {values}"\n"""
        f"""[[tables]]\ntitle = "Ties"\nsql = "select letter {values} order by n desc limit 1"\n"""
    )
    command("report", demo / "baseline", "--out", tmp_path / "r.md", "--config", tmp_path / "report.toml")
    assert [
        line[2] for line in (tmp_path / "r.md").read_text().splitlines() if line[:4] in ("| a ", "| b ", "| c ")
    ] == list("abca")


class TestSelections:
    @pytest.fixture
    def run(self, tmp_path):
        """Four boxes. Down the scores: a tight hit, a false positive, a hit at IoU 0.6, and a tight hit."""
        truth = [{"boxes": [[0, 0, 100, 100]], "labels": [1]}] * 4
        boxes = [[0, 0, 100, 100], [200, 200, 300, 300], [0, 0, 100, 60], [0, 0, 100, 100]]
        found = [
            {"boxes": [box], "labels": [1], "scores": [score]}
            for box, score in zip(boxes, (0.9, 0.8, 0.7, 0.6), strict=True)
        ]
        return oidsql.evaluate(truth, found, iou=[0.5, 0.75], out=tmp_path / "run")

    def test_a_detection_outside_the_selection_is_no_hit(self, run):
        sure = "with sure as (from detections where score >= 0.85) "
        sure += "select ap, recall from {}('boxes', some_detections := 'sure')"
        for macro in ("ap_of", "class_ap_of"):
            assert rows(run, sure.format(macro)) == [(pytest.approx(26 / 101), 0.25)]

    def test_the_selection_can_have_any_name(self, run):
        for name in ("chosen", "members", "hits"):
            assert rows(run, f"with {name} as (from boxes where box_id = 1) select boxes from ap_of('{name}')") == [
                (1,)
            ]

    def test_a_curve_is_drawn_in_the_lane_that_is_asked_for(self, run):
        strict = "with strict as (from boxes_at(0.75)) select recall, precision from curves_of('strict', iou := 0.75)"
        assert rows(run, strict) == [(0.25, 1), (0.5, 0.5)]
        assert rows(run, "select recall, precision from curves_of()") == [(0.25, 1), (0.5, 0.75), (0.75, 0.75)]

    @pytest.mark.parametrize(
        "query",
        [
            "with mine as (from boxes_at(0.75)) from curves_of('mine')",
            "with mine as (from boxes_at(0.75)) from ap_of('mine')",
            "with mine as (from boxes_at(0.5, range_name := 'small')) from class_ap_of('mine')",
            "with mine as (from detections_at(0.75)) from curves_of(some_detections := 'mine')",
            "with mine as (from boxes_at(0.75)) from curves_of('mine', range_name := 'all')",
            "with mine as (from boxes_at(0.75)) from curves_of('mine', iou := 0.5)",
        ],
    )
    def test_rows_of_another_lane_are_refused(self, query, run):
        with pytest.raises(oidsql.OidsqlError, match="not those of the threshold"):
            run.sql(query)

    def test_each_recall_says_what_it_is(self, run):
        assert (run.per_class["recall"][0].as_py(), run.slice(per_class=True)["recall"][0].as_py()) == (0.75, 0.625)
        assert "averaged over the thresholds 0.5 to 0.75" in command("slice", run.path, "--per-class").stdout
        assert "boxes found at 0.75" in command("slice", run.path, "--figure", "AP75").stdout
        assert "recall are of all scores, at 0.5" in command("evaluate", run.path).stdout
        meanings = {
            row["relation"][:5]: row["description"]
            for row in command_rows("sql", run.path)
            if row["column"] == "recall"
        }
        assert "averaged" in meanings["ap_of"]
        assert "one threshold" in meanings["count"]


def test_joined_tables_add_up(tmp_path):
    run = Scene(tmp_path, [["a", "Car", *LEFT, 0], ["b", "Car", *RIGHT, 0]]).evaluate()
    run.join_images([{"id": "a", "wx": "rain", "cam": 1}]).join_images([{"id": "a", "cam": 2}])
    assert rows(run, "select wx, cam from images where image_id = 'a'") == [("rain", 2)]


def test_joined_sizes_give_the_geometry_and_cannot_contradict_the_run(tmp_path):
    scene, sizes = Scene(tmp_path, [["a", "Car", *LEFT, 0]]), [{"id": "a", "width": 400, "height": 100}]
    assert rows(scene.evaluate().join_images(sizes), "select pixel_area, aspect_ratio from boxes") == [(2500, 4)]
    with pytest.raises(oidsql.OidsqlError, match="another size"):
        scene.evaluate(images=[sizes[0] | {"width": 800}]).join_images(sizes)
