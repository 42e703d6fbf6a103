"""A crowd at a real door, through the loop that cameras run: who is logged, what is announced, and the CPU.

    python -m benchmarks.doorway DATA --model-dir DIR [--front-end classic] [plain] [dark] [half] [...]

docs/benchmarks/doorway.md explains the table.
"""

import argparse
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.doorway_footage import TAKES, VARIANTS, Doorway, Film
from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.pipeline.bodies.loading import load_body_detector
from facelearn.pipeline.bodies.protocols import BodyDetector
from facelearn.pipeline.engine.scanning import Scanner
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.tracking.pairing import misfit
from facelearn.pipeline.tracking.reporter import Outline
from facelearn.pipeline.visits.loop import Entry
from facelearn.pipeline.visits.states import VisitState


class Alarm(NamedTuple):
    """An `unknown` event."""

    time: float
    visit: VisitState


@dataclass
class Outcome:
    """One film, with one gallery."""

    film: Film
    enrolled: Sequence[str]
    visits: list[VisitState] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    names: list[VisitState] = field(default_factory=list)
    """Each visit as it was when it was announced with a name, even if that was withdrawn."""
    cpu: float = 0.0
    _now: float = 0.0
    _votes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _entries: list[Entry] = field(default_factory=list)

    def note_entries(self, entries: list[Entry]) -> None:
        self._entries += entries

    def note_frame(self, time: float, outlines: list[Outline]) -> None:
        self._now = time
        faces = self.film.at(time)
        for id, box, is_face, _ in outlines:
            if is_face:
                self._votes[id].update(who for who, face in faces.items() if box.overlap(face) > 0.3)
            elif on_it := [who for who, face in faces.items() if misfit(face, box) <= 1]:
                # A box around two people is the nearer one's. It counts little beside a face that was found.
                self._votes[id][max(on_it, key=lambda who: faces[who].width)] += 0.1
        self.note_news()

    def note_news(self) -> None:
        for step in (entry.step for entry in self._entries if entry.step and entry.step.is_news):
            if step.visit.label is not None:
                self.names.append(step.visit)
            elif step.visit.reason != "no_face":
                self.alarms.append(Alarm(self._now, step.visit))
        self._entries.clear()

    def whose(self, visit: VisitState) -> str | None:
        """The person whom its tracks showed most often. None for what has no label, such as a reflection."""
        votes = sum((self._votes[part.id] for part in visit.parts), Counter())
        return max(votes, key=votes.__getitem__, default=None)

    def name_of(self, visit: VisitState) -> str | None:
        return None if visit.label is None else self.enrolled[visit.label]

    def counts(self, people: Collection[str]) -> Counter[str]:
        visits = Counter(map(self.whose, self.visits))
        faceless = Counter(self.whose(visit) for visit in self.visits if visit.reason == "no_face")
        alarmed = {self.whose(alarm.visit) for alarm in self.alarms}
        named = {self.name_of(visit) for visit in self.visits if self.name_of(visit) == self.whose(visit)}
        return Counter(
            people=len(people),
            once=sum(visits[who] == 1 for who in people),
            missed=sum(not visits[who] for who in people),
            enrolled=len(self.enrolled),
            named=len(named - {None}),
            wrong=sum(self.whose(visit) not in (None, self.name_of(visit)) for visit in self.names),
            alarmed=len(alarmed.intersection(self.enrolled)),
            unlabelled=visits[None],
            no_face=sum(faceless[who] for who in (*people, None)),
        )

    def delays(self, strangers: Collection[str]) -> list[tuple[float, float]]:
        """For each stranger's first event, the seconds since their face was first found, and since they left."""
        firsts = {self.whose(alarm.visit): alarm for alarm in reversed(self.alarms)}
        return [
            (alarm.time - alarm.visit.first_seen, alarm.time - self.film.leaves_at(who))
            for who, alarm in firsts.items()
            if who in strangers
        ]


