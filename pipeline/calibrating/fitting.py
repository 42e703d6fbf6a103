"""Fits an embedder's profile to photos of people."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from facelearn.models.openset.calibration import Calibration
from facelearn.models.openset.crowding import Crowding
from facelearn.models.projection import unit
from facelearn.pipeline.calibrating.spoiling import Spoiling
from facelearn.pipeline.faces import Face, Image, Vectors
from facelearn.pipeline.frontends.deep.embedder import SIDE, Embedder, Feeding, crop_of
from facelearn.pipeline.frontends.deep.legibility import CUES, Looking
from facelearn.pipeline.frontends.deep.profiles import Profile
from facelearn.pipeline.frontends.deep.yunet import YuNet
from facelearn.pipeline.inference.model_files import sha256_of
from facelearn.pipeline.inference.table import open_runtime
from facelearn.pipeline.shots.shots import Crop
from facelearn.pipeline.shots.variety import SAME_FRAME

FEEDINGS = [
    Feeding(rgb=rgb, center=center, unit=unit)
    for center, unit in ((127.5, 127.5), (0, 1), (0, 255), (127.5, 1))
    for rgb in (True, False)
]
FEWEST_PEOPLE = 5
"""The fewest people that calibration needs. Each must have two different faces."""
TRIED = 120
"""The number of faces on which each feeding is tried."""
LEAST_SEPARATION = 3.0
"""How far one person's cosines must lie above strangers', in standard deviations of the strangers' cosines.

SFace puts one person's news photos more than 6 above them.
"""
UNREADABLE = 0.4
"""A face has a quality of 0 if it keeps only this share of a clear face's likeness to its person."""
CLEAR = 0.8
"""The share of that likeness from which a face counts toward the usual cosines.

It keeps a folder's faces in profile from lowering them.
"""
REAL_MASK = 0.88
"""The factor on a face's likeness that makes a painted mask cost as much as a real one.

A painted mask leaves the outline and the light as they were, so by itself it costs less.
"""
LEVELS = ("floor", "chance", "usual")
UNSCALED = ("crowd", "pooling")
FEWEST_IN_A_CROWD = 200
"""The fewest people on whom crowding is measured.

Among fewer, the fullest directions would be those people's own faces.
"""


class CannotCalibrate(Exception):
    """Raised when an embedder cannot be calibrated. The message names the cause, for the user."""


@dataclass(frozen=True)
class Portrait:
    person: str
    crop: Crop

    def found(self, detector: YuNet) -> tuple[Image, Face] | None:
        pixels = self.crop.pixels()
        return (pixels, face) if (face := detector.examine(pixels, self.crop.box, twice=True)) else None


class Cosines(NamedTuple):
    own: float
    strangers: float
    spread: float
    highest: float
    """The cosine that one pair of strangers in a thousand passes."""

    @classmethod
    def of(cls, vectors: Vectors, people: NDArray[np.str_]) -> Self:
        pairs = np.triu_indices(len(vectors), 1)
        cosines, same = (vectors @ vectors.T)[pairs], (people[:, None] == people)[pairs]
        own, others = cosines[same & (cosines < SAME_FRAME)], cosines[~same]
        # Few people can spread less than chance does, by luck.
        spread = max(float(others.std()), vectors.shape[1] ** -0.5)
        return cls(
            float(own.mean()) if len(own) else 0, float(others.mean()), spread, float(np.quantile(others, 0.999))
        )

    @property
    def separation(self) -> float:
        return (self.own - self.strangers) / self.spread


def open_embedder(path: Path) -> Embedder:
    embedder, wanted = (
        Embedder(path, open_runtime()),
        f"a network from one {SIDE}×{SIDE} color picture, channels first, to a vector",
    )
    try:
        vector = embedder.embed(np.full((SIDE, SIDE, 3), 128, np.uint8), FEEDINGS[0])
    except cv2.error as error:
        raise CannotCalibrate(f"OpenCV cannot run it as {wanted}: {' '.join(error.err.split())[:200]}") from None
    if not 32 <= len(vector) <= 4096:
        raise CannotCalibrate(f"It gives {len(vector)} values. An embedder is {wanted} of 32 to 4,096.")
    return embedder


def calibrate(
    path: Path, detector: YuNet, portraits: Sequence[Portrait], known: Profile, track: Callable[..., Iterable[Portrait]]
) -> Profile:
    """Fit a profile to the embedder at `path`, from portraits of people.

    The thresholds are those of the `known` profile, moved to where this network's cosines lie. They are not measured
    anew, because a folder has too few strangers to show how high one in thousands reaches. `track` wraps each long
    loop.
    """
    embedder, random = open_embedder(path), np.random.default_rng(0)
    feeding, weak = _feeding(embedder, detector, portraits)
    looking, people, spoiled = Looking(embedder=embedder, feeding=feeding, weak=weak), [], []
    clear: list[Vectors] = []
    for portrait in track(portraits):
        if found := portrait.found(detector):
            vector, signs = looking.look(*found)
            for _ in range(1 if len(portraits) > 1000 else 2):
                if copy := _spoiled(looking, detector, *found, random):
                    spoiled.append((len(clear), copy[0] @ vector, copy[1]))
            people.append(portrait.person)
            clear.append(signs)
    names, rows = np.array(people), np.array(clear)
    kept = _kept(rows[:, CUES:], names)
    cosines = Cosines.of(rows[kept >= CLEAR, CUES:], names[kept >= CLEAR])
    _check(cosines)
    shares = np.append(kept, [kept[n] * share for n, share, _ in spoiled])
    faces = np.vstack([rows, *(signs for *_, signs in spoiled)])
    weights = _regression(faces, (shares - UNREADABLE) / (1 - UNREADABLE))
    own = {"sha256": sha256_of(path), "feeding": feeding, "weak": round(weak, 4), "legibility": weights}
    crowding = crowding_of(faces[:, CUES:], names)
    return moved(known, cosines, crowding).model_copy(update=own)


