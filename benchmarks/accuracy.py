"""Who gets named, by the real front end, gate and ensemble: the figures in docs/benchmarks/accuracy.md.

python -m benchmarks.accuracy DATA [--front-end deep --model-dir DIR] [--cache DIR] [--part PART] [SET ...]
"""

import argparse
import time
import timeit
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks import accuracy_families
from benchmarks.accuracy_data import MIN_SIZE, Pointing, Seen, Split, clip, first_photos, folders, frames
from benchmarks.accuracy_faults import FAULTS
from benchmarks.accuracy_hard import HardPictures
from benchmarks.accuracy_parts import PARTS
from benchmarks.accuracy_rooms import report, unseen_rooms
from benchmarks.accuracy_trials import LEARNERS, Bench
from facelearn.models.projection import unit
from facelearn.pipeline.enrollment.samples import from_file
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.images import resized
from facelearn.pipeline.rejections import Rejected
from facelearn.service.settings import Settings


def shares(counts: Counter[str]) -> str:
    named, misnamed = (100 * counts[key] / counts["known"] for key in ("named", "misnamed"))
    return f"{named:.1f} / {misnamed:.1f} / {100 * counts['admitted'] / counts['strangers']:.2f}"


def row(bench: Bench, title: str, split: Split, enrolled: int | None) -> None:
    counts = bench.drawn(split, enrolled)
    tests = f"{counts['known']} tests of enrolled people and {counts['strangers']} of strangers"
    print(f"{title}, {enrolled or 'all'} enrolled: {shares(counts)}, in {tests}", flush=True)


def names_given(counts: Counter[str]) -> int:
    return counts["named"] + counts["misnamed"] + counts["admitted"]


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


def lfw_splits(bench: Bench, data: Path) -> dict[str, Split]:
    known = folders(bench.front_end, data / "lfw" / "known", "*.jpg", bench.cache, part=bench.part)
    others = folders(bench.front_end, data / "lfw" / "strangers", "*.jpg", bench.cache, part=bench.part)
    strangers = [(person, own[0]) for person, own in others.items()]
    splits = {f"{count} each": first_photos(known, count) for count in (5, 1)}
    return {title: Split(split.samples, split.tests + strangers) for title, split in splits.items()}


def main_rows(bench: Bench, data: Path) -> list[tuple[str, Split, int | None]]:
    poses = Pointing(bench.front_end, data / "pointing04", bench.cache, part=bench.part)
    photos = folders(bench.front_end, data / "orl", "*.pgm", bench.cache, part=bench.part)
    return [
        *((f"LFW, {title}", split, None) for title, split in lfw_splits(bench, data).items()),
        ("Pointing'04, 4 enrolled", poses.photos(30), 4),
        ("ORL, 5 each, 8 enrolled", first_photos(photos, 5), 8),
    ]


def lfw(bench: Bench, data: Path) -> None:
    splits = lfw_splits(bench, data)
    print(f"a central face in {np.mean([len(seen) for _, seen in splits['5 each'].tests]):.2%} of the test photos")
    for title, split in splits.items():
        row(bench, title, split, None)


def pointing(bench: Bench, data: Path) -> None:
    poses = Pointing(bench.front_end, data / "pointing04", bench.cache, part=bench.part)
    print(f"a face in {np.mean([len(seen) for _, seen in poses.photos(30).tests]):.1%} of the test photos")
    for enrolled in (4, 2, 1):
        row(bench, "photos within 30°", poses.photos(30), enrolled)
    row(bench, "photos within 30°, from one photo", Split(poses.photos(0).samples, poses.photos(30).tests), 4)
    for within, enrolled in ((30, 4), (30, 1), (15, 4), (0, 4)):
        row(bench, f"visits, enrolled within {within}°", poses.visits(within), enrolled)
    row(bench, "visits at JPEG quality 8", poses.visits(30, "compressed"), 4)
    row(
        bench,
        "photos at JPEG quality 8",
        Split(poses.photos(30).samples, poses.in_conditions([None], ["compressed"]).tests),
        4,
    )
    compare_tracks(poses.visits(30).tests, bench.front_end.space.same_visit)


