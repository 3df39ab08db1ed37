"""Each option, declared once: a field here is a keyword of the Python API and an option of the command line."""

import inspect
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from oidsql.model.errors import OidsqlError
from oidsql.model.schema import ANGLES
from oidsql.model.value import Value

# A path, anything with the Arrow stream interface, COCO-style dicts, or a list of per-image dicts of arrays.
Data = Any
File = str | Path | None
Numbers = float | str | Iterable[float]
Several = str | Iterable[str]


class Option(Value, frozen=True):
    """How the command line shows a field. One without an `Option` is a positional argument there."""

    help: str
    metavar: str | None = None
    # What the command line turns its text into. A bool is a flag.
    type: Any = str
    choices: tuple[str, ...] = ()
    is_repeatable: bool = False


class Options(Value, frozen=True):
    """A group of options."""

    def __post_init__(self) -> None:
        for name, (option, _) in self.declared().items():
            value = getattr(self, name)
            for item in several(value) if option and option.is_repeatable else [value]:
                if option and option.choices and item is not None and item not in option.choices:
                    raise OidsqlError(f"{flag(name)} is {item!r}, but must be {' or '.join(option.choices)}.")

    @classmethod
    def declared(cls) -> dict[str, tuple[Option | None, Any]]:
        """Each field's option and default."""
        hints = {name: hint for base in reversed(cls.__mro__) for name, hint in inspect.get_annotations(base).items()}
        defaults = dict(zip(reversed(cls.__struct_fields__), reversed(cls.__struct_defaults__), strict=False))
        return {
            name: (getattr(hints[name], "__metadata__", [None])[0], defaults.get(name, inspect.Parameter.empty))
            for name in cls.__struct_fields__
        }

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """The group of those keywords that are its own."""
        return cls(**{name: keywords[name] for name in cls.__struct_fields__ if name in keywords})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def several(given: Several) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _file(about: str) -> Option:
    return Option(about, "FILE")


Encoding = Annotated[Several, Option("The encoding of text that is not UTF-8.", "[FILE=]NAME", is_repeatable=True)]


class Inputs(Options, frozen=True):
    """What the user gives, and how it is to be read."""

    ground_truth: Data
    predictions: Data = None

    labels: Annotated[Data, _file("Verified image labels.")] = None
    hierarchy: Annotated[File, _file("The class hierarchy, as JSON.")] = None
    no_hierarchy: Annotated[bool, Option("The classes have no hierarchy.", type=bool)] = False
    classes: Annotated[Data, _file("The classes to report: a CSV of ids and names, a label map, a data.yaml.")] = None
    images: Annotated[Data, _file("A table keyed by image id: sizes and any attributes; or a folder of pictures.")] = (
        None
    )
    image_list: Annotated[File | Iterable[object], _file("Use only these images, one id a line.")] = None
    masks: Annotated[Data, _file("Open Images masks: the challenge's CSV, or the index of PNG files.")] = None
    mask_folder: Annotated[File, Option("Where the PNG masks are, if not beside their index.", "DIR")] = None
    relationships: Annotated[File, _file("The label map of the relationships.")] = None

    truth_format: Annotated[str | None, Option("The ground truth's format, where two fit.", "NAME")] = None
    predictions_format: Annotated[str | None, Option("The same for the predictions.", "NAME")] = None
    columns: Annotated[
        str | Mapping[str, str] | None, Option("Which column is which, as in ImageID=frame,Score=p.", "OURS=YOURS,...")
    ] = None
    box_format: Annotated[
        str | None, Option("What the predictions' four values are: xyxy, xywh, cxcywh, yxyx, ...", "FORMAT")
    ] = None
    truth_box_format: Annotated[str | None, Option("The same for the ground truth.", "FORMAT")] = None
    angles: Annotated[str | None, Option("What the predicted angles are.", choices=tuple(ANGLES))] = None
    truth_angles: Annotated[str | None, Option("The same for the ground truth.", choices=tuple(ANGLES))] = None
    units: Annotated[str | None, Option("The units of the predicted boxes.", choices=("pixels", "fractions"))] = None
    class_map: Annotated[
        File | Mapping[Any, Any],
        Option("From predicted to true labels: a file, names, +1, -1, coco80, ...", "FILE|RULE"),
    ] = None
    image_ids: Annotated[
        str | None,
        Option("Match ids without extensions, as numbers, or to file names.", choices=("stem", "number", "file")),
    ] = None
    encoding: Encoding = ()
    expanded: Annotated[
        Several, Option("That file is expanded already.", choices=("boxes", "labels"), is_repeatable=True)
    ] = ()
    expand_predictions: Annotated[bool, Option("Copy each detection to the ancestors of its class.", type=bool)] = False
    ensemble: Annotated[bool, Option("Merge predictions that cover the same images and classes.", type=bool)] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hierarchy and self.no_hierarchy:
            raise OidsqlError("Give --hierarchy or --no-hierarchy, not both.")

    @property
    def is_truth_alone(self) -> bool:
        """Whether nothing but the ground truth was given, so that a stored folder can be used as it is."""
        others = msgspec.structs.astuple(self)[1:]
        return all(value is None or value is False or (isinstance(value, tuple) and not value) for value in others)


class Choices(Options, frozen=True):
    """The options that change a result. `scoring/choices.py` applies them to a protocol."""

    iou: Annotated[Numbers | None, Option("The overlap threshold; several under COCO's matching.", "T[,T...]")] = None
    group_weight: Annotated[float | None, Option("What a group-of box counts for.", type=float)] = None
    corloc: Annotated[bool | None, Option("Add CorLoc.", type=bool)] = None
    max_dets: Annotated[Numbers | None, Option("The caps on detections, as in 1,10,300.", "N[,N...]")] = None
    class_agnostic: Annotated[bool | None, Option("Match without regard to class.", type=bool)] = None
    size_by_masks: Annotated[bool | None, Option("Size a result by its mask, though it has a box.", type=bool)] = None
    dets_per_class: Annotated[int | None, Option("The cap of LVIS AP-fixed.", type=int)] = None
    sigmas: Annotated[Numbers | None, Option("The keypoint constants of another skeleton.", "S,S,...")] = None
    sample: Annotated[float | str | None, Option("Evaluate a stable subset of the images, such as 2%.", "SHARE")] = None


class Resources(Options, frozen=True):
    """What a command may use. None of it changes a result."""

    memory_limit: Annotated[
        str | int | None, Option("Such as 3GB. By default, half of the machine's memory.", "SIZE")
    ] = None
    threads: Annotated[int | None, Option("By default, one for each core.", type=int)] = None
    temp_dir: Annotated[File, Option("Where working files go.", "DIR")] = None

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= 1024:
            raise OidsqlError(f"--threads is {self.threads}, but must be from 1 to 1024.")