def crowding_of(vectors: Vectors, people: NDArray[np.str_]) -> Crowding | None:
    """The crowding of these vectors, or None if there are too few people to tell a crowd from a person."""
    return Crowding.fit(vectors) if len(set(people)) >= FEWEST_IN_A_CROWD else None


def _feeding(embedder: Embedder, detector: YuNet, portraits: Sequence[Portrait]) -> tuple[Feeding, float]:
    """Find how the network wants its pixels, and the length below which its vectors count as weak.

    An ONNX file does not say how it wants its pixels. So each feeding is tried, and the one with which the network
    tells people apart best is chosen.
    """
    own: dict[str, dict[bytes, Portrait]] = {}
    for portrait in portraits:
        own.setdefault(portrait.person, {})[portrait.crop.jpeg] = portrait
    repeated = [list(each.values()) for each in own.values() if len(each) > 1]
    if len(repeated) < FEWEST_PEOPLE:
        raise CannotCalibrate(
            f"It takes {FEWEST_PEOPLE} people with two or more different faces each, and there are {len(repeated)}."
        )
    chosen = [portrait for each in repeated for portrait in each[: max(TRIED // len(repeated), 3)]][:TRIED]
    found = [(portrait.person, *seen) for portrait in chosen if (seen := portrait.found(detector))]
    crops = [crop_of(pixels, face.landmarks, face.box.width) for _, pixels, face in found]
    names = np.array([person for person, *_ in found])
    raws = {each: np.nan_to_num([embedder.embed(crop, each) for crop in crops]) for each in FEEDINGS}
    feeding = max(raws, key=lambda each: Cosines.of(unit(raws[each]), names).separation)
    _check(Cosines.of(unit(raws[feeding]), names))
    quartile, median = np.quantile(np.linalg.norm(raws[feeding], axis=1), (0.25, 0.5))
    return feeding, float(min(quartile, 0.97 * median))  # Where all have one length, none is weak.


def _check(cosines: Cosines) -> None:
    if not cosines.separation >= LEAST_SEPARATION:
        raise CannotCalibrate(
            f"It does not tell these people apart: its cosine is {cosines.own:.2f} between one person's faces, and "
            f"{cosines.strangers:.2f} between two people's. Check that each subfolder holds one person."
        )


def _spoiled(
    looking: Looking, detector: YuNet, pixels: Image, face: Face, random: np.random.Generator
) -> tuple[Vectors, Vectors] | None:
    faults = Spoiling.draw(random)
    image = faults.applied(pixels, face, random)
    box = face.box.scaled(image.shape[1] / pixels.shape[1])
    if (found := detector.examine(image, box, twice=True)) is None:
        return None
    vector, signs = looking.look(image, found)
    return vector * (REAL_MASK if faults.mask else 1), signs


def _kept(vectors: Vectors, people: NDArray[np.str_]) -> Vectors:
    """Each face's likeness to the more typical half of its person's faces, as a share of what those have."""
    kept = np.ones(len(vectors), np.float32)
    for person in np.unique(people):
        if len(own := vectors[people == person]) > 3:
            cosines = own @ own.T
            typical = np.argsort(cosines.sum(axis=1))[len(own) // 2 :]
            np.fill_diagonal(cosines, np.nan)
            likeness = np.nanmean(cosines[:, typical], axis=1)
            kept[people == person] = likeness / max(float(np.quantile(likeness, 0.6)), 1e-6)
    return kept


def _regression(signs: Vectors, qualities: NDArray[np.floating]) -> list[float]:
    """Fit the weights that turn a face's signs into its quality, by ridge regression.

    The ridge holds back the weights of the vector's many values, and leaves those of the cues all but free.
    """
    rows, ridge = signs.astype(np.float64), np.where(np.arange(signs.shape[1]) < CUES, 0.01, 1)
    ridge[0] = 0
    return list(np.linalg.solve(rows.T @ rows + np.diag(ridge), rows.T @ qualities).round(4).tolist())


def moved(known: Profile, cosines: Cosines, crowding: Crowding | None) -> Profile:
    """The known profile, with its thresholds moved to suit another network's cosines.

    Each threshold lands between two bounds: as far above the strangers' cosines as it was, and as far along the way
    from those to a person's own cosines as it was.
    """
    mean, spread = known.strangers
    by_strangers = cosines.spread / spread
    scale = max((by_strangers + (cosines.own - cosines.strangers) / (known.own - mean)) / 2, by_strangers)

    def level(cosine: float) -> float:
        return round(cosines.strangers + scale * (cosine - mean), 3)

    gate = {
        name: level(value) if name in LEVELS else value if name in UNSCALED else round(scale * value, 3)
        for name, value in asdict(known.gate).items()
        if name != "crowding"
    }
    gate["chance"] = max(gate["chance"], round(cosines.highest, 3))
    gate["floor"] = max(gate["floor"], gate["chance"] + gate["margin"])
    return known.model_copy(
        update={
            "strangers": (round(cosines.strangers, 3), round(cosines.spread, 3)),
            "own": round(cosines.own, 3),
            "same_track": level(known.same_track),
            "same_visit": level(known.same_visit),
            "gate": Calibration(**gate, crowding=crowding),
        }
    )
