"""The TensorFlow Object Detection API's scripts, by their own flags."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from oidsql import api
from oidsql.cli import options
from oidsql.cli.evaluating import describe
from oidsql.cli.options import Command


def _flag(*names: str, about: str, required: bool = True) -> Callable[[Command], Command]:
    return click.option(*names, metavar="FILE", required=required, help=about)


def _evaluate(metrics: str | Path, *inputs: object, display_names: bool = False, **given: Any) -> None:
    with api.evaluate(*inputs, **given) as run:
        run.write_metrics_csv(metrics, display_names=display_names)
        click.echo(describe(run))


@options.command("tf-expand")
@_flag("--json_hierarchy_file", about="The class hierarchy.")
@_flag("--input_annotations", about="Boxes, masks or image labels.")
@_flag("--output_annotations", about="The expanded file to write.")
@click.option(
    "--annotation_type", type=click.Choice(["1", "2"]), required=True, help="1 for boxes or masks, 2 for image labels."
)
def expand(json_hierarchy_file: str, input_annotations: str, output_annotations: str, annotation_type: str) -> None:
    """In place of oid_hierarchical_labels_expansion.py."""
    api.expand_file(
        input_annotations, json_hierarchy_file, output_annotations, kind="boxes" if annotation_type == "1" else "labels"
    )


@options.command("tf-challenge")
@_flag("--input_annotations_boxes", "boxes", about="Expanded boxes.")
@_flag("--input_annotations_labels", "labels", about="Expanded image labels.")
@_flag("--input_class_labelmap", "classes", about="The label map.")
@_flag("--input_predictions", "predictions", about="The predictions.")
@_flag("--output_metrics", "metrics", about="The metrics.csv to write.")
@_flag("--input_annotations_segm", "masks", about="Expanded masks, for the segmentation track.", required=False)
def challenge(boxes: str, predictions: str, metrics: str, **sides: Any) -> None:
    """In place of oid_challenge_evaluation.py."""
    _evaluate(
        metrics,
        boxes,
        predictions,
        protocol="oid-seg" if sides["masks"] else "oid-challenge",
        no_hierarchy=True,
        **sides,
    )


@options.command("tf-vrd")
@_flag("--input_annotations_vrd", "--input_annotations_boxes", "truth", about="The relationships.")
@_flag("--input_annotations_labels", "labels", about="The image labels.")
@_flag("--input_class_labelmap", "classes", about="The label map of classes and attributes.")
@_flag("--input_relationship_labelmap", "relationships", about="The label map of relationships.")
@_flag("--input_predictions", "predictions", about="The predictions.")
@_flag("--output_metrics", "metrics", about="The metrics.csv to write.")
def vrd(truth: str, predictions: str, metrics: str, **sides: Any) -> None:
    """In place of oid_vrd_challenge_evaluation.py."""
    _evaluate(metrics, truth, predictions, protocol="vrd", **sides)


@options.command("tf-offline")
@click.option("--eval_dir", metavar="DIR", required=True, help="Where metrics.csv is written.")
@_flag("--eval_config_path", about="A config with metrics_set.")
@_flag("--input_config_path", about="A config with label_map_path and tf_record_input_reader.")
@click.option("--corloc", is_flag=True, help="Add CorLoc.")
def offline(eval_dir: str, eval_config_path: str, input_config_path: str, corloc: bool) -> None:
    """In place of offline_eval_map_corloc.py."""
    given = api.offline_inputs(eval_config_path, input_config_path)
    _evaluate(Path(eval_dir) / "metrics.csv", display_names=True, corloc=corloc, **given)
