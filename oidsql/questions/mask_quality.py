"""The COCO paper's mask quality, given a correct box."""

from oidsql.engine.step import Chosen, Query
from oidsql.geometry.mask import Mask
from oidsql.model.errors import OidsqlError
from oidsql.model.protocol import Protocol
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session
from oidsql.scoring.protocols import COCO_BBOX


class MaskQuality(Question, frozen=True):
    """Give the mask IoU of the detections whose box is right."""

    method, command = "mask_quality", "errors --mask-quality"

    def step(self, session: Session) -> Query:
        session.need_run("mask quality")
        Mask().register(session.db)
        return Chosen("questions/mask_quality")

    def rematches_under(self, session: Session) -> Protocol | None:
        data = session.data
        if data.has_mask_rows or not all("segmentation" in table.columns for table in (data.objects, data.detections)):
            raise OidsqlError("Mask quality needs COCO-style masks in both the ground truth and the predictions.")
        return None if session.protocol == COCO_BBOX else COCO_BBOX
