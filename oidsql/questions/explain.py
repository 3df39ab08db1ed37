"""Why each row of one image got its verdict."""

from oidsql.engine.step import Query, Step
from oidsql.model.errors import OidsqlError, some
from oidsql.model.reasons import EXPLANATIONS
from oidsql.model.results import Row
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session


class FindImage(Step, frozen=True):
    template = "questions/find_image"
    wanted: str


class ImageRows(Step, frozen=True):
    template = "questions/explain"
    image: Row
    explanations: dict[str, str]


class Explain(Question, frozen=True):
    """Every box and detection of one image, with the rule that decided it."""

    method = command = "explain"

    image_id: object

    def step(self, session: Session) -> Query:
        session.need_run("verdicts")
        nearest = session.rows(FindImage(str(self.image_id).strip()))
        if not nearest or not nearest[0]["is_exact"]:
            ids = some(row["image_id"] for row in nearest)
            raise OidsqlError(f"The run has no image {str(self.image_id)!r}. The nearest ids are {ids}.")
        return ImageRows(nearest[0], EXPLANATIONS)
