"""What a kind of shape must say about itself. The kinds are in `oidsql/geometry/`."""

from typing import Any, ClassVar

from oidsql.model.value import Value


class Geometry(Value, frozen=True, tag_field="name"):
    """A subclass's `tag` is its name, and its templates are in `sql/geometry/<name>/`.

    Every row has bounds: x_min, x_max, y_min, y_max, width and height. `pairs.sql` measures overlap within a class.
    """

    # What a message calls these shapes, and their overlap ('' if they have none).
    noun: ClassVar[str]
    overlap_name: ClassVar[str]
    # The geometry whose `shape.jinja` gives a row's area, its outline, and its overlap with a shape of another class.
    # Views, error types and pictures go by it, so a geometry that borrows the box's says so here.
    measured_as: ClassVar[str]
    # Whether its bounds are four values of the file, which may have been read in the wrong way.
    has_written_box: ClassVar[bool]
    # The optional columns of an input that it reads. The first is the one that it cannot do without.
    columns: ClassVar[tuple[str, ...]] = ()
    # The same for predictions, where they differ.
    predicted_columns: ClassVar[tuple[str, ...]] = ()
    # Those of them that list x and y in turn, and so are scaled with the box.
    coordinate_lists: ClassVar[tuple[str, ...]] = ()
    # The columns that are drawn with its outline, or in place of it.
    drawn_columns: ClassVar[tuple[str, ...]] = ()
    # The other columns of an object that its templates read.
    also_carries: ClassVar[tuple[str, ...]] = ()
    # Templates that rebuild `boxes`, and `candidates`, before they are compared; and one that finds an invalid row.
    box_steps: ClassVar[tuple[str, ...]] = ()
    detection_steps: ClassVar[tuple[str, ...]] = ()
    fault_steps: ClassVar[tuple[str, ...]] = ()
    # Whether a row can come without a box, which `bounds.sql` then finds; and whether a box can stand for the shape.
    gives_bounds: ClassVar[bool] = False
    takes_boxes: ClassVar[bool] = False
    # Whether a row lies somewhere in its image.
    has_place: ClassVar[bool] = True
    # Whether a false positive stands on one of the ground truth's rows, its `point_row`, and so has that row's columns.
    places_misses: ClassVar[bool] = False
    # What a row needs while it is matched.
    bytes_per_row: ClassVar[int] = 250

    needs_pixels: bool = False
    # VOC counts both edge pixels as part of a box.
    inclusive_pixels: bool = False

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def edge(self) -> int:
        """What is added to each side of a box."""
        return int(self.inclusive_pixels)

    @property
    def joins_boxes(self) -> bool:
        """Whether the ground truth's shapes are rows of their own, to be joined to its boxes."""
        return False

    @property
    def reads_image_size(self) -> bool:
        return False

    @property
    def measures_itself(self) -> bool:
        return self.measured_as == self.name

    def columns_of(self, table: str) -> tuple[str, ...]:
        return self.predicted_columns if table == "detections" and self.predicted_columns else self.columns

    def measured_columns(self, table: str) -> tuple[str, ...]:
        """What its `shape.jinja` reads of a row of "objects" or "detections", beside the bounds."""
        return self.columns_of(table) if self.measures_itself else ()

    def template(self, step: str) -> str:
        return f"geometry/{self.name}/{step}"

    @property
    def shape_macros(self) -> str:
        return f"geometry/{self.measured_as}/shape.jinja"

    def warm_up(self) -> None:
        """Load whatever `register` would be slow to, on a thread that runs while the predictions are read."""

    def register(self, db: Any) -> None:
        """Give the database whatever functions the templates call."""
