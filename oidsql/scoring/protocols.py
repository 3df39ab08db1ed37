"""Every protocol, as a declaration over the shared steps."""

import math

from oidsql.geometry.box import Box
from oidsql.geometry.box_pair import BoxPair
from oidsql.geometry.keypoints import Keypoints
from oidsql.geometry.label import Label
from oidsql.geometry.mask import Mask
from oidsql.geometry.oriented_box import OrientedBox
from oidsql.geometry.point import Point
from oidsql.geometry.segment import Segment
from oidsql.model.protocol import Cap, Figure, Flag, Judging, Kind, Matching, Protocol, Range, Ratio, Reference, Scoring

# TensorFlow's evaluators reverse an ascending sort twice, which gives these orders among equal scores.
_TENSORFLOW = Protocol(
    name="",
    title="",
    geometry=Box(),
    judging=Judging(cap=Cap(10_000, "image_and_class"), drops="flat"),
    matching=Matching(match_ties=("-detection_id",)),
    scoring=Scoring(
        figures=(Figure("mAP"),),
        rank_ties=("-image_rank", "-is_group_hit", "detection_id"),
        pool_ties=("-class_key", "-image_rank", "detection_id"),
    ),
    reference=Reference(is_unstable=True),
    options=("iou", "corloc"),
)

OID_V2 = _TENSORFLOW.replace(
    name="oid-v2",
    title="Open Images V2",
    kinds=(("group_flag", "group"), ("crowd_flag", "group")),
    metrics_prefixes=("OpenImagesV2",),
    options=("iou", "corloc", "group_weight"),
    stages=("ordinary", "group"),
)
OID_CHALLENGE = OID_V2.replace(
    name="oid-challenge",
    title="Open Images Challenge, boxes",
    expands=True,
    judges="verified",
    refuses_unknown_images=False,
    group_weight=1.0,
    metrics_prefixes=("OpenImagesDetectionChallenge",),
    without_labels="oid-v2",
)
OID_SEG = OID_CHALLENGE.replace(
    name="oid-seg",
    title="Open Images Challenge, masks",
    geometry=Mask(has_own_file=True),
    stages=("ordinary", "group", "bare", "bare_group"),
    reference=Reference(is_unstable=True, metrics_prefixes=("OpenImagesInstanceSegmentationChallenge",)),
    options=("iou", "group_weight"),
)
OID_LABELS = OID_CHALLENGE.replace(
    name="oid-labels",
    title="Open Images, image labels",
    figures=(Figure("mAP"), Figure("pooledAP", pooled=True)),
    geometry=Label(),
    cap=None,
    drops=None,
    kinds=(),
    stages=("ordinary",),
    group_weight=0.0,
    interpolation="none",
    reference=Reference(),
    options=(),
)


def _relationship_figures(matching: int, prefix: str) -> tuple[Figure, ...]:
    return (
        Figure(f"VRDMetric_{prefix}_weightedAP@0.5IOU", range=matching, pooled=True),
        Figure(f"VRDMetric_{prefix}_mAP@0.5IOU", range=matching),
        *(Figure(f"VRDMetric_{prefix}_Recall@{k}@0.5IOU", "recall", matching, cap=k, pooled=True) for k in (50, 100)),
    )


_RELATIONSHIPS, _PHRASES = _relationship_figures(0, "Relationships"), _relationship_figures(1, "Phrases")
VRD = _TENSORFLOW.replace(
    name="vrd",
    title="Open Images Challenge, visual relationships",
    figures=(
        *_RELATIONSHIPS,
        *_PHRASES,
        Figure("score", "weighted", parts=((_RELATIONSHIPS[1], 0.4), (_RELATIONSHIPS[2], 0.2), (_PHRASES[1], 0.4))),
    ),
    headline_name="score",
    judges="related",
    refuses_unknown_images=False,
    cap=None,
    drops=None,
    geometry=BoxPair(),
    ranges=(Range("relationships"), Range("phrases")),
    pool_ties=("-image_rank", "detection_id"),
    repeats_boxes=True,
    recall_scope="image_key",
    metrics_prefixes=("VRDMetric_Relationships", "VRDMetric_Phrases"),
    options=("iou",),
)

