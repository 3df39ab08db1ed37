"""`Metric`: collects a training loop's batches, and evaluates them at the end."""

from __future__ import annotations

import inspect
import logging
import sys
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from oidsql.api.evaluation import evaluate, run_of
from oidsql.api.run import Run
from oidsql.api.working import evaluate_inputs
from oidsql.engine.progress import Progress
from oidsql.engine.system import system_errors
from oidsql.formats.batches import reading
from oidsql.formats.batches.image_rows import Batch, ImageId, ImageRows
from oidsql.loading.batch_checks import Expected, Pair
from oidsql.loading.in_memory import wanted_for
from oidsql.model.errors import OidsqlError, count
from oidsql.model.options import Choices, Inputs, Resources
from oidsql.scoring.choices import applied, as_stored
from oidsql.scoring.declarations import protocol_of
from oidsql.scoring.protocols import COCO_BBOX
from oidsql.store.commit import check_destination

_ORDER = "`update` takes the predictions first, and then the targets."
_OPTIONS = [item for item in inspect.signature(evaluate).parameters.values() if item.kind == item.KEYWORD_ONLY]


def _without_padding(ranks: list[list[Pair]]) -> list[list[Pair]]:
    """To make its ranks equally long, a sampler ends some with an image that began a lower one. Without ids, that shows
    only in the boxes.
    """

    def is_repeat(last: Pair, lower_ranks: list[list[Pair]]) -> bool:
        has_rows = last[0].rows or last[1].rows
        return any(has_rows and all(map(reading.are_alike, last, pairs[0])) for pairs in lower_ranks if pairs)

    if len(set(map(len, ranks))) > 1:
        return ranks
    return [pairs[:-1] if pairs and is_repeat(pairs[-1], ranks[:rank]) else pairs for rank, pairs in enumerate(ranks)]


class Metric:
    """Takes the keywords of `evaluate`. Call `update` for each batch, then `compute`, then `reset`."""

    __signature__ = inspect.Signature(_OPTIONS)

    def __init__(self, **options: Any) -> None:
        if unknown := options.keys() - {item.name for item in _OPTIONS}:
            raise TypeError(f"Metric() got an unexpected keyword argument {min(unknown)!r}")
        self._options = {"progress": False} | options
        named = None if options.get("protocol") is None else protocol_of(options["protocol"])
        choices, resources = Choices.among(options), Resources.among(options)
        geometry = applied(named or COCO_BBOX, as_stored(choices)).geometry
        self._wanted = wanted_for(geometry if named else None, has_scores=True).replace(is_eager=True)
        nothing = {name: Batch(name, [], self._wanted.needed) for name in ("ground_truth", "predictions")}
        self._expected = Expected(Inputs.among(options | nothing), geometry, self._wanted)
        # A wrong option or a missing file must not wait for the end of an epoch, so they are tried on no images.
        if options.keys() - {"protocol", *choices.fields()} or (named and named.judging.needs_labels):
            with system_errors(), Progress(is_wanted=False) as progress:
                if options.get("out") is not None:
                    check_destination(Path(options["out"]))
                evaluate_inputs(
                    self._expected.inputs, named, choices, resources, progress, doubts="warn"
                ).workspace.close()
        self.reset()

    def reset(self) -> None:
        """Forget every image."""
        # By id, or by place if the images have none.
        self._images: dict[str | int, Pair] = {}
        self._example: Pair | None = None

    def __len__(self) -> int:
        return len(self._images)

    def update(self, predictions: Any, targets: Any) -> None:
        """Add a batch. A malformed one raises `OidsqlError`, and nothing of it is added."""
        found = reading.read_batch("predictions", predictions, self._wanted, _ORDER)
        truth = reading.read_batch("targets", targets, self._wanted.replace(has_scores=False), _ORDER)
        pairs = self._expected.pairs(found, truth, self._example)
        self._add(pairs)
        self._example = self._example or next((pair for pair in pairs if pair[0].rows and pair[1].rows), None)

    def _add(self, pairs: list[Pair]) -> None:
        added: dict[str | int, Pair] = {}
        for pair in pairs:
            target, first = pair[1], next(chain(self._images.values(), added.values()), pair)[1]
            if (target.image_id is None) != (first.image_id is None):
                raise OidsqlError("Some images have an image_id, and others have none. Give all one, or none.")
            key = len(self._images) + len(added) if target.image_id is None else str(target.image_id)
            if (before := added.get(key) or self._images.get(key)) and not reading.are_alike(before[1], target):
                raise reading.other_objects("targets", target)
            added[key] = pair
        self._images |= added

    def merge(self, other: Metric) -> Metric:
        """Add the images of another, such as that of a worker process."""
        if other._expected.rules != self._expected.rules:
            raise OidsqlError("The two metrics read their images in different ways. Give both the same options.")
        self._add(list(other._images.values()))
        return self

    def _gathered(self, distributed: Any) -> list[Pair]:
        """In the order of an unshuffled sampler, which deals the images out in turn."""
        ranks: list[Any] = [None] * distributed.get_world_size()
        distributed.all_gather_object(ranks, list(self._images.values()))
        if any(pairs and pairs[0][1].image_id is None for pairs in ranks):
            ranks, given = _without_padding(ranks), sum(map(len, ranks))
            if repeats := given - sum(map(len, ranks)):
                logging.getLogger("oidsql").warning(
                    f"{count(repeats, 'image')} left out as the sampler's repeats, by their boxes. To be sure, give "
                    "each target an image_id."
                )
        whole = Metric()
        whole._add([pair for turn in zip_longest(*ranks) for pair in turn if pair])
        return list(whole._images.values())

    def compute(self, *, gather: bool = True) -> Run:
        """The run of all images so far. Under `torch.distributed` every rank must call it, to `gather` them."""
        pairs, options = list(self._images.values()), self._options
        distributed = sys.modules.get("torch.distributed")
        if gather and distributed and distributed.is_available() and distributed.is_initialized():
            pairs = self._gathered(distributed)
            options = options | ({"out": None, "report": None} if distributed.get_rank() else {})

        def side(name: str, index: int) -> Batch:
            images = [_with_id(pair[index], pair[1].image_id, place) for place, pair in enumerate(pairs)]
            return Batch(name, images, self._wanted.needed)

        return run_of(side("targets", 1), side("predictions", 0), "warn", **options)

    def __repr__(self) -> str:
        return f"<Metric of {len(self):,} images>"


def _with_id(image: ImageRows, image_id: ImageId | None, place: int) -> ImageRows:
    return replace(image, image_id=place if image_id is None else image_id)
