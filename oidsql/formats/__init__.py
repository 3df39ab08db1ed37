"""One module for each format of ground truth or predictions."""

from oidsql.formats import (
    arrays,
    coco,
    image_labels,
    kaggle,
    lvis,
    omnilabel,
    relationships,
    table,
    text,
    tfrecord,
    ultralytics,
    voc,
    yolo,
)

FORMATS = (
    arrays.FORMAT,
    coco.FORMAT,
    image_labels.FORMAT,
    kaggle.FORMAT,
    lvis.FORMAT,
    omnilabel.FORMAT,
    relationships.FORMAT,
    table.FORMAT,
    text.FORMAT,
    tfrecord.FORMAT,
    ultralytics.FORMAT,
    ultralytics.SAVED_JSON,
    voc.FORMAT,
    yolo.FORMAT,
)
