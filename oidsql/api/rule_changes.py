"""The gap between two protocols' figures for the same inputs, split by the rule that makes it."""

from __future__ import annotations

from oidsql.api.working import evaluate_again
from oidsql.engine.relations import constant_rows
from oidsql.engine.step import Step
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Resources
from oidsql.questions.runs.comparison import Pair
from oidsql.scoring.bridges import bridge, rule_in_words

_COLUMNS = {"rule": "varchar", "in_a": "varchar", "in_b": "varchar", "ap": "double", "difference": "double"}


def rule_changes(pair: Pair, resources: Resources) -> Step:
    """A's inputs are evaluated again after each rule has become B's. The last result is B's own."""
    if pair.is_same_protocol:
        raise OidsqlError("Rules are compared between two protocols or options on the same predictions.")
    first, last, value = pair.a.protocol, pair.b.protocol, pair.a.results.headline
    steps, rows = bridge(first, last), []
    for place, (rule, protocol) in enumerate(steps):
        before = value
        if protocol and not any(later for _, later in steps[place + 1 :]):
            value = pair.b.results.headline
        elif protocol:
            evaluation = evaluate_again(pair.a.folder, protocol, resources, explains=False)
            with evaluation.workspace:
                value = evaluation.results.headline
        difference = None if value is None or before is None else value - before
        rows.append((rule, rule_in_words(rule, first), rule_in_words(rule, last), value, difference))
    return constant_rows(_COLUMNS, rows)
