"""What an evaluation's curves say about the choice of a strictness."""

from dataclasses import dataclass

from facelearn.pipeline.evaluation.report import Document
from facelearn.pipeline.evaluation.statistics import estimate

LANDMARKS = (-1, -0.5, 0, 0.5, 1)


@dataclass(frozen=True)
class Margin:
    """The lowest strictness that gave no false name, and how much that result is worth."""

    strictness: float
    strangers: int
    """How many people were tested as strangers."""
    most_named: float
    """The upper end of the interval for strangers named, given that none of those people was named."""


def landmarks(method: Document) -> list[Document]:
    """A few points of facelearn's curve that show its course, including the point of the run's own strictness."""
    return [point for point in method["curve"] if point["setting"] in (*LANDMARKS, method["setting"])]


def margin(figures: Document) -> Margin | None:
    """Find the lowest strictness at which no frame and no visit got a false name. None if there is no such level."""
    points = [point for unit in figures.values() if unit for point in unit["facelearn"]["curve"]]
    failed = {point["setting"] for point in points if point["wrongly_named"] or point["strangers_named"]}
    if not (clean := {point["setting"] for point in points} - failed):
        return None
    strangers = len(figures["frame"]["facelearn"]["by_person"]["strangers_named"])
    share = estimate([0.0] * strangers, tests=strangers)  # Without an error, each person counts as one trial.
    return Margin(min(clean), strangers, most_named=share.high if share else 1)
