"""The faces in an uploaded photo. To CompreFace's clients, finding none is an error."""

from dataclasses import replace
from typing import BinaryIO, cast

import cv2

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.media.photos import read_photo
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.shots.photos import PhotoFace, faces_in
from facelearn.pipeline.shots.shots import MARGIN
from facelearn.service.api.compreface.faults import Code, Fault
from facelearn.service.context import Context

CUT_OUT_SIDE = 256
USUAL_THRESHOLD = 0.8


def probability(face: PhotoFace) -> float:
    """Returns the detector's confidence in a face, on CompreFace's scale.

    Our detectors have scales of their own. Any face that they accept reaches the threshold that clients ask for by
    default.
    """
    return round(USUAL_THRESHOLD + (1 - USUAL_THRESHOLD) * face.confidence, 5)


def found_in(context: Context, file: BinaryIO, least_probability: float) -> list[PhotoFace]:
    """Returns the photo's faces, largest first. Raises a fault if there is none."""
    return _search(context, _read(context, file), least_probability)


def only_face_in(context: Context, file: BinaryIO, least_probability: float) -> PhotoFace:
    if len(faces := found_in(context, file, least_probability)) > 1:
        raise Fault(Code.SEVERAL_FACES, f"The photo holds {len(faces)} faces. Send one with a single face.")
    return faces[0]


def cut_out(context: Context, file: BinaryIO) -> PhotoFace:
    """Returns the face in a photo that is nothing but one face, already cut out.

    The detector still runs, because the face's features depend on how the detector frames it. The detector needs a
    margin around the face, so the photo is padded first.
    """
    photo = _read(context, file)
    height, width = photo.shape[:2]
    scale = min(CUT_OUT_SIDE / max(height, width), 1)
    small = cv2.resize(photo, (round(width * scale) or 1, round(height * scale) or 1), interpolation=cv2.INTER_AREA)
    margin = round(MARGIN * max(small.shape[:2]))
    padded = cv2.copyMakeBorder(small, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    return replace(_search(context, cast(Image, padded), 0)[0], box=Box(0, 0, width, height), confidence=1.0)


def _search(context: Context, photo: Image, least_probability: float) -> list[PhotoFace]:
    size = context.settings.min_face
    if not (faces := faces_in(context.front_end, photo, min_face=size)):
        raise Fault(Code.NO_FACE, f"No face is found in the given image. It takes one of {size} pixels or more.")
    if not (sure := [face for face in faces if probability(face) >= least_probability]):
        raise Fault(Code.NO_FACE, "No face is found in the given image that reaches det_prob_threshold.")
    return sure


def _read(context: Context, file: BinaryIO) -> Image:
    try:
        return read_photo(file, context.settings.upload_limits)
    except Rejected as rejected:
        if rejected.reason is Reason.TOO_LARGE:
            raise
        raise Fault(Code.NOT_AN_IMAGE, rejected.detail) from None
