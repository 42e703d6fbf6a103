"""What scenes cost a busy camera, and how well a cool-down for each face tells strangers apart.

    python -m benchmarks.alerts DATA --model-dir DIR [scenes] [cooldown] [--tuning] [--cache DIR]

docs/benchmarks/alerts.md explains the tables.
"""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.accuracy_data import Pointing, Seen, clip, folders, people_of, photo
from benchmarks.accuracy_parts import HELD_OUT, TUNING
from benchmarks.realtime import head, row
from facelearn.pipeline.faces import Reading
from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.images import Picture
from facelearn.pipeline.media.frames import FrameConverter
from facelearn.pipeline.recognition.returning import has_returned
from facelearn.pipeline.shots.shots import together
from facelearn.pipeline.tracking.reporter import TrackReporter
from facelearn.pipeline.visits.judging import firm_among, surely_named_among
from facelearn.service.bus.codec import decode, encode
from facelearn.service.bus.messages import CameraReport
from facelearn.service.history import matching
from facelearn.service.history.held_scenes import HeldScenes
from tests.support.pictures import clip as encoded
from tests.support.running import Api, in_process

FRONT_ENDS = ("deep", "classic")
PLAYS = 5


class Watched:
    """One camera's work on its frames, from the tracks to the store, with the CPU time that it takes."""

    def __init__(self, api: Api, *, scenes: bool) -> None:
        self._context, self.id = api.context, api.add_camera(None, scenes=scenes)
        self._reporter = TrackReporter(api.context.front_end, min_face=48)
        self._reporter.keeps_scenes = scenes
        self._held = HeldScenes()
        self.cpu = self.bus = 0.0

    def see(self, picture: Picture | None, now: float) -> None:
        """With no picture, the film is over."""
        began, bus = time.thread_time(), 0.0
        if reports := self._reporter.see(picture, now) if picture else self._reporter.end(np.inf):
            message = CameraReport(self.id, round(now * 1000), self._context.front_end.space.id, reports)
            self._held.forget_old(now)
            decided = [judged for *_, judged in matching.match(self._context, [self._held.completed(message, now)])]
            self._reporter.name(surely_named_among(decided))
            self._reporter.spare(firm_among(decided))
            sent = time.thread_time()
            decode(encode(message).encode())
            bus = time.thread_time() - sent
        self.cpu += time.thread_time() - began - bus
        self.bus += bus


def play(api: Api, film: Path) -> tuple[float, float, list[int]]:
    """The share that scenes add in one process and over Redis, and the scenes' sizes. The two cameras take turns."""
    plain, scenic = cameras = [Watched(api, scenes=each) for each in (False, True)]
    convert, now, began = FrameConverter(), time.time(), time.thread_time()
    with av.open(film) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for number, frame in enumerate(container.decode(video=0)):
            for camera in cameras[:: 1 if number % 2 else -1] if number % 3 == 0 else ():
                camera.see(convert.picture(frame, None), now + frame.time)
    for camera in cameras:
        camera.see(None, now + 60)
    decoding = time.thread_time() - began - sum(camera.cpu + camera.bus for camera in cameras)
    visits = api.items("/v1/recognitions", camera_id=scenic.id)
    sizes = [len(api.get(f"/v1/recognitions/{each['id']}/scene").raise_for_status().content) for each in visits]
    without, more = decoding + plain.cpu, scenic.cpu - plain.cpu
    return more / without, (more + scenic.bus - plain.bus) / (without + plain.bus), sizes


def scenes(data: Path, model_dir: Path | None) -> None:
    head("Front end", "Video", "More CPU", "Over Redis", "Scene (kB)")
    with tempfile.TemporaryDirectory() as scratch:
        films = {"800×600": data / "doorway/door.mp4", "1440×1080": Path(scratch, "large.mp4")}
        with av.open(films["800×600"]) as container:
            large = [each.to_ndarray(width=1440, height=1080, format="bgr24") for each in container.decode(video=0)]
        films["1440×1080"].write_bytes(encoded(large, rate=30))
        del large
        for name in FRONT_ENDS:
            settings = {"front_end": name, "model_dir": model_dir if name == "deep" else None, "no_workers": True}
            with in_process(Path(scratch, name), **settings) as api:
                for size, film in films.items():
                    alone, spread, sizes = zip(*(play(api, film) for _ in range(PLAYS)), strict=True)
                    shares = (f"{statistics.median(each):.1%}" for each in (alone, spread))
                    row(name, size, *shares, f"{statistics.median(sizes[0]) / 1000:.0f}")


def visits_in(front_end: FrontEnd, data: Path, cache: Path | None, part: slice) -> Iterator[tuple[str, list]]:
    """Each set's visits, as a household, a person and what was seen. Only people of one household are compared."""
    signers = [("", each.parent.name, clip(front_end, each, cache)) for each in sorted(data.glob("signers/*/*.mkv"))]
    yield "Clips in one room (signers)", signers
    poses = Pointing(front_end, data / "pointing04", cache, part=part).files()
    yield "Photos in one room (Pointing'04)", [("", who, photo(front_end, path, cache)) for who, path in poses]
    lfw = folders(front_end, data / "lfw/known", "*.jpg", cache, part=part)
    yield "News photos (LFW)", [("", who, seen) for who, own in lfw.items() for seen in own]
    if front_end.name == "deep":
        paths = (path for family in people_of(data / "families", part) for path in sorted(family.glob("*/*.jpg")))
        yield "Family albums (FIW)", [(each.parts[-3], each.parts[-2], photo(front_end, each, cache)) for each in paths]


def as_stored(seen: Seen) -> Reading:
    """Of a track's eight best frames."""
    best = np.argsort(-seen.qualities)[:8]
    return together(seen.vectors[best], seen.qualities[best])


def cooldown(data: Path, model_dir: Path | None, cache: Path | None, part: slice) -> None:
    head("Front end", "Visits", "The same person is quieted", "Another person is quieted")
    for name in FRONT_ENDS:
        front_end = load_front_end(name, model_dir=model_dir if name == "deep" else None)
        for title, visits in visits_in(front_end, data, cache, part):
            faces, counts = [(home, who, as_stored(seen)) for home, who, seen in visits if len(seen)], Counter()
            for (home, who, first), (other_home, other, second) in permutations(faces, 2):
                if home == other_home:
                    counts[who == other, has_returned(second, [first], front_end.space.calibration)] += 1
            own, others = (counts[is_same, True] + counts[is_same, False] for is_same in (True, False))
            row(name, title, f"{counts[True, True] / own:.0%}", f"{counts[False, True]:,} of {others:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", help="scenes or cooldown; both by default")
    parser.add_argument("--model-dir", type=Path)
    parser.add_argument("--tuning", action="store_true", help="take the other half")
    parser.add_argument("--cache", type=Path, help="a folder that keeps vectors between runs")
    given = parser.parse_intermixed_args()
    cv2.setNumThreads(1)
    if "scenes" in (given.tables or ["scenes"]):
        scenes(given.data, given.model_dir)
    if "cooldown" in (given.tables or ["cooldown"]):
        cooldown(given.data, given.model_dir, given.cache, TUNING if given.tuning else HELD_OUT)


if __name__ == "__main__":
    main()