def orl(bench: Bench, data: Path) -> None:
    photos = folders(bench.front_end, data / "orl", "*.pgm", bench.cache, part=bench.part)
    for count, enrolled in ((5, 8), (5, 1), (1, 8)):
        row(bench, f"{count} each", first_photos(photos, count), enrolled)


def signers(bench: Bench, data: Path) -> None:
    paths = sorted((data / "signers").glob("*/*.mkv"))
    clips = [(path.parent.name, clip(bench.front_end, path, bench.cache)) for path in paths]
    trials = bench.in_turn(clips)
    worst = min(counts["named"] / counts["known"] for counts in trials)
    print(f"every stranger and choice of clips ({len(trials)}): {shares(sum(trials, Counter()))}; worst {worst:.1%}")
    print(f"strangers' visits named: {sum(counts['admitted'] for counts in trials)}")
    compare_tracks(clips, bench.front_end.space.same_visit)

    talking = [clip(bench.front_end, path, bench.cache) for path in sorted((data / "clips" / "grid").glob("*.mpg"))]
    runs = [seen.vectors for seen in talking + [seen for _, seen in clips]]
    soon = [float(cosine) for run in runs for cosine in np.sum(run[3:] * run[:-3], axis=1)]
    cuts = [(a.vectors @ b.vectors.T).ravel() for (one, a), (other, b) in combinations(clips, 2) if one != other]
    compare("same_track", soon, np.concatenate(cuts).tolist(), bench.front_end.space.same_track)


def rooms(bench: Bench, data: Path) -> None:
    for reader, room in unseen_rooms(bench, data):
        for line in report(reader, room):
            print(line, flush=True)


def enrollment(bench: Bench, data: Path) -> None:
    """Enrolls each signer's clip as the service does. A bystander's face would be unlike the person's other clips."""
    limits, learned = Settings().upload_limits, {}
    for path in sorted((data / "signers").glob("*/*.mkv")):
        with path.open("rb") as file:
            try:
                samples = from_file(file, bench.front_end, limits, min_face=MIN_SIZE)
            except Rejected as rejected:
                print(f"{path.parent.name}/{path.name} was refused: {rejected}")
                continue
        learned[path] = np.array([shot.vector for shot in samples.shots])
    lowest = 1.0
    for path, own in learned.items():
        others = [rows for other, rows in learned.items() if other.parent == path.parent and other != path]
        if others:
            lowest = min(lowest, (own @ unit(np.concatenate(others).sum(axis=0))).min())
    sizes = sorted(map(len, learned.values()))
    print(f"{len(learned)} clips enrolled, with {sizes[0]} to {sizes[-1]} samples each")
    print(f"the lowest cosine of a sample to its person's other clips: {lowest:.2f}")


def nofaces(bench: Bench, data: Path) -> None:
    for path in sorted((data / "clips" / "nofaces").iterdir()):
        found = len(clip(bench.front_end, path, bench.cache, step=1))
        print(f"{path.name}: {found} of {sum(1 for _ in frames(path, 1))} frames gave a face")


def spoiled(bench: Bench, data: Path) -> None:
    poses = Pointing(bench.front_end, data / "pointing04", bench.cache, part=bench.part)
    for fault in FAULTS:
        photos, visits = (bench.drawn(poses.spoiled(fault, as_visits=joined), 4) for joined in (False, True))
        print(f"{fault}, 4 enrolled: photos {shares(photos)} | visits {shares(visits)}", flush=True)


def hard(bench: Bench, data: Path) -> None:
    for title, split, enrolled in HardPictures(bench, data).rows():
        row(bench, f"{title} (a face in {np.mean([len(seen) for _, seen in split.tests]):.1%})", split, enrolled)


def families(bench: Bench, data: Path) -> None:
    for line in accuracy_families.report(bench, data / "families"):
        print(line, flush=True)