class Doorman:
    """Runs films past galleries of the doorway's people."""

    def __init__(self, doorway: Doorway, front_end: FrontEnd, bodies: BodyDetector | None = None) -> None:
        self._front_end, self._bodies = front_end, bodies
        found = {
            who: faces_in(front_end, cv2.imread(str(path)), min_face=48) for who, path in doorway.portraits.items()
        }
        self._samples = {who: faces[0].take() for who, faces in found.items() if faces}
        self.people = list(self._samples)

    def watch(self, film: Film, enrolled: Sequence[str]) -> Outcome:
        outcome, began = Outcome(film, enrolled), time.process_time()
        scanner = Scanner(
            front_end=self._front_end, recognizer=self._recognizer(enrolled), bodies=self._bodies, aspect=film.aspect
        )
        with film.path.open("rb") as file, Video(file, threads=1) as video:
            outcome.visits = list(scanner.visits(video, outcome.note_frame, outcome.note_entries))
        outcome.note_news()
        outcome.cpu = time.process_time() - began
        return outcome

    def _recognizer(self, enrolled: Sequence[str]) -> Recognizer:
        space, shots = self._front_end.space, [self._samples[who] for who in enrolled]
        vectors = np.array([shot.vector for shot in shots], np.float32).reshape(-1, space.dimensions)
        index = GalleryIndex.of(SampleTable.of(vectors, range(len(shots)), [shot.quality for shot in shots]))
        return Recognizer(space, Naming(space, index), index)


def decoding(film: Film) -> float:
    began = time.process_time()
    with film.path.open("rb") as file, Video(file, threads=1) as video:
        for _ in video.frames():
            pass
    return time.process_time() - began


COLUMNS = (
    *("Video", "Enrolled", "Named", "Wrong names", "Enrolled, but announced as unknown", "Exactly one visit"),
    *(
        "No visit",
        "`no_face` visits",
        "Visits of no labelled person",
        "To the event (s)",
        "Latest after leaving (s)",
        "CPU",
    ),
)


def cells(doorman: Doorman, films: Sequence[Film], galleries: Sequence[Sequence[str]]) -> list[object]:
    counts, delays, ratios = Counter[str](), [], []
    for film in films:
        for enrolled in galleries:
            outcome = doorman.watch(film, enrolled)
            counts += outcome.counts(doorman.people)
            delays += outcome.delays(set(doorman.people) - set(enrolled))
            ratios.append(outcome.cpu / decoding(film))
    waits, lates = zip(*delays, strict=True) if delays else ((), ())
    return [
        f"{counts['named']} of {counts['enrolled']}" if counts["enrolled"] else "",
        *(counts[key] if counts["enrolled"] else "" for key in ("wrong", "alarmed")),
        f"{counts['once']} of {counts['people']}",
        counts["missed"],
        counts["no_face"],
        counts["unlabelled"],
        *((f"{statistics.median(waits):.1f}", f"{max(lates):.1f}") if delays else ("", "")),
        f"{statistics.median(ratios):.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("variants", nargs="*", help=f"of {', '.join(VARIANTS)}; all by default")
    parser.add_argument("--front-end", default="deep")
    parser.add_argument("--model-dir", type=Path, help="the folder with the networks")
    parser.add_argument("--bodies", action="store_true", help="follow bodies too; it needs FastestDet.onnx")
    parser.add_argument("--films", type=Path, help="a folder in which to keep the films for the next run")
    given = parser.parse_intermixed_args()
    if unknown := set(given.variants) - set(VARIANTS):
        parser.error(f"there is no video {unknown.pop()!r}")
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := given.films or Path(scratch)).mkdir(parents=True, exist_ok=True)
        doorway = Doorway(given.data / "doorway", folder)
        bodies = load_body_detector(given.model_dir) if given.bodies else None
        doorman = Doorman(doorway, load_front_end(given.front_end, model_dir=given.model_dir), bodies)
        people = doorman.people
        galleries = {"Everybody": [people], "Half": [people[::2], people[1::2]], "Nobody": [[]]}
        print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
        for variant in given.variants or VARIANTS:
            films = [doorway.film(variant, take) for take in range(TAKES)]
            for title, enrolled in galleries.items():
                print("|", " | ".join(map(str, (variant, title, *cells(doorman, films, enrolled)))), "|", flush=True)


if __name__ == "__main__":
    main()
