"""What sharing a network between threads saves, and what the detector's fixed sizes change, on each runtime's CPU.

`memory` runs each runtime in a process of its own. `sizes` and `shapes` compare fixed sizes with free ones.
"""

import argparse
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import psutil

from benchmarks.doorway import Doorman
from benchmarks.doorway_footage import VARIANTS, Doorway
from facelearn.pipeline.faces import Face, Image
from facelearn.pipeline.frontends.deep.front_end import DeepFrontEnd
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.inference.table import RUNTIMES, open_runtime
from facelearn.service.app.process import prepare_process, tidy_up

ACCELERATING = ("onnxruntime", "openvino")
FRAMES = 3000
PHOTOS = {"lfw/strangers/*/*.jpg": 400, "cfp/*/profile/*": 150, "mfr2/*/masked/*": 100, "families/*/*/*": 150}


def megabytes(runtime: str, threads: int, model_dir: Path, photo: Image) -> float:
    """What a process grows by while that many threads scan a 720p frame and read its face."""
    prepare_process(threads)
    cv2.setNumThreads(1)
    open_runtime(runtime)
    frame, before = cv2.resize(photo, (1280, 720)), psutil.Process().memory_info().rss
    front_end = load_front_end("deep", model_dir=model_dir, runtime=runtime)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda _: front_end.read(frame, front_end.detect(frame, min_size=48)[0]), range(25 * threads)))
    (loaded := threading.Event()).set()
    next(tidy_up(loaded))  # As the service does every few seconds.
    return (psutil.Process().memory_info().rss - before) / 1e6


def memory(data: Path, model_dir: Path) -> None:
    photo = cv2.imread(str(min(data.glob("lfw/strangers/*/*.jpg"))))
    print("| Runtime | 1 thread (MB) | 2 | 4 |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for runtime in RUNTIMES:
            sizes = (pool.submit(megabytes, runtime, threads, model_dir, photo).result() for threads in (1, 2, 4))
            print(f"| {runtime} | {' | '.join(f'{size:.0f}' for size in sizes)} |", flush=True)


class Timed(DeepFrontEnd):
    """With fixed sizes as on an accelerator, or with free ones. It adds up its detector's CPU time on video."""

    def __init__(self, runtime_name: str, model_dir: Path, *, fixed: bool) -> None:
        runtime = open_runtime(runtime_name)
        runtime.wants_fixed_sizes = fixed
        super().__init__(model_dir, None, runtime)
        self.seconds = 0.0

    def detect(self, image: Image, **options: Any) -> list[Face]:
        began = time.thread_time()
        faces = super().detect(image, **options)
        self.seconds += time.thread_time() - began
        return faces


def compared(photos: Sequence[Image], free: Timed, other: Timed, *, cut: int) -> str:
    """The other one sees each photo without `cut` pixels at its top and left."""
    counts, cosines = Counter[str](), []
    for photo in photos:
        usual = free.find(photo, min_size=48)
        found = [face.moved(cut, cut) for face in other.find(photo[cut:, cut:], min_size=48)]
        pairs = [(a, b) for a in usual for b in found if a.box.overlap(b.box) > 0.5]
        counts.update(faces=len(usual), lost=len(usual) - len(pairs), new=len(found) - len(pairs))
        cosines += [1.0 if a == b else float(free.read(photo, a).vector @ free.read(photo, b).vector) for a, b in pairs]
    return f"{dict(counts)}, cosines: mean {statistics.mean(cosines):.3f}, least {min(cosines):.2f}"


def sizes(data: Path, model_dir: Path) -> None:
    prepare_process(cores=1)
    paths = [path for pattern, count in PHOTOS.items() for path in sorted(data.glob(pattern))[::3][:count]]
    photos = [cv2.imread(str(path)) for path in paths]
    with tempfile.TemporaryDirectory() as scratch:
        doorway = Doorway(data / "doorway", Path(scratch))
        for runtime in ACCELERATING:
            free, fixed = (Timed(runtime, model_dir, fixed=is_fixed) for is_fixed in (False, True))
            print(f"{runtime}, {len(photos)} photos, fixed sizes: {compared(photos, free, fixed, cut=0)}")
            print(f"{runtime}, the same, free sizes and one pixel less: {compared(photos, free, free, cut=1)}")
            for variant, (title, front_end) in product(VARIANTS, {"free": free, "fixed": fixed}.items()):
                doorman = Doorman(doorway, front_end)
                counts = doorman.watch(doorway.film(variant, 0), doorman.people).counts(doorman.people)
                shown = ", ".join(f"{key} {counts[key]}" for key in ("people", "named", "wrong", "once", "missed"))
                print(f"{runtime}, {variant} doorway, {title} sizes: {shown}")
            print(f"{runtime}: with fixed sizes, its detector took {fixed.seconds / free.seconds:.2f} times the CPU")


def shapes(data: Path, model_dir: Path) -> None:
    """Frames and parts of frames, from 48 px to 1080p and mostly small, as a camera's searches are."""
    prepare_process(cores=1)
    photo, random = cv2.imread(str(min(data.glob("lfw/strangers/*/*.jpg")))), np.random.default_rng(0)
    sides = np.exp(random.uniform(np.log(48), np.log([1920, 1080]), (FRAMES, 2))).astype(int)
    for runtime, fixed in product(ACCELERATING, (False, True)):
        front_end = Timed(runtime, model_dir, fixed=fixed)
        with patch.object(cv2.dnn, "blobFromImage", wraps=cv2.dnn.blobFromImage) as fed:
            seen = set()
            for size in sides:
                front_end.detect(cv2.resize(photo, size), min_size=48)
                seen |= {call.args[0].shape for call in fed.call_args_list}
                fed.reset_mock()
        print(f"{runtime}, {FRAMES} frames, {fixed=}: {len(seen)} shapes, {front_end.seconds:.0f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("part", choices=["memory", "sizes", "shapes"])
    parser.add_argument("--model-dir", type=Path, required=True, help="the folder with the networks")
    given = parser.parse_args()
    cv2.setNumThreads(1)
    {"memory": memory, "sizes": sizes, "shapes": shapes}[given.part](given.data, given.model_dir)


if __name__ == "__main__":
    main()
