"""All that has to be known about an embedder, as `facelearn calibrate` writes it beside the network's file."""

import re
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from facelearn.models.openset.calibration import Calibration
from facelearn.pipeline.frontends.deep.embedder import Feeding
from facelearn.pipeline.frontends.deep.legibility import CUES

SHIPPED = Path(__file__).with_name("sface.calibration.json")


class Profile(BaseModel, frozen=True, allow_inf_nan=False):
    sha256: str
    """The SHA-256 of the network's file."""
    feeding: Feeding
    weak: float
    strangers: tuple[float, float]
    """The mean and the standard deviation of the cosine between two people's photos."""
    own: float
    """The mean cosine between two photos of one person."""
    same_track: float
    same_visit: float
    gate: Calibration
    legibility: list[float] = Field(min_length=CUES + 1)
    """The weights of a face's signs in its quality."""

    @model_validator(mode="after")
    def _divides_by_nothing_empty(self) -> Self:
        if min(self.feeding.unit, self.gate.spread, self.gate.crowd) <= 0:
            raise ValueError("unit, spread and crowd must be above 0")
        return self

    @model_validator(mode="after")
    def _fits_its_vectors(self) -> Self:
        if self.gate.crowding and set(map(len, self.gate.crowding.axes)) != {self.dimensions}:
            raise ValueError("each axis of crowding must have a value for each dimension")
        return self

    @property
    def dimensions(self) -> int:
        return len(self.legibility) - CUES

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except (ValidationError, UnicodeError):
            raise ValueError(f"{path} is damaged, or was not written by `facelearn calibrate`") from None

    def write(self, path: Path) -> None:
        """Write the profile as JSON, with each list of numbers on one line."""
        text = re.sub(r"\[[^][{}]*\]", lambda numbers: "".join(numbers[0].split()), self.model_dump_json(indent=1))
        path.write_text(text + "\n")


def beside(embedder: Path) -> Path:
    return embedder.with_suffix(".calibration.json")
