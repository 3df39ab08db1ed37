"""Why a detection or a box got its verdict."""

OUTCOMES = {
    "matched": "The detection and the box overlap enough, and no better detection took the box.",
    "group hit": "The best detection inside a group-of box earns one hit for the whole group.",
    "duplicate": "It overlaps a box enough, but a better detection took that box.",
    "low overlap": "A detection and a box of its class overlap, but by less than the threshold.",
    "no overlap": "The image has boxes of this class, but the detection touches none of them.",
    "verified absent": "The labels say that this class is not there: in the image, or at this point.",
    "no box of class": "The image has no box of this class.",
    "detection taken": "A detection overlaps the box enough, but was matched to another box or preferred one.",
    "no detection": "No judged detection of this class touches the box.",
    "inside a group": "It lies inside a group-of box, which takes any number of detections.",
    "group": "A group-of box that adds nothing to the ground truth under this protocol.",
    "crowd": "A crowd takes any number of detections, and neither they nor it count.",
    "difficult": "A difficult box does not count, and neither does a detection that picks it.",
    "marked ignore": "The annotation is marked `ignore`, so neither it nor its detection counts.",
    "no mask": "A box without a mask does not count, and neither does the detection that it takes.",
    "no keypoints": "An object without labelled keypoints does not count, and neither does its detection.",
    "size out of range": "Its size, or the size of the box that it matched, lies outside the range.",
    "not exhaustive": "Not every object of this class is annotated in this image, so a miss proves nothing.",
    "void": "Over half of the segment lies on pixels that have no label.",
    "unsure": "The point was answered neither yes nor no.",
}
# A row with one of these takes no part in matching, whatever the threshold.
EXCLUSIONS = {
    "unverified class": "Nobody checked whether this class is in this image, or at this point, so it cannot be judged.",
    "outside the label space": "This description is not one of those asked of this image.",
    "flat box": "It has no area: it is flat, inverted or lacks a coordinate.",
    "over the cap": "Better detections used up the number that the protocol allows.",
    "class outside the hierarchy": "Its class is not in the hierarchy.",
    "class not listed": "Its class is not in the list of classes.",
    "unknown image": "Its image is not in the ground truth.",
    "outside the subset": "Its image is not in the image list or the sample.",
    "dropped kind": "The protocol leaves out crowds, groups and difficult boxes, so a detection of one is false.",
    "repeated box": "An earlier box of its class has the same corners.",
    "low score": "Its score is too low to claim a point.",
    "repeated claim": "An earlier row claims the same point.",
}
# The reason of a loss that no verdict shows.
LOOSE = {"loose box": "It is a hit, but one that a closer fit would make count for more."}
EXPLANATIONS = OUTCOMES | EXCLUSIONS
REASONS = tuple(EXPLANATIONS)


def constant(reason: str) -> str:
    """The reason in SQL. A misspelt one fails when its template is rendered."""
    return f"'{REASONS[REASONS.index(reason)]}'::reason"