VOC = _TENSORFLOW.replace(
    name="voc",
    title="PASCAL VOC, as TensorFlow computes it",
    kinds=(("difficult_flag", "difficult"), ("crowd_flag", "difficult")),
    metrics_prefixes=("PascalBoxes",),
)
VOC_WEIGHTED = VOC.replace(
    name="voc-weighted",
    title="Weighted PASCAL VOC",
    figures=(Figure("mAP", pooled=True),),
    pools_empty_classes=False,
    metrics_prefixes=("WeightedPascalBoxes",),
)
VOC_2012 = Protocol(
    name="voc2012",
    title="PASCAL VOC 2010 to 2012",
    geometry=Box(needs_pixels=True, inclusive_pixels=True),
    judging=Judging(kinds=VOC.judging.kinds),
    matching=Matching(above_threshold=True),
    scoring=Scoring(figures=(Figure("mAP"),)),
    options=VOC.options,
)
VOC_2007 = VOC_2012.replace(
    name="voc2007",
    title="PASCAL VOC 2007",
    interpolation="sampled",
    recall_points=tuple(point * 0.1 for point in range(11)),
)

_CROWDS: tuple[tuple[Flag, Kind], ...] = (("crowd_flag", "crowd"), ("group_flag", "crowd"))
_ANY_SIZE = (0.0, 1e10)
_ALL, _SMALL = Range("all", _ANY_SIZE), Range("small", (0.0, 1024.0))
_MEDIUM, _LARGE = Range("medium", (1024.0, 9216.0)), Range("large", (9216.0, 1e10))
_AP = (Figure("AP"), Figure("AP50", threshold=0.5), Figure("AP75", threshold=0.75))
_AP_BY_SIZE = tuple(Figure(f"AP{size}", range=index) for index, size in enumerate("sml", 1))


def _recall_by_size(suffix: str = "") -> tuple[Figure, ...]:
    return tuple(Figure(f"AR{size}{suffix}", "recall", index) for index, size in enumerate("sml", 1))


def coco_figures(caps: tuple[int, ...]) -> tuple[Figure, ...]:
    by_cap = (Figure(f"AR{cap}", "recall", cap=cap if cap < caps[-1] else None) for cap in caps)
    return (*_AP, *_AP_BY_SIZE, *by_cap, *_recall_by_size())


def lvis_figures(suffix: str) -> tuple[Figure, ...]:
    by_frequency = (Figure(f"AP{letter}", frequency=letter) for letter in "rcf")
    return (*_AP, *_AP_BY_SIZE, *by_frequency, Figure(f"AR{suffix}", "recall"), *_recall_by_size(suffix))


COCO_BBOX = Protocol(
    name="coco-bbox",
    title="COCO, boxes",
    geometry=Box(needs_pixels=True),
    judging=Judging(
        cap=Cap(100, "image_and_class"),
        kinds=(*_CROWDS, ("difficult_flag", "difficult")),
    ),
    matching=Matching(
        matches="greedy",
        # The reference's own doubles: its ninth threshold is just below 0.9, and ten recall points just above i/100.
        thresholds=(0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95),
        highest_threshold=1 - 1e-10,
        ranges=(_ALL, _SMALL, _MEDIUM, _LARGE),
        last_box_wins=True,
    ),
    scoring=Scoring(
        figures=coco_figures((1, 10, 100)),
        rank_ties=("image_rank", "detection_id"),
        pool_ties=("image_rank", "class_key", "detection_id"),
        interpolation="sampled",
        recall_points=tuple(point * 0.01 for point in range(101)),
    ),
    reference=Reference(keys_by_id=True),
    options=("iou", "max_dets", "class_agnostic", "tide"),
)
_MASKS = Mask(needs_pixels=True)
_OF_ANY_SHAPE = ("iou", "max_dets", "class_agnostic")
COCO_SEGM = COCO_BBOX.replace(
    name="coco-segm", title="COCO, masks", geometry=_MASKS, options=(*_OF_ANY_SHAPE, "size_by_masks")
)

