"""The parameters of each step of `pipeline.py`. Where protocols differ in a whole rule, `file` chooses a template."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from oidsql.engine.step import Chosen, Step
from oidsql.model.dataset import Dataset, PackedKey, Placing
from oidsql.model.geometry import Geometry
from oidsql.model.protocol import Cap, Figure, Judging, Matching, Scoring
from oidsql.scoring.ranking import Ranking


class Boxes(Step, frozen=True):
    template = "expand/boxes"
    objects: str
    placing: Placing
    expands: bool
    most_copies: int
    pair_key: PackedKey
    geometry: Geometry
    judging: Judging
    matching: Matching


class Verified(Chosen, frozen=True):
    labels: str
    expands: bool
    pair_key: PackedKey
    matching: Matching


class Shapes(Chosen, frozen=True):
    """A step that changes or checks the shapes of `boxes` or `candidates`."""

    data: Dataset
    geometry: Geometry
    judging: Judging
    matching: Matching


class Candidates(Step, frozen=True):
    template = "filter/candidates"
    detections: str
    images: str
    placing: Placing
    shape_macros: str
    pair_key: PackedKey
    match_ties: PackedKey
    judging: Judging
    matching: Matching
    # A test or a join that no row can fail is left out.
    excludes_images: bool
    excludes_classes: bool
    may_be_flat: bool
    caps_first: bool
    # The table of `CapCuts`, where the cap is exceeded.
    cuts: str | None = None


class CapCuts(Step, frozen=True):
    template = "filter/cap_cuts"
    candidates: str
    cap: Cap


class MostPairs(Step, frozen=True):
    template = "check/most_pairs"
    most: int


class Pairs(Chosen, frozen=True):
    geometry: Geometry
    matching: Matching
    # The first and last stage of the boxes to compare.
    stages: tuple[int, int]
    # Pairs that overlap too little explain a verdict.
    keeps_near_misses: bool


class BestBox(Step, frozen=True):
    template = "match/best_box"
    stage: int
    # Whether there are several lanes, each of which is matched alone.
    by_lane: bool = False


class GreedyRound(Step, frozen=True):
    template = "match/greedy_round"
    has_choices: bool
    # The table of the round before.
    previous: str | None = None


class GreedyRounds(Step, frozen=True):
    template = "match/greedy_rounds"
    first: str
    # It reads the round before as `last_round`.
    later: str


class GreedyWins(Step, frozen=True):
    template = "match/greedy_wins"
    round: str


class Judged(Chosen, frozen=True):
    matching: Matching
    # Whether any detection is excluded before the labels are looked at.
    excludes_early: bool
    explains: bool


class Outcomes(Step, frozen=True):
    template = "match/outcomes"
    matches: str
    matching: Matching
    # The columns that order equal scores, and any others that later steps read.
    ties: Mapping[str, PackedKey]
    also: Sequence[str]


class OfMatches(Chosen, frozen=True):
    """A step that counts or explains what matching found."""

    geometry: Geometry
    matching: Matching
    scoring: Scoring


class ClassCurves(Step, frozen=True):
    template = "rank/class_curves"
    outcomes: str
    # The first and last class_key.
    classes: tuple[int, int]
    is_pool: bool
    # The column that orders equal scores.
    tie: str
    # Whether the false positives of classes without boxes are ranked.
    keeps_empty_classes: bool
    ranking: Ranking


class SampledPoints(Step, frozen=True):
    template = "rank/sampled_points"
    # A cap below the protocol's, if there is one.
    cap: int | None
    is_pool: bool
    ranking: Ranking


class TiedHits(Step, frozen=True):
    template = "metrics/tied_hits"
    outcomes: str
    stride: int


class BestF1(Step, frozen=True):
    template = "metrics/best_f1"
    outcomes: str
    matching: Matching


class RankedHits(Step, frozen=True):
    template = "check/ranked_hits"
    judging: Judging
    matching: Matching
    scoring: Scoring


class ClassMetrics(Step, frozen=True):
    template = "metrics/class_metrics"
    data: Dataset
    judging: Judging
    matching: Matching
    scoring: Scoring


class Summary(Step, frozen=True):
    template = "metrics/summary"
    figures: Sequence[Figure]
    matching: Matching


class SummaryWithTallies(Summary, frozen=True):
    template = "metrics/summary_with_tallies"
    caps: Sequence[int]


class Counts(Step, frozen=True):
    template = "metrics/counts"
    detections: int
