"""One module for each kind of shape."""

from oidsql.geometry.box import Box
from oidsql.geometry.box_pair import BoxPair
from oidsql.geometry.keypoints import Keypoints
from oidsql.geometry.label import Label
from oidsql.geometry.mask import Mask
from oidsql.geometry.oriented_box import OrientedBox
from oidsql.geometry.point import Point
from oidsql.geometry.segment import Segment

GEOMETRIES = (Box, BoxPair, Keypoints, Label, Mask, OrientedBox, Point, Segment)
