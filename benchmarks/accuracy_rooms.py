"""Strangers who are filmed in the same room as the enrolled people, and so resemble them more than any others do."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.accuracy_data import MIN_SIZE, Pointing, Seen, cached, clip, folders, frames, joined, seen_in
from benchmarks.accuracy_fit import news_photos, pictures
from benchmarks.accuracy_trials import Bench
from facelearn.models.projection import unit
from facelearn.pipeline.faces import Box, Image, Vectors
from facelearn.pipeline.frontends.haar.fitting import fit_projection
from facelearn.pipeline.frontends.haar.front_end import HaarFrontEnd

Tests = list[tuple[str, Seen]]
GALLERIES = (1, 4, 8, 16)
CLIP_SAMPLES = (5, 24)
TRACK = 12
"""The most frames that stand for one track."""
SAME_SPEAKER = {"pwij3p": "id2_vcd_swwp2s"}
"""Model-labelled. Under `deep` these two GRID clips have a cosine of 0.95, and no other pair passes 0.35."""


@dataclass(frozen=True)
class Room:
    name: str
    enrollments: dict[int, dict[str, Seen]]
    """What each person would enroll with, by the most samples that they give."""
    frames: Tests
    tracks: Tests

    @property
    def galleries(self) -> list[int]:
        """The numbers of people to enroll, each of which leaves somebody as a stranger."""
        return [size for size in GALLERIES if size < len(self.enrollments[1])]


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    scores: list[float] = field(default_factory=list)
    """Of the strangers. They show how near a false name came, where the counts show none."""

    def share(self, key: str) -> float:
        return self.counts[key] / self.counts["strangers" if key == "admitted" else "known"]

    def __str__(self) -> str:
        named, misnamed, admitted = (100 * self.share(key) for key in ("named", "misnamed", "admitted"))
        tail = f"0.5% reach {np.quantile(self.scores, 0.995):.2f} and the closest {max(self.scores):.2f}"
        return f"{named:.1f} / {misnamed:.1f} / {admitted:.2f} (of {len(self.scores)} strangers, {tail})"


def trial(bench: Bench, room: Room, samples: int, enrolled: int) -> tuple[Outcome, Outcome]:
    """For single frames, then for tracks, over the bench's draws of whom to enroll."""
    outcomes, offered = (Outcome(), Outcome()), room.enrollments[samples]
    for people in bench.galleries(sorted(offered), enrolled):
        gallery = {who: offered[who] for who in people}
        recognizer = bench.recognizer(gallery)
        for outcome, tests in zip(outcomes, (room.frames, room.tracks), strict=True):
            for person, seen in tests:
                decisions = bench.decisions(recognizer, seen)
                outcome.counts += bench.counted(people, person, decisions)
                outcome.scores += [decision.score for decision in decisions if person not in gallery]
    return outcomes


def rows(seen: Seen, chosen: slice) -> Seen:
    return Seen(seen.vectors[chosen], seen.qualities[chosen])


def singly(tracks: Tests) -> Tests:
    return [(person, rows(seen, slice(n, n + 1))) for person, seen in tracks for n in range(len(seen))]


def filmed(name: str, clips: dict[str, list[Seen]]) -> Room:
    """Each person's first clip enrolls them, with its best frame or with evenly spread ones. The others test."""
    firsts = {person: own[0] for person, own in clips.items()}
    best = {person: rows(seen, slice(n := int(seen.qualities.argmax()), n + 1)) for person, seen in firsts.items()}
    spread = {count: {person: seen.spread(count) for person, seen in firsts.items()} for count in CLIP_SAMPLES}
    tests = [(person, seen) for person, own in clips.items() for seen in own[1:]]
    return Room(name, {1: best} | spread, singly(tests), [(person, seen.spread(TRACK)) for person, seen in tests])


