"""The one rule for expansion along a hierarchy: for boxes, labels, predictions and whole files alike."""

from oidsql.engine.step import Step


class Lineage(Step, frozen=True):
    template = "expand/lineage"
    # A relation with each class_key and its exclusion.
    classes: str
    expands: bool
