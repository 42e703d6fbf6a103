"""Self-hosted face recognition for camera streams. `Gallery` offers the same recognition as a library."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facelearn.pipeline.engine.gallery import Gallery
    from facelearn.pipeline.engine.results import Match, Visit
    from facelearn.pipeline.engine.watching import Watcher

__all__ = ["Gallery", "Match", "Visit", "Watcher"]


def __getattr__(name: str) -> object:
    """Import the library's classes when one is first asked for.

    The command line imports this package, and starts without OpenCV.
    """
    if name not in __all__:
        raise AttributeError(f"module 'facelearn' has no attribute {name!r}")
    from facelearn.pipeline.engine import gallery

    return getattr(gallery, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
