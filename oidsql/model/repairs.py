"""TIDE's types of error. The cost of each is what repairing it alone would gain."""

from oidsql.model.value import Value


class Repair(Value, frozen=True):
    name: str
    meaning: str


REPAIRS = (
    Repair("Cls", "right place, wrong class"),
    Repair("Loc", "right class, poorly placed"),
    Repair("Both", "wrong class and poorly placed"),
    Repair("Dupe", "a second detection of a found object"),
    Repair("Bkg", "nothing there"),
    Repair("Miss", "an object that nothing points at"),
    Repair("FalsePos", "all false positives together"),
    Repair("FalseNeg", "all missed objects together"),
)
