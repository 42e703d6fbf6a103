"""Whether the true shape of a squeezed video is suggested, and whether any is suggested for a normal one.

    python -m benchmarks.shapes DATA --model-dir DIR [--front-end classic]

docs/benchmarks/doorway.md explains the table.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from benchmarks.accuracy_data import frames
from facelearn.pipeline.faces import Image
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.images import resized
from facelearn.pipeline.media.aspects import aspect_of
from facelearn.pipeline.tracking.reporter import TrackReporter

SQUEEZES = {"Normal": (1, 1), "Half width": (2, 1), "Half height": (1, 2)}
FIRST_PERSON = 8
"""The thresholds were chosen on Pointing'04's people before this one, and on the two signers who are left out."""


def footage(data: Path) -> dict[str, Iterator[list[Image]]]:
    def films(pattern: str) -> Iterator[list[Image]]:
        return (list(frames(path, 3)) for path in sorted(data.glob(pattern)))

    return {
        "Doorway": films("doorway/door.mp4"),
        "GRID": films("clips/grid/*"),
        "Signers": films("signers/[sy]*/*.mkv"),
        "Heads in profile": profiles(data / "pointing04"),
    }


def profiles(folder: Path) -> Iterator[list[Image]]:
    """For each person and side, a film of the photos in which they are turned by 60° or more."""
    films = defaultdict[tuple[str, bool], list[Path]](list)
    with (folder / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            person, pan = row["file"][:3], int(row["pan"])
            if int(person[1:]) >= FIRST_PERSON and abs(pan) >= 60 and abs(int(row["tilt"])) <= 15:
                films[person, pan > 0].append(folder / row["file"])
    return ([cv2.imread(str(path)) for path in paths] for paths in films.values())


def outcome(front_end: FrontEnd, film: Sequence[Image], across: int, down: int) -> str:
    """Wrong if a wrong shape was ever suggested, and otherwise whether the right one is at the end."""
    height, width = film[0].shape[:2]
    true = None if across == down else aspect_of(width / height)
    reporter = TrackReporter(front_end, min_face=48)
    for number, image in enumerate(film):
        reporter.see(resized(image, width // across, height // down), number / 10)
        if reporter.suggested_aspect() not in (None, true):
            return "wrong"
    return "right" if reporter.suggested_aspect() == true else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--front-end", default="deep")
    parser.add_argument("--model-dir", type=Path, help="the folder with the networks")
    given = parser.parse_args()
    cv2.setNumThreads(1)
    front_end = load_front_end(given.front_end, model_dir=given.model_dir)
    print(f"| Footage | {' | '.join(SQUEEZES)} | Wrong suggestions |\n{'|---' * (len(SQUEEZES) + 2)}|")
    for title, films in footage(given.data).items():
        counts = {name: Counter[str]() for name in SQUEEZES}
        for film in films:
            for name, squeeze in SQUEEZES.items():
                counts[name][outcome(front_end, film, *squeeze)] += 1
        cells = [f"{each['right']} of {each.total()}" for each in counts.values()]
        print(f"| {title} | {' | '.join(cells)} | {sum(each['wrong'] for each in counts.values())} |", flush=True)


if __name__ == "__main__":
    main()
