"""OpenCV's Viola-Jones cascades, made safe to share between threads."""

from functools import partial
from pathlib import Path

import cv2
import cv2.data

from facelearn.pipeline.faces import Box, Image
from facelearn.pipeline.inference.pool import Pool

FACES = "haarcascade_frontalface_alt2.xml"
WINDOW = 20
"""The side of the smallest box that the cascade can see."""


class Cascade:
    def __init__(self, file: str) -> None:
        self._classifiers = Pool(partial(cv2.CascadeClassifier, str(Path(cv2.data.haarcascades, file))))

    def hits(self, image: Image, *, step: float, smallest: int, largest: int) -> list[Box]:
        """Every window that the cascade accepts, unmerged. A face gives dozens, and most other things one or two."""
        with self._classifiers.borrowed() as classifier:
            found = classifier.detectMultiScale(image, step, 0, minSize=(smallest,) * 2, maxSize=(largest,) * 2)
        # OpenCV's threads return them in any order.
        return [Box(*hit) for hit in sorted(tuple(map(int, hit)) for hit in found)]


def grouped(hits: list[Box]) -> list[tuple[Box, int]]:
    """Merge overlapping hits, and return each cluster's mean box and number of hits, with the most hits first."""
    clusters: list[list[Box]] = []
    for hit in hits:
        cluster = next((cluster for cluster in clusters if any(hit.overlap(other) > 0.6 for other in cluster)), None)
        if cluster:
            cluster.append(hit)
        else:
            clusters.append([hit])
    return [(_mean(cluster), len(cluster)) for cluster in sorted(clusters, key=len, reverse=True)]


def _mean(squares: list[Box]) -> Box:
    x, y, side = (
        round(sum(values) / len(squares)) for values in zip(*((b.x, b.y, b.width) for b in squares), strict=True)
    )
    return Box(x, y, side, side)
