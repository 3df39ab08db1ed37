"""One module for each question that can be asked of a run. Each becomes a method of `Run`, and a command."""

from oidsql.questions.calibration import Calibration
from oidsql.questions.confusion_matrix import ConfusionMatrix
from oidsql.questions.confusions import Confusions
from oidsql.questions.errors import Errors
from oidsql.questions.explain import Explain
from oidsql.questions.find import Find
from oidsql.questions.label_errors import LabelErrors
from oidsql.questions.losses import Losses
from oidsql.questions.mask_quality import MaskQuality
from oidsql.questions.question import Question
from oidsql.questions.slice import Slice
from oidsql.questions.sql import Sql
from oidsql.questions.statistics import Statistics
from oidsql.questions.thresholds import Thresholds

QUESTIONS: tuple[type[Question], ...] = (
    Sql,
    Slice,
    Losses,
    Find,
    Explain,
    Errors,
    Confusions,
    ConfusionMatrix,
    LabelErrors,
    MaskQuality,
    Thresholds,
    Calibration,
    Statistics,
)
