"""The public names, and the few more that the command line needs. Each is imported on first use, since start-up is a
large share of a small command.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oidsql.api.answer import Answer as Answer
    from oidsql.api.answer import constant_answer as constant_answer
    from oidsql.api.comparison import Comparison as Comparison
    from oidsql.api.comparison import Intervals as Intervals
    from oidsql.api.comparison import compare as compare
    from oidsql.api.demo.build import build_demo as build_demo
    from oidsql.api.displays import CHARTS as CHARTS
    from oidsql.api.displays import Plotting as Plotting
    from oidsql.api.displays import Showing as Showing
    from oidsql.api.evaluation import evaluate as evaluate
    from oidsql.api.evaluation import import_dataset as import_dataset
    from oidsql.api.exports import expand_file as expand_file
    from oidsql.api.metric import Metric as Metric
    from oidsql.api.names import named as named
    from oidsql.api.opening import open as open
    from oidsql.api.run import Run as Run
    from oidsql.api.runs import Runs as Runs
    from oidsql.api.standings import Clustering as Clustering
    from oidsql.api.standings import Standings as Standings
    from oidsql.api.standings import rank as rank
    from oidsql.api.tensorflow import offline_inputs as offline_inputs
    from oidsql.api.verification import verify as verify
    from oidsql.engine.system import system_errors as system_errors
    from oidsql.model.errors import GateFailed as GateFailed
    from oidsql.model.errors import OidsqlError as OidsqlError
    from oidsql.model.errors import count as count
    from oidsql.model.options import Choices as Choices
    from oidsql.model.options import Inputs as Inputs
    from oidsql.model.options import Option as Option
    from oidsql.model.options import Options as Options
    from oidsql.model.options import Resources as Resources
    from oidsql.model.options import flag as flag
    from oidsql.model.protocol import Protocol as Protocol
    from oidsql.questions import QUESTIONS as QUESTIONS
    from oidsql.questions.question import Question as Question
    from oidsql.questions.runs.slices import Selection as Selection
    from oidsql.scoring.protocols import PROTOCOLS as PROTOCOLS
    from oidsql.store.commit import check_outputs as check_outputs
    from oidsql.version import __version__ as __version__

_MODULES = {
    "api.answer": "Answer constant_answer",
    "api.comparison": "Comparison Intervals compare",
    "api.demo.build": "build_demo",
    "api.displays": "CHARTS Plotting Showing",
    "api.evaluation": "evaluate import_dataset",
    "api.exports": "expand_file",
    "api.metric": "Metric",
    "api.names": "named",
    "api.opening": "open",
    "api.run": "Run",
    "api.runs": "Runs",
    "api.standings": "Clustering Standings rank",
    "api.tensorflow": "offline_inputs",
    "api.verification": "verify",
    "engine.system": "system_errors",
    "model.errors": "GateFailed OidsqlError count",
    "model.options": "Choices Inputs Option Options Resources flag",
    "model.protocol": "Protocol",
    "questions": "QUESTIONS",
    "questions.question": "Question",
    "questions.runs.slices": "Selection",
    "scoring.protocols": "PROTOCOLS",
    "store.commit": "check_outputs",
    "version": "__version__",
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(__import__(f"oidsql.{module}", fromlist=[name]), name)
    raise AttributeError(f"module 'oidsql.api' has no attribute {name!r}")


def remove_working_files() -> None:
    """Before the process ends at once. It imports nothing, so a signal's handler can call it."""
    if remove_all := getattr(sys.modules.get("oidsql.engine.scratch"), "remove_all", None):
        remove_all()
