"""Fits the shipped aligner, projections, measure of quality and crowding again, in place.

python -m benchmarks.accuracy_fit DATA [--model-dir MODELS] [alignment] [classic] [paper] [deep] [crowding]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2

from benchmarks.accuracy_data import Pointing, people_of
from benchmarks.accuracy_parts import EVERYBODY, TUNING
from facelearn.pipeline.calibrating.fitting import calibrate
from facelearn.pipeline.calibrating.portraits import portraits_in
from facelearn.pipeline.faces import Image
from facelearn.pipeline.frontends.deep import profiles
from facelearn.pipeline.frontends.deep.profiles import Profile
from facelearn.pipeline.frontends.deep.yunet import YuNet
from facelearn.pipeline.frontends.haar.alignment_fitting import fit_alignment
from facelearn.pipeline.frontends.haar.arrays import SHIPPED
from facelearn.pipeline.frontends.haar.fitting import fit_projection
from facelearn.pipeline.inference.model_files import SFACE, YUNET
from facelearn.pipeline.inference.table import open_runtime
from facelearn.pipeline.rejections import Rejected
from facelearn.service.settings import Settings

MEASURED = {"sha256", "feeding", "weak", "strangers", "own", "legibility"}
"""Of SFace's profile. Its thresholds are set by hand, and other embedders' follow from them."""


def files(root: Path, pattern: str, part: slice) -> list[tuple[str, Path]]:
    return [(folder.name, path) for folder in people_of(root, part) for path in sorted(folder.glob(pattern))]


def lfw(data: Path, part: slice) -> list[tuple[str, Path]]:
    return [each for name in ("known", "strangers") for each in files(data / "lfw" / name, "*.jpg", part)]


def cfp(data: Path, pattern: str) -> list[tuple[str, Path]]:
    return [(f"cfp {person}", path) for person, path in files(data / "cfp", pattern, TUNING)]


def pictures(paths: list[tuple[str, Path]]) -> Iterator[tuple[str, Image]]:
    return ((person, cv2.imread(str(path))) for person, path in paths)


def news_photos(data: Path) -> list[tuple[str, Path]]:
    """All that `classic` is fitted on, except Pointing'04."""
    return lfw(data, EVERYBODY) + cfp(data, "frontal/*")


def fit_haar(part: str, data: Path) -> int:
    paths, out = lfw(data, EVERYBODY), SHIPPED / f"{part}.npz"
    if part == "alignment":
        return fit_alignment((photo for _, photo in pictures(paths)), out)
    if part == "classic":
        paths = news_photos(data) + Pointing(None, data / "pointing04", part=TUNING).files()
    return fit_projection(part, pictures(paths), out)


def calibrated(paths: list[tuple[str, Path]], model_dir: Path) -> tuple[Profile, int]:
    """What `facelearn calibrate` makes of SFace on these photos, and on how many faces."""
    detector, limits, portraits = YuNet(YUNET.checked(model_dir), open_runtime()), Settings().upload_limits, []
    for person, path in paths:
        with path.open("rb") as file:
            try:
                portraits += portraits_in(person, file, detector, limits)
            except Rejected:
                continue
    return calibrate(SFACE.checked(model_dir), detector, portraits, shipped(), iter), len(portraits)


def shipped() -> Profile:
    return Profile.read(profiles.SHIPPED)


def fit_deep(data: Path, model_dir: Path) -> int:
    fitted, faces = calibrated(lfw(data, TUNING) + cfp(data, "*/0[1-6].jpg"), model_dir)
    shipped().model_copy(update={name: getattr(fitted, name) for name in MEASURED}).write(profiles.SHIPPED)
    return faces


def fit_crowding(data: Path, model_dir: Path) -> int:
    """Mostly on families, since no other set holds children. Unlike a new quality, it voids no stored vector."""
    families = [
        (f"{family.name} {member}", path)
        for family in people_of(data / "families", TUNING)
        for member, path in files(family, "*.jpg", EVERYBODY)
    ]
    others = files(data / "lfw" / "strangers", "*.jpg", TUNING)[::4] + cfp(data, "frontal/0[12].jpg")
    fitted, faces = calibrated(families + others + cfp(data, "profile/01.jpg"), model_dir)
    gate = replace(shipped().gate, crowding=fitted.gate.crowding)
    shipped().model_copy(update={"gate": gate}).write(profiles.SHIPPED)
    return faces


DEEP_PARTS = {"deep": fit_deep, "crowding": fit_crowding}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("parts", nargs="*", default=["alignment", "classic", "paper"])
    parser.add_argument("--model-dir", type=Path, help="the folder with the models of the front end 'deep'")
    options = parser.parse_intermixed_args()
    for part in options.parts:
        fit = DEEP_PARTS.get(part)
        faces = fit(options.data, options.model_dir) if fit else fit_haar(part, options.data)
        print(f"{part}: fitted on {faces} faces", flush=True)


if __name__ == "__main__":
    main()
