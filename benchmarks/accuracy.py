"""Who gets named, by the real front end, ensemble and gate: the figures in docs/accuracy.md.

python -m benchmarks.accuracy DATA [--front-end paper] [--swarm] [SET ...]
"""

import argparse
import time
import timeit
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import combinations, product
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy_data import Pointing, Seen, Split, clip, first_photos, folders, frames, see
from facelearn.models import Amcs
from facelearn.models.ensemble import Ensemble
from facelearn.models.pca import unit
from facelearn.pipeline.frontends import FrontEnd, load_front_end
from facelearn.pipeline.quality import quality
from facelearn.pipeline.recognizer import Recognizer

PARTS = {"tuning": slice(0, None, 2), "held out": slice(1, None, 2), "all": slice(None)}
"""Of each set's people, in order of name."""


class Bench:
    def __init__(self, front_end: FrontEnd, *, swarm: bool, draws: int) -> None:
        self._draws = draws
        self.front_end = front_end
        self._swarm = swarm

    def trial(self, samples: dict[str, Seen], tests: Iterable[tuple[str, Seen]]) -> Counter[str]:
        space, people = self.front_end.space, list(samples)
        vectors = np.concatenate([seen.vectors for seen in samples.values()])
        labels = np.repeat(np.arange(len(people)), [len(seen) for seen in samples.values()])
        learner = Amcs(seed=0) if self._swarm else Ensemble()
        recognizer = Recognizer(space, learner.partial_fit(space.learner_input(vectors), labels), vectors, labels)
        counts: Counter[str] = Counter()
        for person, seen in tests:
            decisions = (
                [recognizer.decide(seen.vectors, seen.qualities)]
                if len(seen) > 1
                else recognizer.identify(seen.vectors)
            )
            names = [people[decision.label] for decision in decisions if decision.label is not None]
            if person in samples:
                counts.update(known=1, named=int(names == [person]), misnamed=int(names not in ([], [person])))
            else:
                counts.update(strangers=1, admitted=len(names))
        return counts

    def row(self, title: str, split: Split, enrolled: int, parts: Iterable[str] = PARTS) -> None:
        cells = []
        for part in parts:
            people = sorted(split.samples)[PARTS[part]]
            left_out = set(split.samples) - set(people)
            tests = [(person, seen) for person, seen in split.tests if person not in left_out]
            found = [person for person in people if len(split.samples[person])]
            random, counts = np.random.default_rng(0), Counter[str]()
            for _ in range(self._draws):
                drawn = random.choice(found, enrolled, replace=False)
                counts += self.trial({person: split.samples[person] for person in drawn}, tests)
            cells.append(f"{part} {shares(counts)}")
        print(f"{title}, {enrolled} enrolled: {' | '.join(cells)}", flush=True)


def shares(counts: Counter[str]) -> str:
    named, misnamed = (100 * counts[key] / counts["known"] for key in ("named", "misnamed"))
    return f"{named:.1f} / {misnamed:.1f} / {100 * counts['admitted'] / counts['strangers']:.2f}"


def compare(title: str, same: list[float], different: list[float], limit: float) -> None:
    print(
        f"{title} {limit}: passed by {np.mean(np.array(same) >= limit):.1%} of {len(same)} pairs of one person"
        f" (lowest {min(same):.2f}), and {np.mean(np.array(different) >= limit):.2%} of {len(different)} pairs of two"
        f" (highest {max(different):.2f})"
    )


def compare_tracks(tracks: list[tuple[str, Seen]], limit: float) -> None:
    means = [(person, unit(seen.vectors.sum(axis=0))) for person, seen in tracks]
    pairs = [(one == other, float(a @ b)) for (one, a), (other, b) in combinations(means, 2)]
    compare("same_visit", [c for same, c in pairs if same], [c for same, c in pairs if not same], limit)


def pointing(bench: Bench, data: Path) -> None:
    poses = Pointing(bench.front_end, data / "pointing04")
    print(f"a face in {np.mean([len(seen) for _, seen in poses.photos(30).tests]):.1%} of the test photos")
    bench.row("photos within 30°", poses.photos(30), 8, ["all"])
    bench.row("visits, enrolled within 30°", poses.visits(30), 8, ["all"])
    for enrolled in (1, 4):
        bench.row("photos within 30°", poses.photos(30), enrolled)
    for within, enrolled in product((30, 15, 0), (1, 4)):
        bench.row(f"visits, enrolled within {within}°", poses.visits(within), enrolled)
    compare_tracks(poses.visits(30).tests, bench.front_end.space.same_visit)


