"""How many faces and visits a closed set names rightly, through the service, beside two plain rules.

python -m benchmarks.closed_set DATA [--set pointing|cfp] [--front-end deep --model-dir MODELS] [--runs 5]

People are enrolled over REST, one after the other, and the swarm finishes with each. Each run has another order. A
frame is sent to /v1/recognize. A walk goes through the match worker and the store twice: as one track, and as the
tracker makes of it. The nearest mean and the nearest neighbour get the service's own samples, and the same vectors.
"""

import argparse
import io
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import count, product
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from benchmarks.accuracy_data import ANGLES, MIN_SIZE, Pointing, people_of
from benchmarks.accuracy_parts import PARTS
from facelearn.models.projection import unit
from facelearn.pipeline.media.photos import read_photo
from facelearn.pipeline.media.uploads import UploadLimits
from facelearn.pipeline.shots.photos import faces_in
from facelearn.pipeline.shots.quality import USABLE
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.service.app import model_files
from facelearn.service.bus.messages import CameraReport
from facelearn.service.gallery.recognizing import serving_recognizer
from facelearn.service.ids import new_id
from facelearn.service.store import people, visits
from facelearn.service.workers.match import MatchWorker
from tests.support.front_ends import for_a_service
from tests.support.running import in_process, name_in

FRAMES_A_POSE, TICK = 4, 0.1
COLUMNS = ("service", "wrong", "gate alone", "nearest mean", "nearest neighbour")


@dataclass(frozen=True)
class Footage:
    enrolled: dict[str, list[Path]]
    frames: list[tuple[str, Path]]
    walks: list[tuple[str, list[Path]]]


def pointing(data, part):
    """Series 1 enrolls and series 2 tests, both within 30° of frontal. A walk is three neighbouring poses."""
    poses, near = Pointing(None, data / "pointing04", part=part), list(product(ANGLES, repeat=2))
    walks = [[(tilt, pan + turn) for turn in (-15, 0, 15)] for tilt, pan in product(ANGLES[1:-1], repeat=2)]
    return Footage(
        {who: [poses.path(who, 1, *pose) for pose in near] for who in poses.people},
        [(who, poses.path(who, 2, *pose)) for who in poses.people for pose in near],
        [(who, [poses.path(who, 2, *pose) for pose in walk]) for who in poses.people for walk in walks],
    )


def cfp(data, part, photos):
    """Frontal photos enroll, and full profiles test."""
    folders = people_of(data / "cfp", part)
    enrolled = {folder.name: sorted(folder.glob("frontal/*"))[:photos] for folder in folders}
    return Footage(enrolled, [(each.name, path) for each in folders for path in sorted(each.glob("profile/*"))], [])


class PlainRules:
    """The two rules, on the samples that a service has. Over several frames, each votes with its quality."""

    def __init__(self, context):
        self._samples = serving_recognizer(context).index.samples_of()
        self._labels = np.unique(self._samples.labels)
        self._means = unit(
            np.stack([self._samples.vectors[self._samples.labels == n].sum(axis=0) for n in self._labels])
        )
        with context.database.read() as connection:
            self._people = people.by_label(connection, self._labels.tolist())

    def names(self, vectors, qualities):
        by_mean = self._labels[(vectors @ self._means.T).argmax(axis=1)]
        by_sample = self._samples.labels[(vectors @ self._samples.vectors.T).argmax(axis=1)]
        weights = np.maximum(qualities, 1e-6)
        return [self._people[np.bincount(labels, weights).argmax()].name for labels in (by_mean, by_sample)]


def counted(who, answer, plain):
    name = name_in(answer)
    outcomes = name == who, name not in (None, who), name == who and answer["verified"], *(n == who for n in plain)
    return Counter(dict(zip(COLUMNS, map(int, outcomes), strict=True)), all=1)


def largest_in(front_end, path):
    image = read_photo(io.BytesIO(path.read_bytes()), UploadLimits())
    return [face.take() for face in faces_in(front_end, image, min_face=MIN_SIZE)[:1]]


def by_frame(api, rules, frames):
    """Counts for the largest face of each photo in which one is found, and for the usable ones among those."""
    counts = defaultdict(Counter)
    for who, path in frames:
        reply = api.post("/v1/recognize", params={"closed_set": True}, files={"file": path.read_bytes()})
        if faces := reply.raise_for_status().json()["faces"]:
            (shot,) = largest_in(api.context.front_end, path)
            outcome = counted(who, faces[0], rules.names(shot.vector[None], [shot.quality]))
            for title in ["faces found", *(["usable faces"] if shot.quality >= USABLE else [])]:
                counts[title].update(outcome)
    return counts


