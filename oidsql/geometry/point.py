"""Points, each of which was asked about one class. `loading/claims.py` finds the points that each prediction claims."""

from oidsql.model.geometry import Geometry


class Point(Geometry, frozen=True, tag="point"):
    noun, overlap_name = "point labels", ""
    measured_as, has_written_box = "point", False
    columns, predicted_columns = ("point_answer",), ("point_row",)
    box_steps, detection_steps = ("boxes",), ("claims",)
    places_misses = True

    lowest_score: float = 0.5
