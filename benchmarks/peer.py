"""One evaluation by another tool, in the working folder: peer.py TOOL TASK."""

import importlib
import sys

tool, task = sys.argv[1:]
if task == "oid":
    # hotcoco takes no image labels and matches as COCO does, so its number is not the official one.
    import hotcoco

    truth = hotcoco.COCO.from_oid("boxes.csv")
    ids = {category["name"]: number for number, category in truth.cats.items()}
    tree = hotcoco.Hierarchy.from_file("hierarchy.json", label_to_id=ids)
    hotcoco.COCOeval(truth, truth.load_res_oid("predictions.csv"), "bbox", oid_style=True, hierarchy=tree).run()
elif task == "panoptic":
    from hotcoco import panoptic

    panoptic.PanopticEval("gt.json", "found.json").run()
else:
    names = ("pycocotools.coco", "pycocotools.cocoeval") if tool == "pycocotools" else (tool.replace("-", "_"),) * 2
    loading, scoring = map(importlib.import_module, names)
    truth = loading.COCO("gt.json")
    options = {"lvis_style": True} if task == "lvis" else {}
    kind = "bbox" if task in ("lvis", "analyses") else task
    evaluation = scoring.COCOeval(truth, truth.loadRes("dt.json"), kind, **options)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    if task == "analyses":
        evaluation.tide_errors()
        evaluation.confusion_matrix()
        evaluation.calibration()
        evaluation.image_diagnostics()
        images = truth.getImgIds()
        evaluation.slice_by({"even": images[::2], "odd": images[1::2]})
