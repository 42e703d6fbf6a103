"""Fits the shipped aligner, projections and measure of quality again, in place.

python -m benchmarks.accuracy_fit DATA [--model-dir MODELS] [alignment] [classic] [paper] [deep]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2

from benchmarks.accuracy_data import Pointing, people_of
from benchmarks.accuracy_parts import EVERYBODY, TUNING
from facelearn.pipeline.calibrating.fitting import calibrate
from facelearn.pipeline.calibrating.portraits import portraits_in
from facelearn.pipeline.faces import Image
from facelearn.pipeline.frontends.deep import profiles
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


def pictures(paths: list[tuple[str, Path]]) -> Iterator[tuple[str, Image]]:
    return ((person, cv2.imread(str(path))) for person, path in paths)


def news_photos(data: Path) -> list[tuple[str, Path]]:
    """All that `classic` is fitted on, except Pointing'04."""
    return lfw(data, EVERYBODY) + [(f"cfp {person}", path) for person, path in files(data / "cfp", "frontal/*", TUNING)]


def fit_haar(part: str, data: Path) -> int:
    paths, out = lfw(data, EVERYBODY), SHIPPED / f"{part}.npz"
    if part == "alignment":
        return fit_alignment((photo for _, photo in pictures(paths)), out)
    if part == "classic":
        paths = news_photos(data) + Pointing(None, data / "pointing04", part=TUNING).files()
    return fit_projection(part, pictures(paths), out)


def fit_deep(data: Path, model_dir: Path) -> int:
    detector, limits, portraits = YuNet(YUNET.checked(model_dir), open_runtime()), Settings().upload_limits, []
    cfp = [(f"cfp {person}", path) for person, path in files(data / "cfp", "*/0[1-6].jpg", TUNING)]
    for person, path in lfw(data, TUNING) + cfp:
        with path.open("rb") as file:
            try:
                portraits += portraits_in(person, file, detector, limits)
            except Rejected:
                continue
    known = profiles.Profile.read(profiles.SHIPPED)
    fitted = calibrate(SFACE.checked(model_dir), detector, portraits, known, iter)
    profile = known.model_copy(update={name: getattr(fitted, name) for name in MEASURED})
    profiles.SHIPPED.write_text(profile.model_dump_json(indent=1) + "\n")
    return len(portraits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("parts", nargs="*", default=["alignment", "classic", "paper"])
    parser.add_argument("--model-dir", type=Path, help="the folder with the models of the front end 'deep'")
    options = parser.parse_intermixed_args()
    for part in options.parts:
        faces = fit_deep(options.data, options.model_dir) if part == "deep" else fit_haar(part, options.data)
        print(f"{part}: fitted on {faces} faces", flush=True)


if __name__ == "__main__":
    main()