def learners(bench: Bench, data: Path) -> None:
    for title, split, enrolled in (*main_rows(bench, data), *HardPictures(bench, data).several_looks()):
        counts = {name: replace(bench, learner=name).drawn(split, enrolled) for name in LEARNERS}
        given = names_given(counts["none"])
        cells = [f"{name} {shares(each)}, overruled {given - names_given(each)}" for name, each in counts.items()]
        print(f"{title}, the gate gave {given} names: {' | '.join(cells)}", flush=True)


def strictness(bench: Bench, data: Path) -> None:
    for title, split, enrolled in main_rows(bench, data):
        cells = [f"{level}: {shares(replace(bench, strictness=level).drawn(split, enrolled))}" for level in (-1, 0, 1)]
        print(f"{title}: {' | '.join(cells)}", flush=True)


def speed(bench: Bench, data: Path) -> None:
    front_end, frame = bench.front_end, next(frames(data / "signers" / "grey_tshirt" / "bird.mkv", 1))
    face = front_end.detect(frame, min_size=48)[0]
    window, size = frame[face.box.grown(0.4).within(frame).slices], face.box.width
    wide, portrait = resized(frame[:360], 1280, 720), resized(frame[:320, 200:440], 3024, 4032)
    jobs: dict[str, Callable[[], object]] = {
        "detect, 640×480": lambda: front_end.detect(frame, min_size=48),
        "detect, 1280×720": lambda: front_end.detect(wide, min_size=48),
        "detect, window": lambda: front_end.detect(window, min_size=size * 4 // 5, max_size=size * 5 // 4),
        "find, 12 megapixels": lambda: front_end.find(portrait, min_size=48),
        "read": lambda: front_end.read(frame, face),
    }
    for title, job in jobs.items():
        print(f"{title}: {1000 * np.median(timeit.repeat(job, timer=time.process_time, number=1, repeat=15)):.2f} ms")


RUNS = (lfw, pointing, orl, signers, rooms, enrollment, nofaces, spoiled, hard, families, learners, strictness, speed)
SETS: dict[str, Callable[[Bench, Path], None]] = {run.__name__: run for run in RUNS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("sets", nargs="*", default=list(SETS), help=f"any of {', '.join(SETS)}; all by default")
    parser.add_argument("--front-end", default="classic")
    parser.add_argument("--model-dir", type=Path, help="the folder with the models of the front end 'deep'")
    parser.add_argument("--cache", type=Path, help="a folder to keep vectors in; empty it when detection changes")
    parser.add_argument("--learner", choices=LEARNERS, default="serving", help="what names among the shortlist")
    parser.add_argument("--part", choices=PARTS, default="held-out", help="of each set's people; tune only on 'tuning'")
    parser.add_argument("--draws", type=int, default=20, help="of the people to enroll")
    parser.add_argument("--strictness", type=float, default=0.0, help="from -1 to 1, as the service's setting")
    parser.add_argument("--flat", action="store_true", help="take every photo and sample for clear")
    parser.add_argument("--uncrowded", action="store_true", help="for 'deep': make no allowance for crowding")
    options = parser.parse_intermixed_args()
    if unknown := set(options.sets) - set(SETS):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    started = time.process_time()
    try:
        front_end = load_front_end(options.front_end, model_dir=options.model_dir)
    except ValueError as error:
        parser.error(str(error))
    if options.uncrowded:
        front_end.space = replace(front_end.space, calibration=front_end.space.calibration.without_crowding())
    print(f"{front_end.space.id}, loaded in {1000 * (time.process_time() - started):.0f} ms")
    bench = Bench(
        front_end, options.cache, options.draws, options.learner, options.strictness, PARTS[options.part], options.flat
    )
    print("In percent: named / wrongly named / strangers named")
    for name in options.sets:
        print(f"\n{name}")
        SETS[name](bench, options.data)


if __name__ == "__main__":
    main()
