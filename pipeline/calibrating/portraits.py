"""The faces to calibrate on, from a user's photos and clips."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import BinaryIO

from facelearn.pipeline.calibrating.fitting import Portrait
from facelearn.pipeline.faces import Image
from facelearn.pipeline.frontends.deep.yunet import YuNet
from facelearn.pipeline.media.clips import read_clip
from facelearn.pipeline.media.photos import NotAPhoto, read_photo
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.shots.shots import Crop

SMALLEST = 48
FRAME_STEP, MOST_FRAMES = 15, 4
"""Of a clip, only every FRAME_STEP-th frame is used, and at most MOST_FRAMES.

Neighbouring frames would make a person seem more like themselves than they are.
"""


def portraits_in(person: str, file: BinaryIO, detector: YuNet, limits: UploadLimits) -> list[Portrait]:
    images: Iterable[Image]
    try:
        images = [read_photo(file, limits, animations=False)]
    except NotAPhoto:
        images = islice(read_clip(file, limits), 0, FRAME_STEP * MOST_FRAMES, FRAME_STEP)
    if portraits := [Portrait(person, crop) for image in images for crop in _main_face(image, detector)]:
        return portraits
    raise Rejected(Reason.NO_FACE, "No face was found.")


def _main_face(image: Image, detector: YuNet) -> Iterator[Crop]:
    """Yield the crop of the face in the middle of the image, or else of the largest face, if there is any."""
    x, y = image.shape[1] / 2, image.shape[0] / 2
    boxes = [face.box for face in detector.find(image, SMALLEST)]
    central = [box for box in boxes if 0 <= x - box.x <= box.width and 0 <= y - box.y <= box.height]
    return (Crop.cut(image, box) for box in (central or boxes)[:1])