def orl(bench: Bench, data: Path) -> None:
    photos = folders(bench.front_end, data / "orl", "*.pgm")
    for count, enrolled in product((5, 1), (1, 8)):
        bench.row(f"{count} photos each", first_photos(photos, count), enrolled)


def lfw(bench: Bench, data: Path) -> None:
    known = first_photos(folders(bench.front_end, data / "lfw" / "known", "*.jpg"), 5)
    strangers = [(person, own[0]) for person, own in folders(bench.front_end, data / "lfw" / "strangers", "*").items()]
    for enrolled in (1, 80):
        bench.row("5 photos each", Split(known.samples, known.tests + strangers), enrolled, ["all"])


def signers(bench: Bench, data: Path) -> None:
    paths = sorted((data / "signers").glob("*/*.mkv"))
    clips = [(path.parent.name, clip(bench.front_end, path)) for path in paths]
    people = {person: [seen for who, seen in clips if who == person] for person, _ in clips}
    trials = []
    for stranger in people:
        enrolled = {person: own for person, own in people.items() if person != stranger}
        for chosen in product(*enrolled.values()):
            tests = [(person, seen.spread(12)) for person, seen in clips if not any(seen is used for used in chosen)]
            trials.append(bench.trial(dict(zip(enrolled, (seen.spread(24) for seen in chosen), strict=True)), tests))
    worst = min(counts["named"] / counts["known"] for counts in trials)
    print(f"every stranger and choice of clips ({len(trials)}): {shares(sum(trials, Counter()))}; worst {worst:.1%}")
    compare_tracks(clips, bench.front_end.space.same_visit)

    talking = [clip(bench.front_end, path) for path in sorted((data / "clips" / "grid").glob("*.mpg"))]
    runs = [seen.vectors for seen in talking + [seen for _, seen in clips]]
    soon = [float(cosine) for run in runs for cosine in np.sum(run[3:] * run[:-3], axis=1)]
    cuts = [(a.vectors @ b.vectors.T).ravel() for (one, a), (other, b) in combinations(clips, 2) if one != other]
    compare("same_track", soon, np.concatenate(cuts).tolist(), bench.front_end.space.same_track)


def speed(bench: Bench, data: Path) -> None:
    front_end, frame = bench.front_end, next(frames(data / "signers" / "grey_tshirt" / "bird.mkv", 1))
    face = front_end.detect(frame, min_size=48)[0]
    window, size = frame[face.box.grown(0.4).within(frame).slices], face.box.width
    wide, portrait = cv2.resize(frame[:360], (1280, 720)), cv2.resize(frame[:320, 200:440], (3024, 4032))
    jobs: dict[str, Callable[[], object]] = {
        "load": lambda: load_front_end(front_end.name),
        "detect, 640×480": lambda: front_end.detect(frame, min_size=48),
        "detect, 1280×720": lambda: front_end.detect(wide, min_size=48),
        "detect, window": lambda: front_end.detect(window, min_size=size * 4 // 5, max_size=size * 5 // 4),
        "find, 12 megapixels": lambda: front_end.find(portrait, min_size=48),
        "describe": lambda: front_end.describe(frame, face),
        "quality": lambda: quality(frame, face),
    }
    for title, job in jobs.items():
        print(f"{title}: {1000 * np.median(timeit.repeat(job, timer=time.process_time, number=1, repeat=15)):.2f} ms")


def nofaces(bench: Bench, data: Path) -> None:
    paths = sorted((data / "clips" / "nofaces").iterdir())
    found = [len(see(bench.front_end, frame, video=True)) for path in paths for frame in frames(path, 1)]
    print(f"{sum(found)} of {len(found)} frames gave a face")


SETS: dict[str, Callable[[Bench, Path], None]] = {
    run.__name__: run for run in (pointing, orl, lfw, signers, nofaces, speed)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("sets", nargs="*", default=list(SETS), help=f"any of {', '.join(SETS)}; all by default")
    parser.add_argument("--front-end", default="classic")
    parser.add_argument("--swarm", action="store_true", help="name with the ensemble that ADNPSO evolves")
    parser.add_argument("--draws", type=int, default=100, help="of the people to enroll")
    options = parser.parse_intermixed_args()
    if unknown := set(options.sets) - set(SETS):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    bench = Bench(load_front_end(options.front_end), swarm=options.swarm, draws=options.draws)
    print("In percent: named / wrongly named / strangers named")
    for name in options.sets:
        print(f"\n{name}")
        SETS[name](bench, options.data)


if __name__ == "__main__":
    main()