# The devkit's rounding decides on exact halves by chance.
_OUTLINE_NOISE = 1e-9
DOTA = VOC_2007.replace(
    name="dota",
    title="DOTA, oriented boxes",
    geometry=OrientedBox(),
    tolerance=_OUTLINE_NOISE,
    averages_empty_classes=True,
    options=("iou",),
)
DOTA_ALL_POINTS = DOTA.replace(
    name="dota-all-points", title="DOTA, oriented boxes, all points", interpolation="all_points", recall_points=()
)
COCO_OBB = COCO_BBOX.replace(
    name="coco-obb",
    title="COCO, oriented boxes",
    geometry=OrientedBox(needs_pixels=True),
    tolerance=_OUTLINE_NOISE,
    options=_OF_ANY_SHAPE,
)

_SIGMAS = (0.26, 0.25, 0.25, 0.35, 0.35, 0.79, 0.79, 0.72, 0.72, 0.62, 0.62, 1.07, 1.07, 0.87, 0.87, 0.89, 0.89)
COCO_KEYPOINTS = COCO_BBOX.replace(
    name="coco-keypoints",
    title="COCO, keypoints",
    figures=(
        *_AP,
        Figure("APm", range=1),
        Figure("APl", range=2),
        *(figure.replace(name="AR" + figure.name[2:], measure="recall") for figure in _AP),
        Figure("ARm", "recall", 1),
        Figure("ARl", "recall", 2),
    ),
    cap=Cap(20, "image_and_class"),
    geometry=Keypoints(needs_pixels=True, sigmas=tuple(sigma / 10 for sigma in _SIGMAS)),
    options=(*_OF_ANY_SHAPE, "sigmas"),
    ranges=(_ALL, _MEDIUM, _LARGE),
)

ULTRALYTICS = Protocol(
    name="ultralytics",
    title="Ultralytics' validator",
    geometry=Box(needs_pixels=True, has_single_overlap=True),
    judging=Judging(kinds=COCO_BBOX.judging.kinds, simplifies_truth=True),
    matching=Matching(matches="greedy", thresholds=tuple(step / 20 for step in range(10, 20)), single_precision=True),
    scoring=Scoring(
        figures=(
            Figure("precision", "best_precision"),
            Figure("recall", "best_recall"),
            Figure("mAP50", threshold=0.5),
            Figure("mAP75", threshold=0.75),
            Figure("mAP50-95"),
        ),
        headline_name="mAP50-95",
        rank_ties=("image_rank", "detection_id"),
        interpolation="sampled",
        # A point is reached only by a recall above it, so the last never is.
        recall_points=tuple(math.nextafter(point, 2) for point in COCO_BBOX.scoring.recall_points),
        is_trapezoid=True,
    ),
)

LVIS_BBOX = COCO_BBOX.replace(
    name="lvis-bbox",
    title="LVIS, boxes",
    figures=lvis_figures("@300"),
    judges="verified",
    cap=Cap(300, "image", first=True),
    drops="empty",
    kinds=(("ignore_flag", "marked ignore"),),
    labels_source="each image's neg_category_ids, or a --labels file",
    without_labels="coco-bbox",
    options=("iou", "max_dets"),
)
LVIS_SEGM = LVIS_BBOX.replace(
    name="lvis-segm", title="LVIS, masks", geometry=_MASKS, options=(*LVIS_BBOX.options, "size_by_masks")
)
LVIS_FIXED_BBOX = LVIS_BBOX.replace(
    name="lvis-fixed-bbox",
    title="LVIS AP-fixed, boxes",
    figures=lvis_figures(""),
    cap=Cap(10_000, "class", first=True),
    options=("iou", "dets_per_class"),
)
LVIS_FIXED_SEGM = LVIS_FIXED_BBOX.replace(
    name="lvis-fixed-segm", title="LVIS AP-fixed, masks", geometry=_MASKS, sizes_from_masks=True
)

