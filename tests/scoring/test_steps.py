"""Each core step alone: rows given, and rows expected."""

import duckdb
import pytest

import oidsql
from oidsql.loading.lineage import Lineage
from oidsql.model.dataset import PackedKey, Placing
from oidsql.model.protocol import Cap
from oidsql.model.reasons import REASONS
from oidsql.scoring import steps
from oidsql.scoring.ranking import Ranking

OID = oidsql.PROTOCOLS["oid-challenge"]
PAIR_KEY = PackedKey((("image_key", 10), ("class_key", 1)), "integer")
CORNERS = Placing("xyxy", is_scaled=False, edge=0)
ANIMAL, DOG, CAT = 0, 1, 2


def rows_of(step, columns, **tables):
    """Each table is its column names, with any constant ones as `value as name`, and then its rows."""
    db = duckdb.connect()
    db.execute(f"create type reason as enum {REASONS!r}")
    for name, (names, *rows) in tables.items():
        given = ", ".join(item for item in names.split(", ") if " as " not in item)
        values = ", ".join(
            f"({', '.join(f'{item}::double' if type(item) is float else repr(item) for item in row)})" for row in rows
        )
        db.execute(
            f"create table {name} as select {names} from (values {values.replace('None', 'null')}) as given ({given})"
        )
    return db.execute(f"select {columns} from ({step}) order by all").fetchall()


LINEAGE = (
    "class_key, target_key, is_upward, place, null as exclusion",
    *((key, key, way, 0) for key in (ANIMAL, DOG, CAT) for way in (True, False)),
    (DOG, ANIMAL, True, 1),
    (CAT, ANIMAL, True, 1),
    (ANIMAL, DOG, False, 1),
    (ANIMAL, CAT, False, 2),
)
IMAGES = ("image_key, null as exclusion, image_key + 0 as image_rank, 0 as image_row", (1,), (2,))


def test_lineage_goes_up_and_down():
    found = rows_of(
        Lineage("classes", expands=True),
        "class_key, target_key, is_upward, place",
        classes=("class_key, null as exclusion", (ANIMAL,), (DOG,), (CAT,)),
        input_ancestors=("class_key, ancestor_key", (DOG, ANIMAL), (CAT, ANIMAL)),
    )
    assert found == sorted(LINEAGE[1:])


def test_a_box_is_copied_to_its_ancestors_and_a_group_waits_for_the_second_stage():
    objects = (
        "object_row, class_key, group_flag, 1 as image_key, 0 as x_min, 0 as y_min, 4 as x_max, 2 as y_max, "
        "0 as crowd_flag, null::double as area, null as is_mask_row",
        (1, DOG, 0),
        (2, ANIMAL, 1),
    )
    step = steps.Boxes("objects", CORNERS, True, 10, PAIR_KEY, OID.geometry, OID.judging, OID.matching)
    found = rows_of(
        step,
        "box_id, class_key, is_copy, stage, counted_lanes, width",
        objects=objects,
        part_images=IMAGES,
        lineage=LINEAGE,
    )
    assert found == [(10, DOG, False, 0, 1, 4), (11, ANIMAL, True, 0, 1, 4), (20, ANIMAL, False, 1, 1, 4)]


def test_presence_verifies_the_classes_above_and_absence_those_below():
    found = rows_of(
        steps.Verified("filter/verified", "labels", True, PAIR_KEY, OID.matching),
        "image_key, class_key, is_present, has_box",
        labels=("image_key, class_key, confidence, null::boolean as is_exhaustive", (1, DOG, 1), (2, ANIMAL, 0)),
        boxes=("image_key, class_key, null as exclusion", (1, ANIMAL)),
        part_images=IMAGES,
        lineage=LINEAGE,
    )
    assert found == [
        (1, ANIMAL, True, True),
        (1, DOG, True, False),
        *((2, key, False, False) for key in (ANIMAL, DOG, CAT)),
    ]


