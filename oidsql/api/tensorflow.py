"""The configs of TensorFlow's offline evaluation."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

from oidsql.engine.scratch import Scratch
from oidsql.formats.reading import pbtxt
from oidsql.formats.reading.files import Files
from oidsql.formats.tfrecord import Records, shards
from oidsql.model.errors import OidsqlError, some

METRICS_SETS = {
    "oid_challenge_detection_metrics": "oid-challenge",
    "oid_challenge_object_detection_metrics": "oid-challenge",
    "oid_V2_detection_metrics": "oid-v2",
    "open_images_V2_detection_metrics": "oid-v2",
    "pascal_voc_detection_metrics": "voc",
    "weighted_pascal_voc_detection_metrics": "voc-weighted",
}


def _config(path: str, wrapper: str) -> Any:
    files = Files(Scratch())
    text = files.text(files.find("config", path))
    message = pbtxt.parse(path, text)
    try:
        pbtxt.parse(path, text, skips_other_fields=False)
    except OidsqlError as error:
        logging.getLogger("oidsql").warning(f"{str(error).splitlines()[0]} That and any such field has no effect here.")
    return next(iter(getattr(message, wrapper)), message)


def offline_inputs(eval_config_path: str, input_config_path: str) -> dict[str, Any]:
    """The keywords of `evaluate` that the two configs stand for."""
    metrics_set, *others = _config(eval_config_path, "eval_config").metrics_set or ["pascal_voc_detection_metrics"]
    if metrics_set not in METRICS_SETS:
        raise OidsqlError(
            f"{eval_config_path}: metrics_set is {metrics_set!r}. Choose from: {', '.join(METRICS_SETS)}."
        )
    if others:
        logging.getLogger("oidsql").warning(
            f"As in the script, only the first metrics_set is used, not {some(others)}."
        )
    config = _config(input_config_path, "eval_input_reader")
    patterns = [pattern for reader in config.tf_record_input_reader for pattern in reader.input_path]
    if not config.label_map_path or not patterns:
        raise OidsqlError(f"{input_config_path} needs label_map_path and tf_record_input_reader {{ input_path: ... }}.")

    def found(name: str) -> str:
        """From the working directory, as in TensorFlow, or else from the config's folder."""
        return name if Path(shards(name)[0]).exists() else str(Path(input_config_path).parent / name)

    records, classes = Records(map(found, patterns)), found(config.label_map_path[0])
    return {"ground_truth": records, "protocol": METRICS_SETS[metrics_set], "classes": classes}
