"""Messages as JSON. Only the types named here can come out of it, so whoever reaches the bus cannot run code."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np

from facelearn.pipeline.enrollment.samples import Samples
from facelearn.pipeline.faces import Box
from facelearn.pipeline.rejections import Reason, Rejected
from facelearn.pipeline.shots.scenes import Scene
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.service.bus.messages import CameraFailure, CameraReport, Preview, PreviewRequest, RecordingRequest

TAGS: dict[type, str] = {
    Box: "Box",
    CameraFailure: "CameraFailure",
    CameraReport: "Faces",
    Crop: "Crop",
    Preview: "Preview",
    PreviewRequest: "PreviewRequest",
    RecordingRequest: "RecordingRequest",
    Samples: "Samples",
    Scene: "Scene",
    Shot: "Shot",
    TrackReport: "Sighting",
}
KEYS = {"reports": "sightings"}
"""The key on the bus of each field that the code calls by another name.

Tags and keys never change, whatever the code calls them, so that workers of two releases can meet in an upgrade. For
the same reason, a new field needs a default. A field at its default is left out, and an unknown field is ignored.
"""


def _made(kind: type, **plain: object) -> object:
    keys = {field.name: KEYS.get(field.name, field.name) for field in fields(kind)}
    return kind(**{name: plain[key] for name, key in keys.items() if key in plain})


_MAKERS: dict[str, Callable[..., object]] = {
    **{tag: partial(_made, kind) for kind, tag in TAGS.items()},
    "bytes": lambda data: b64decode(data),
    "array": lambda data, shape: np.frombuffer(data, "<f4").reshape(shape),
    "Rejected": lambda reason, detail, boxes: Rejected(Reason(reason), detail, boxes),
}


def encode(message: object) -> str:
    return json.dumps(message, default=_plain, separators=(",", ":"))


def decode(text: bytes) -> Any:
    """Returns the message that `encode` wrote as this text. Raises ValueError for any other text."""
    try:
        return json.loads(text, object_hook=lambda plain: _MAKERS[plain.pop("type")](**plain))
    except (KeyError, TypeError) as error:
        raise ValueError(f"not a message of this version: {error!r}") from None


def _plain(value: object) -> object:
    match value:
        case bytes():
            return {"type": "bytes", "data": b64encode(value).decode()}
        case np.ndarray():
            return {"type": "array", "data": value.astype("<f4").tobytes(), "shape": value.shape}
        case np.generic():
            return value.item()
        case Rejected():
            return {"type": "Rejected", "reason": value.reason, "detail": value.detail, "boxes": value.boxes}
    if not is_dataclass(value) or type(value) not in TAGS:
        raise TypeError(f"{type(value).__name__} cannot go on the bus")
    given = (f.name for f in fields(value) if f.default is MISSING or getattr(value, f.name) != f.default)
    return {"type": TAGS[type(value)], **{KEYS.get(name, name): getattr(value, name) for name in given}}
