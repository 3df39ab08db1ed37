"""The protocols that lead from one to another, a rule at a time."""

from __future__ import annotations

from oidsql.geometry.box import Box
from oidsql.model.errors import OidsqlError
from oidsql.model.protocol import Figure, Protocol, Range


def can_bridge(protocol: Protocol) -> bool:
    """Whether each of its rules can be combined with those of another such protocol."""
    is_plain = protocol.scoring.headline.replace(name="") == Figure("") and not protocol.matching.class_agnostic
    # Such a matching takes any thresholds and any kinds of box.
    is_general = protocol.matching.most_thresholds > 1 and isinstance(protocol.geometry, Box)
    return is_plain and is_general and protocol.judging.judges == "all"


def _headline_alone(protocol: Protocol) -> Protocol:
    """Under a name of its own, so that it counts as declared."""
    ranges = (Range("all", protocol.matching.ranges[0].sizes),)
    return protocol.replace(name="bridge", figures=(Figure("AP"),), headline_name="", ranges=ranges, options=())


def bridge(first: Protocol, last: Protocol) -> list[tuple[str, Protocol | None]]:
    """Each rule, with the protocol in which it and those before it are the last's. None if that changes nothing."""
    if not (can_bridge(first) and can_bridge(last)):
        raise OidsqlError(
            f"The rules of {first.name} and {last.name} cannot be changed one at a time. That takes two protocols that "
            "match boxes greedily by class, such as coco-bbox and ultralytics."
        )
    current, goal = _headline_alone(first), _headline_alone(last)
    # Only a matching that knows crowds may meet them, so from simplified boxes the way is walked backwards.
    is_backwards = first.judging.simplifies_truth
    changes: dict[str, dict[str, object]] = {
        "ground truth": {"judging": goal.judging.replace(cap=(goal if is_backwards else current).judging.cap)},
        "cap": {"cap": goal.judging.cap},
        "matching": {"geometry": goal.geometry, "matching": goal.matching},
        "integration": {"scoring": goal.scoring},
    }
    steps: list[tuple[str, Protocol | None]] = []
    for rule, change in reversed(changes.items()) if is_backwards else changes.items():
        before, current = current, current.replace(**change)
        steps.append((rule, None if current == before else current))
    return steps


def rule_in_words(rule: str, protocol: Protocol) -> str:
    """What the protocol does under one of the rules of `bridge`."""
    judging, matching, scoring = protocol.judging, protocol.matching, protocol.scoring
    thresholds = f"IoU {matching.thresholds[0]:g}" + f" to {matching.thresholds[-1]:g}" * (len(matching.thresholds) > 1)
    bits, tie = 32 if matching.single_precision else 64, "last" if matching.last_box_wins else "first"
    points = f"mean of {len(scoring.recall_points)} points" if scoring.interpolation == "sampled" else "all points"
    return {
        "ground truth": "crowds and repeats are dropped" if judging.simplifies_truth else "every box is kept",
        "cap": str(judging.cap or "none"),
        "matching": f"{thresholds} in {bits} bits; the {tie} box wins a tie",
        "integration": f"trapezoids, at most {scoring.top_ap:g}" if scoring.is_trapezoid else points,
    }[rule]
