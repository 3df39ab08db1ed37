"""TIDE's types of error. The cost of each is what repairing it alone would gain."""

from oidsql.model.value import Value


class Repair(Value, frozen=True):
    name: str
    meaning: str
    # How a report's finding names it. The two that sum up others are no finding.
    subject: str = ""


REPAIRS = (
    Repair("Cls", "right place, wrong class", "Boxes in the right place with the wrong class"),
    Repair("Loc", "right class, poorly placed", "Poorly placed boxes"),
    Repair("Both", "wrong class and poorly placed", "Poorly placed boxes of the wrong class"),
    Repair("Dupe", "a second detection of a found object", "Duplicate detections"),
    Repair("Bkg", "nothing there", "Detections on background"),
    Repair("Miss", "an object that nothing points at", "Objects with no detection near them"),
    Repair("FalsePos", "all false positives together"),
    Repair("FalseNeg", "all missed objects together"),
)