def as_one_track(front_end, paths):
    """A camera's one message with a frame of each picture, or none unless all show a usable face."""
    shots = [shot for path in paths for shot in largest_in(front_end, path) if shot.quality >= USABLE]
    if len(shots) < len(paths):
        return []
    face = np.stack([shot.vector for shot in shots]), [shot.quality for shot in shots], [shot.crop for shot in shots]
    return [[TrackReport(new_id(), 0, 1, True, shots[0].crop.box, *face)]]


def filmed(front_end, paths):
    """The messages of a camera that sees these pictures, each for a moment."""
    reporter, clock = TrackReporter(front_end, min_face=MIN_SIZE), count(TICK, TICK)
    images = [cv2.imread(str(path)) for path in paths]
    messages = [reporter.see(image, next(clock)) for image in images for _ in range(FRAMES_A_POSE)]
    return list(filter(None, [*messages, reporter.end(next(clock))]))


def by_visit(api, rules, walks):
    """Counts every visit in the history. A walk can make several, or none if no face is found."""
    context, counts, sequence = api.context, Counter(), count()
    for who, messages in walks:
        camera = api.add_camera(None, closed_set=True)
        start, latest = time.time() - 10, {}
        for reports in messages:
            moved = [replace(r, first_seen=start + r.first_seen, last_seen=start + r.last_seen) for r in reports]
            MatchWorker(context).match(CameraReport(camera, next(sequence), context.front_end.space.id, moved))
            latest |= {report.track_id: report for report in reports}
        for visit in api.items("/v1/recognitions", camera_id=camera):
            with context.database.read() as connection:
                own = [latest[track.id] for track in visits.tracks_of(connection, visit["id"])]
            frames = np.vstack([each.vectors for each in own]), np.hstack([each.qualities for each in own])
            counts.update(counted(who, visit, rules.names(*frames)))
    return counts


FILMING = {"visits of one track": as_one_track, "visits through the tracker": filmed}


def run(seed, settings, footage, walks):
    """`walks` is filled by the first run, since filming takes long."""
    with tempfile.TemporaryDirectory() as folder, in_process(Path(folder), self_update=False, **settings) as api:
        for who in np.random.default_rng(seed).permutation(list(footage.enrolled)).tolist():
            photos = [path.read_bytes() for path in footage.enrolled[who]]
            api.reached(api.enroll(who, *photos, face="largest"), "optimized")
        rules = PlainRules(api.context)
        counts = by_frame(api, rules, footage.frames)
        for title, film in FILMING.items() if footage.walks else ():
            if title not in walks:
                walks[title] = [(who, film(api.context.front_end, paths)) for who, paths in footage.walks]
            counts[title] = by_visit(api, rules, walks[title])
        return counts


def report(options, part):
    footage = cfp(options.data, part, options.photos) if options.set == "cfp" else pointing(options.data, part)
    settings, walks = {"front_end": options.front_end, "model_dir": options.model_dir}, {}
    runs = [run(seed, settings, footage, walks) for seed in range(options.runs)]
    yield f"{options.front_end}, {len(footage.enrolled)} people, {len(footage.frames)} photos"
    for title in runs[0]:
        shares = {name: [100 * each[title][name] / each[title]["all"] for each in runs] for name in COLUMNS}
        figures = ", ".join(f"{name} {np.mean(own):.1f}" for name, own in shares.items())
        spread = f"{min(shares['service']):.1f} to {max(shares['service']):.1f}"
        yield f"{runs[0][title]['all']} {title}, in percent: {figures}. The service's runs gave {spread}."


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=("pointing", "cfp"), default="pointing")
    parser.add_argument("--front-end", default="paper")
    parser.add_argument("--model-dir", type=Path)
    parser.add_argument("--parts", choices=PARTS, nargs="+", default=["held-out", "all"])
    parser.add_argument("--photos", type=int, default=5, help="frontal ones to enroll each of CFP's people from")
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    with patch.object(model_files, "load_front_end", for_a_service):  # It reads each picture once for all runs.
        for part in options.parts:
            print(*report(options, PARTS[part]), sep="\n", flush=True)


if __name__ == "__main__":
    main()
