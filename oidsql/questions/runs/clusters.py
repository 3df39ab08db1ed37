"""Which images are not independent of each other: those that the user puts together, or neighbours that are alike."""

import logging
from collections.abc import Sequence
from typing import Annotated

from oidsql.engine.step import Step
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Option
from oidsql.questions.runs.expressions import OF_IMAGE, Expressions
from oidsql.questions.runs.session import Session

log = logging.getLogger("oidsql")

ClusterBy = Annotated[
    str | None, Option("Images with one value, such as a clip's frames, count as one for the evidence.", "SQL")
]
# Neighbours are related if their correlation is this many standard errors from none, and is either strong or well above
# that of distant images. What distant images share too is a part of the dataset, such as a weak camera, and no clip.
LEAST_Z, STRONG, LEAST_EXCESS = 3.0, 0.6, 0.15
DISTANT_SHARE = 1 / 20
# Short of near copies, and from so many images on, they must also be alike outside any one stretch.
COPIES, MANY_IMAGES, LEAST_USUAL_Z = 0.9, 240, 2.0


class GivenClusters(Step, frozen=True):
    template = "questions/given_clusters"
    expression: str


class Neighbours(Step, frozen=True):
    template = "questions/neighbours"
    # None tries each order.
    image_order: str | None
    distances: Sequence[int]


class UsualLikeness(Step, frozen=True):
    template = "questions/usual_likeness"
    image_order: str


class NeighbourBlocks(Step, frozen=True):
    template = "questions/neighbour_blocks"
    image_order: str
    length: int


def _given(session: Session, cluster_by: str) -> GivenClusters:
    expressions = Expressions(session)
    node = expressions.parse("--cluster-by", cluster_by)
    if not expressions.type_within(node, OF_IMAGE):
        raise OidsqlError(
            f"--cluster-by {cluster_by!r} reads a column of the boxes or the classes, but it groups whole images.\n"
            "Give the images that column with --images, or take it from the id, as in split_part(image_id, '_', 1)."
        )
    return GivenClusters(expressions.sql(node))


def _related_neighbours(session: Session) -> NeighbourBlocks | None:
    if not (alike := [row for row in session.rows(Neighbours(None, [1])) if row["z"] >= LEAST_Z]):
        return None
    nearest = max(alike, key=lambda row: row["correlation"])
    images, first = session.folder.manifest.counts["images"], nearest["correlation"]
    distances = [2**power for power in range(1, max(images // 2, 2).bit_length())]
    rows = session.rows(Neighbours(nearest["image_order"], distances))
    distant = [row for row in rows if row["distance"] <= max(images * DISTANT_SHARE, 2)][-1]
    if first < STRONG and first - max(distant["correlation"], 0) < LEAST_EXCESS:
        return None
    may_be_one_stretch = first < COPIES and images >= MANY_IMAGES
    if may_be_one_stretch and session.rows(UsualLikeness(nearest["image_order"]))[0]["z"] < LEAST_USUAL_Z:
        return None
    length = next((row["distance"] for row in rows if row["correlation"] < first / 3), images)
    return NeighbourBlocks(nearest["image_order"], length)


def _first_related(sessions: Sequence[Session]) -> tuple[Session, NeighbourBlocks] | None:
    found = ((session, session.remembered(_related_neighbours)) for session in sessions)
    return next(((session, blocks) for session, blocks in found if blocks), None)


def clusters_in_words(sessions: Sequence[Session], cluster_by: str | None) -> str | None:
    if cluster_by is not None:
        return f"Images with one value of {cluster_by} count as one for the evidence."
    if (related := _first_related(sessions)) is None:
        return None
    return (
        f"Images that follow each other by {related[1].image_order} have like results, as the frames of a clip do, "
        f"so about {related[1].length:,} at a time count as one for the evidence."
    )


def clusters_of(sessions: Sequence[Session], cluster_by: str | None) -> Step | None:
    """A step for the first of some runs on one ground truth, or None if each image stands alone."""
    if cluster_by is not None:
        return _given(sessions[0], cluster_by)
    if (related := _first_related(sessions)) is None:
        return None
    remedy = "Name the clips with --cluster-by, or pass --cluster-by image_id if each image stands alone."
    log.warning(f"{clusters_in_words(sessions, None)} {remedy}")
    session, blocks = related
    return blocks if session is sessions[0] else sessions[0].taken_from(session, blocks, ["image_key"])