def test_a_cap_cuts_only_where_it_is_exceeded_and_a_flat_box_takes_no_place():
    candidates = (
        "pair_key, score, tie, shape_exclusion, null as image_exclusion, null as class_exclusion",
        *((1, 0.9, 1, "flat box"), (1, 0.8, 2, None), (1, 0.7, 4, None), (1, 0.7, 3, None)),
        *((2, 0.5, 5, None), (2, 0.4, 6, None)),
    )
    assert rows_of(steps.CapCuts("candidates", Cap(2, "image_and_class")), "*", candidates=candidates) == [(1, 0.7, 3)]


def test_overlap_is_iou_but_against_a_group_the_share_inside():
    shape = "x_min, x_max, 0 as y_min, 1 as y_max, x_max - x_min as width, 1 as height, 1 as pair_key"
    found = rows_of(
        steps.Pairs("geometry/box/pairs", OID.geometry, OID.matching, (0, 1), keeps_near_misses=True),
        "box_id, overlap, lanes",
        candidates=(
            f"detection_id, {shape}, 1 as score, 1 as tie, null as early_exclusion, null as late_exclusion",
            (1, 0, 4),
        ),
        boxes=(
            f"box_id, is_group, {shape}, null as exclusion, 0 as stage, "
            "1 as counted_lanes, 1 as open_lanes, false as absorbs",
            *((1, False, 0, 8), (2, False, 1, 16), (3, True, 1, 16), (4, False, 4, 8)),
        ),
    )
    assert found == [(1, 4 / 8, 1), (2, 3 / 16, 0), (3, 3 / 4, 1)]


# The second detection overlaps the first box most, and the second box enough.
CONTEST = (
    "detection_id, score, box_id, overlap, 1 as lanes, 1 as counted_lanes, 0 as stage, false as absorbs, "
    "0 as tie, 0 as box_tie",
    *((1, 0.9, 1, 0.6), (2, 0.8, 1, 0.9), (2, 0.8, 2, 0.7)),
)


def test_best_box_matching_has_no_second_choice():
    assert rows_of(steps.BestBox(0), "detection_id, box_id, hit_lanes", pairs=CONTEST) == [(1, 1, 1)]


def test_greedy_matching_finds_it_in_the_next_round():
    first = steps.GreedyRound(has_choices=True)
    tables = {"pairs": CONTEST, "tangled_boxes": ("box_id", (1,), (2,))}
    assert rows_of(steps.GreedyWins(f"({first})"), "detection_id, box_id", **tables) == [(1, 1)]
    second = steps.GreedyRound(has_choices=True, previous=f"({first})")
    assert rows_of(steps.GreedyWins(f"({second})"), "detection_id, box_id", **tables) == [(2, 2)]


def test_a_detection_is_a_hit_a_false_positive_or_neither():
    found = rows_of(
        steps.Outcomes("matches", OID.matching, {}, ["detection_id"]),
        "detection_id, hit_lanes, miss_lanes",
        judged=(
            "detection_id, exclusion, 1 as open_lanes, 0 as class_key, 1 as score",
            (1, None),
            (2, None),
            (3, None),
            (4, "flat box"),
        ),
        matches=("detection_id, lanes, hit_lanes, false as is_group_hit", (1, 1, 1), (2, 1, 0)),
    )
    assert found == [(1, 1, 0), (2, 0, 0), (3, 0, 1), (4, 0, 0)]


def test_the_worked_example_of_the_readme():
    ranking = Ranking(OID.replace(thresholds=(0.5, 0.75)), [0])
    found = rows_of(
        steps.ClassCurves("outcomes", (0, 0), False, "class_tie", True, ranking),
        "threshold_index, found, ap",
        outcomes=(
            "score, hit_lanes, miss_lanes, 0 as class_key, 0 as class_tie, false as is_group_hit",
            *((0.5, 0b11, 0), (0.6, 0b01, 0b10), (0.7, 0, 0b11), (0.8, 0, 0b11), (0.9, 0b11, 0)),
        ),
        tallies=("class_key, tally, range_index, amount", (0, "objects", 0, 4)),
    )
    assert found == [(0, 3, pytest.approx(0.55)), (1, 2, pytest.approx(0.35))]