def halves(seen: Seen) -> list[Seen]:
    return [rows(seen, slice(len(seen) // 2)), rows(seen, slice(len(seen) // 2, None))]


def orl(bench: Bench, data: Path) -> Room:
    """A person's last five photos, together, stand in for a track."""
    photos = folders(bench.front_end, data / "orl", "*.pgm", bench.cache, part=bench.part)
    enrollments = {count: {person: joined(own[:count]) for person, own in photos.items()} for count in (1, 5)}
    tracks = [(person, joined(own[5:])) for person, own in photos.items()]
    return Room("ORL", enrollments, singly(tracks), tracks)


def pointing(bench: Bench, data: Path) -> Room:
    poses = Pointing(bench.front_end, data / "pointing04", bench.cache, part=bench.part)
    enrollments = {count: poses.photos(within).samples for count, within in ((1, 0), (9, 15), (25, 30))}
    return Room("Pointing'04", enrollments, singly(poses.photos(30).tests), poses.visits(30).tests)


def grid(bench: Bench, data: Path) -> Room:
    speakers = defaultdict[str, list[Path]](list)
    for path in sorted((data / "clips" / "grid").glob("*.mpg")):
        speakers[SAME_SPEAKER.get(path.stem, path.stem)].append(path)
    pieces = {
        person: [half for path in speakers[person] for half in halves(clip(bench.front_end, path, bench.cache, step=1))]
        for person in sorted(speakers)[bench.part]
    }
    return filmed("GRID", pieces)


def signers(bench: Bench, data: Path) -> Room:
    """They are too few to halve, so every part has them all."""
    people = sorted((data / "signers").glob("*/"))
    read = partial(clip, bench.front_end, cache=bench.cache)
    return filmed("Signers", {folder.name: list(map(read, sorted(folder.glob("*.mkv")))) for folder in people})


def doorway(bench: Bench, data: Path) -> Room:
    """Those whose walk is complete. Its nearer half enrolls them, and the other half tests."""
    root, boxes = data / "doorway", defaultdict[str, dict[int, Box]](dict)
    with (root / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            boxes[row["person"]][int(row["frame"])] = Box(*(int(row[key]) for key in ("x", "y", "width", "height")))

    def face_at(image: Image, box: Box) -> Seen:
        window = box.grown(0.5).within(image)
        pixels, inside = np.ascontiguousarray(image[window.slices]), box.moved(-window.x, -window.y)
        faces = bench.front_end.detect(pixels, min_size=MIN_SIZE)
        return seen_in(bench.front_end, pixels, [face for face in faces if face.box.overlap(inside) > 0.3][:1])

    def walk(own: dict[int, Box]) -> Seen:
        return joined([face_at(image, own[n]) for n, image in enumerate(frames(root / "door.mp4", 1)) if n in own])

    walks = {
        person: cached(bench.front_end, bench.cache, root / "door.mp4", f"walk {person}", partial(walk, boxes[person]))
        for person in sorted(path.stem for path in (root / "portraits").iterdir())[bench.part]
    }
    return filmed("Doorway", {person: halves(seen)[::-1] for person, seen in walks.items() if len(seen) >= 4})


def without_pointing(bench: Bench, data: Path) -> Bench:
    """With `classic`'s own gate, on a projection that is fitted like the shipped one, but never saw Pointing'04."""
    with TemporaryDirectory() as folder:
        file = (bench.cache or Path(folder)) / f"{bench.front_end.space.id}-without-pointing.npz"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            fit_projection("classic", pictures(news_photos(data)), file)
        refitted = HaarFrontEnd("classic", file)
    refitted.space = replace(refitted.space, calibration=bench.front_end.space.calibration)
    return replace(bench, front_end=refitted)


def unseen_rooms(bench: Bench, data: Path) -> Iterator[tuple[Bench, Room]]:
    """Each with the bench that read it, whose projection was not fitted there."""
    for room in (orl, grid, signers, doorway):
        yield bench, room(bench, data)
    if bench.front_end.name == "classic":
        bench = without_pointing(bench, data)
    yield bench, pointing(bench, data)


def likeness_of_strangers(room: Room) -> Vectors:
    """The cosine of each frame to the mean of each other person's largest enrollment."""
    means = {who: unit(seen.vectors.sum(axis=0)) for who, seen in room.enrollments[max(room.enrollments)].items()}
    return np.array(
        [seen.vectors[0] @ mean for person, seen in room.frames for who, mean in means.items() if who != person]
    )


def report(bench: Bench, room: Room) -> Iterator[str]:
    cosines = likeness_of_strangers(room)
    spread = f"{cosines.mean():.2f} ± {cosines.std():.2f}, at most {cosines.max():.2f}"
    yield f"{room.name}, {len(room.enrollments[1])} people: strangers' cosines are {spread}"
    for samples in room.enrollments:
        for enrolled in room.galleries:
            alone, together = trial(bench, room, samples, enrolled)
            yield f"{room.name}, {enrolled} enrolled from {samples}: frames {alone} | tracks {together}"