_GROUPS = (
    Range("categ", _ANY_SIZE, "categories"),
    Range("descr", _ANY_SIZE, "free_form"),
    Range("descr-pos", _ANY_SIZE, "positive"),
    Range("descr-s", _ANY_SIZE, "free_form", (0, 3)),
    Range("descr-m", _ANY_SIZE, "free_form", (4, 8)),
    Range("descr-l", _ANY_SIZE, "free_form", (9, 1_000_000_000)),
)
_GROUP_AP = tuple(Figure(f"AP-{group.name}", range=index, pooled=True) for index, group in enumerate(_GROUPS))
OMNILABEL = COCO_BBOX.replace(
    name="omnilabel",
    title="OmniLabel",
    figures=(
        Figure("AP", "harmonic", parts=((_GROUP_AP[0], 1.0), (_GROUP_AP[1], 1.0))),
        *_GROUP_AP,
        *(
            figure.replace(name=f"{figure.name}-{_GROUPS[index].name}", range=index, pooled=True)
            for index in (1, 0)
            for figure in _AP[1:]
        ),
        *(Figure(f"AR-{_GROUPS[index].name}", "recall", index, pooled=True) for index in (1, 0)),
    ),
    judges="label_space",
    refuses_unknown_images=False,
    clamps_sizes=True,
    ranges=_GROUPS,
    shown_ranges=2,
    classes_noun="descriptions",
    options=("iou", "max_dets"),
    has_class_figures=False,
)

OID_POINTS = Protocol(
    name="oid-points",
    title="Open Images, point labels",
    geometry=Point(),
    judging=Judging(judges="answered", refuses_unknown_images=False),
    matching=Matching(matches="paired"),
    scoring=Scoring(figures=(Figure("mIoU", "quality"),), scores="ratio", class_figure="IoU"),
    departures=("point labels have no official evaluator, so the rules are oidsql's own",),
)

_QUALITIES: dict[str, Ratio] = {"PQ": "quality", "SQ": "sq", "RQ": "rq"}
COCO_PANOPTIC = Protocol(
    name="coco-panoptic",
    title="COCO, panoptic quality",
    geometry=Segment(needs_pixels=True),
    judging=Judging(judges="off_void", kinds=(("crowd_flag", "crowd"),)),
    matching=Matching(stages=("ordinary", "group"), above_threshold=True),
    scoring=Scoring(
        figures=tuple(
            Figure(name + suffix, measure, frequency=group)
            for suffix, group in {"": None, "_th": "thing", "_st": "stuff"}.items()
            for name, measure in _QUALITIES.items()
        ),
        scores="ratio",
        class_figure="PQ",
        error_weight=0.5,
        counts_empty_classes=True,
    ),
)

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        *(OID_CHALLENGE, OID_V2, OID_SEG, OID_LABELS, OID_POINTS, VRD),
        *(VOC, VOC_WEIGHTED, VOC_2007, VOC_2012),
        *(COCO_BBOX, COCO_SEGM, COCO_KEYPOINTS, COCO_OBB, COCO_PANOPTIC),
        *(DOTA, DOTA_ALL_POINTS, ULTRALYTICS),
        *(LVIS_BBOX, LVIS_SEGM, LVIS_FIXED_BBOX, LVIS_FIXED_SEGM, OMNILABEL),
    )
}

# Release 0.1 took no notice of difficult boxes under these, and its runs keep their figures.
KINDS_IN_0_1 = {protocol.name: _CROWDS for protocol in (COCO_BBOX, COCO_SEGM, COCO_KEYPOINTS)}

# The matching of the TIDE toolbox, which `errors --tide` uses in place of a run's own.
TIDE = COCO_BBOX.replace(
    name="tide",
    title="TIDE's conventions",
    figures=(Figure("AP50"),),
    cap=Cap(100, "image", first=True),
    thresholds=(0.5,),
    ranges=(Range("all"),),
    rank_ties=("image_row", "detection_id"),
    last_box_wins=False,
    recall_points=tuple(point / 100 for point in range(101)),
    follows_tide=True,
    options=(),
)
