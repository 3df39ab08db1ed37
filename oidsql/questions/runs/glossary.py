"""What each column of the views and macros means. But for `recall`, a name means the same wherever it appears."""

_TEXT = """
absent: Images in which the class was verified absent
ancestors: The labels of all classes above it
annotated_label: The class that the object was annotated with, before expansion
annotation_id: The annotation's own id in the file
ap: The protocol's headline measure: average precision, panoptic quality or the IoU of points; null without ground truth
ap50: AP at IoU 0.5
ap75: AP at IoU 0.75
ap_loss: The row's share of what the figure lacks of its top score
area: The size that COCO's ranges go by: the file's `area`, or the size of a mask or of keypoints
aspect_ratio: Width over height, in pixels; for an oriented box, its longer side over its shorter
baseline: The AP that the costs are measured from
box_id: A ground-truth box; for a detection, the box that it matched
boxes: Ground-truth boxes that count
classes: Distinct classes
classes_per_image: Mean number of distinct classes in an image
corloc: Share of the class's images in which its top detection is right
cost: The AP gained by repairing this type alone
count: How many there are
counted: What is counted in each image
crowds: Crowds and group-of boxes
description: OmniLabel's text
description_type: `category` or `free-form`
description_words: The length of the description in words
detection_count: Detections in the image
detection_id: A detection: its row among the predictions, from 1; for a box, the detection that found it
detections: Detections
edge_distance: How near the box comes to an edge of the image, as a share of that side
error: The TIDE type: Cls, Loc, Both, Dupe, Bkg or Miss
expected_calibration_error: The mean absolute gap, weighted by detections
f1: Harmonic mean of precision and recall
figure: The figure's name
file_name: The image's file, if the input names it
found: Boxes found
fp: False positives
frequency: LVIS's frequency group: r, c or f
gap: Mean score minus precision; above 0 the detector is overconfident
has_box: Whether the image has a box of the class
height: The image's height in pixels
ignored: Detections that were not judged
image_id: The image's id, as text
images: Images
instances: Annotated objects, without crowds and groups
instances_per_image: Mean number of instances in an image
interpolated_precision: The highest precision at this recall or beyond
is_copy: Whether expansion made this box from one of a narrower class
is_evaluated: Whether it is part of the metric
is_exhaustive: False where LVIS says that not every object is annotated
is_hit: Whether the match counts as a true positive
is_mask_row: Whether the row came from the masks file
is_present: Whether the class is in the image
is_primary_range: Whether the views show this range
keypoint_count: COCO's `num_keypoints`
keypoints: x, y and flag of each point
kind: `ordinary`, or what sets the box apart: group, crowd, difficult, ...
label: The class's id
lane: The lane's bit in the stored masks
mask_height: The mask's height in pixels
mask_width: The mask's width in pixels
mean_score: Mean score
meaning: The error type in words
median_relative_area: Median share of the image that an instance covers
missed: Boxes that were not found
mistakes: False positives plus missed boxes
name: The class's name, or its id if it has none
nearest_box_id: The box of its class that the detection overlaps most
object_count: Annotated objects in the image
object_id: The annotation's row in its file, from 1; copies made by expansion share it
object_label: A relationship's second class
objects: Distinct objects
overlap: The similarity of the match, or else the best one within the class: IoU, IoA for groups and crowds, or OKS
parents: The labels of the classes directly above it
per_image: The number in one image
phrase_ap: AP of the boxes that enclose each relationship
pixel_area: Width times height, or the area of an oriented box or a segment, in pixels
png_id: A segment's id in its PNG
point_answer: Whether the class is at the point: yes, no or unsure
precision: Hits over judged detections
precision_low: The lower end of Wilson's 95% interval for the precision
predicted_label: The id of the class that was predicted
predicted_name: The name of the class that was predicted
prediction_id: The row of the file that the detection came from, where one row gives several
present: Images in which the class was verified present
quadrilateral: x and y of each corner of an oriented box, in the units of its file
range: The size range, or OmniLabel's group, or the relationship matching
reason: The rule that decided the verdict
recall: Hits over boxes that count, at the one threshold that the views show
relation: What the predicted class is to the true one: parent, child or sibling
relative_area: Share of the image that the box covers
relative_area_up_to: The band's upper end
rq: Recognition quality: hits over hits and half of the errors
score: The detector's score
score_from: The band's lower end
score_to: The band's upper end
segmentation: The mask, as written
share: Share of the total
shared_pixels: How many pixels of a predicted segment lie on each of `shared_png_ids`
shared_png_ids: The ids in the ground truth's PNG under a predicted segment; 0 is void
short_threshold: The threshold in the fewest digits that keep the same detections
sq: Segmentation quality: the mean IoU of the hits
subject_label: A relationship's first class
subtree_of: The labels and names of the class and its ancestors, for `'Animal' in subtree_of`
suspicion: What may be wrong with the ground truth
threshold: An IoU threshold, or for operating points the lowest score that is kept
top_score: The highest score
tp: True positives
true_label: The id of the annotated class
true_name: The name of the annotated class
unverified_detections: Detections ignored because the class was not verified in their image
value: The figure's value; null without ground truth
verdict: tp, fp or ignored for a detection; found, missed or ignored for a box
verified_share: Share of the images in which the class was verified either way
width: The image's width in pixels
written_angle: The fifth number of an oriented box
x_max: Right edge
x_max_2: Right edge of a relationship's object
x_min: Left edge: in pixels if the protocol or either input uses pixels, else a fraction of the image
x_min_2: Left edge of a relationship's object
y_max: Bottom edge
y_max_2: Bottom edge of a relationship's object
y_min: Top edge
y_min_2: Top edge of a relationship's object
"""
MEANINGS = dict(line.split(": ", 1) for line in _TEXT.strip().splitlines())
OWN_COLUMN = "A column of your own input"
RECALLS = {
    "ap_of": "Hits over boxes that count, averaged over the classes and thresholds that `ap` is averaged over",
    "class_ap_of": "Hits over boxes that count, averaged over the thresholds that `ap` is averaged over",
    "curves_of": "Hits so far over boxes that count, at the curve's threshold",
    "curve_points": "Hits so far over boxes that count, at the point's threshold",
    "lane_metrics": "Hits over boxes that count, in this lane",
}


def meaning(relation: str, column: str) -> str:
    return (RECALLS.get(relation) if column == "recall" else None) or MEANINGS.get(column, OWN_COLUMN)
