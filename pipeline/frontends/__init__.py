"""Front ends: from pixels to faces, and from a face to a vector. docs/accuracy.md explains and measures them."""

from pathlib import Path

from facelearn.pipeline.frontends.haar import HaarFrontEnd
from facelearn.pipeline.frontends.protocols import FeatureSpace, FrontEnd

__all__ = ["FeatureSpace", "FrontEnd", "load_front_end"]


def load_front_end(name: str, projection: Path | None = None) -> FrontEnd:
    """The front end `classic` or `paper`, with its shipped projection or one made by `fit_projection`."""
    return HaarFrontEnd(name, projection)
