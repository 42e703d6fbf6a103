"""What sharing a network between threads saves, and what the detector's fixed sizes change, on each runtime's CPU.

`memory` runs each runtime in a process of its own. `sizes` compares fixed sizes with free ones in the same run.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import psutil

from benchmarks.doorway import Doorman
from benchmarks.doorway_footage import VARIANTS, Doorway
from facelearn.pipeline.faces import Image
from facelearn.pipeline.frontends.deep.front_end import DeepFrontEnd
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.inference.table import RUNTIMES, open_runtime
from facelearn.service.app.process import prepare_process

ACCELERATING = ("onnxruntime", "openvino")
PHOTOS = {"lfw/strangers/*/*.jpg": 400, "cfp/*/profile/*": 150, "mfr2/*/masked/*": 100, "families/*/*/*": 150}


def megabytes(runtime: str, threads: int, model_dir: Path, photo: Image) -> float:
    """What a process grows by while that many threads scan a 720p frame and read its face."""
    os.environ["FACELEARN_CORES"] = str(threads)
    prepare_process()
    cv2.setNumThreads(1)
    open_runtime(runtime)
    frame, before = cv2.resize(photo, (1280, 720)), psutil.Process().memory_info().rss
    front_end = load_front_end("deep", model_dir=model_dir, runtime=runtime)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda _: front_end.read(frame, front_end.detect(frame, min_size=48)[0]), range(25 * threads)))
    return (psutil.Process().memory_info().rss - before) / 1e6


def memory(data: Path, model_dir: Path) -> None:
    photo = cv2.imread(str(min(data.glob("lfw/strangers/*/*.jpg"))))
    print("| Runtime | 1 thread (MB) | 2 | 4 |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for runtime in RUNTIMES:
            sizes = (pool.submit(megabytes, runtime, threads, model_dir, photo).result() for threads in (1, 2, 4))
            print(f"| {runtime} | {' | '.join(f'{size:.0f}' for size in sizes)} |", flush=True)


def both_ways(runtime_name: str, model_dir: Path) -> list[DeepFrontEnd]:
    """With free sizes, and with fixed ones as on an accelerator."""
    fixed = open_runtime(runtime_name)
    fixed.wants_fixed_sizes = True
    return [DeepFrontEnd(model_dir, None, runtime) for runtime in (open_runtime(runtime_name), fixed)]


def on_photos(front_ends: Sequence[DeepFrontEnd], paths: Sequence[Path]) -> str:
    counts, seconds, cosines = Counter[str](), [0.0, 0.0], []
    for photo in (cv2.imread(str(path)) for path in paths):
        found = []
        for n, front_end in enumerate(front_ends):
            began = time.process_time()
            found.append(front_end.find(photo, min_size=48))
            seconds[n] += time.process_time() - began
        pairs = [(a, b) for a in found[0] for b in found[1] if a.box.overlap(b.box) > 0.5]
        counts.update(free=len(found[0]), fixed=len(found[1]), both=len(pairs))
        cosines += [float(front_ends[0].read(photo, a).vector @ front_ends[1].read(photo, b).vector) for a, b in pairs]
    return (
        f"{len(paths)} photos: {counts['free']} faces with free sizes, {counts['fixed']} with fixed ones, "
        f"{counts['both']} with both; cosine {statistics.median(cosines):.4f} in the median, "
        f"{statistics.quantiles(cosines, n=100)[0]:.3f} at 1%, {min(cosines):.3f} at least; "
        f"finding takes {seconds[1] / seconds[0]:.2f} times the CPU"
    )


def sizes(data: Path, model_dir: Path) -> None:
    paths = [path for pattern, count in PHOTOS.items() for path in sorted(data.glob(pattern))[::3][:count]]
    with tempfile.TemporaryDirectory() as scratch:
        doorway = Doorway(data / "doorway", Path(scratch))
        for runtime in ACCELERATING:
            front_ends = both_ways(runtime, model_dir)
            print(runtime, on_photos(front_ends, paths), flush=True)
            doormen = [Doorman(doorway, front_end) for front_end in front_ends]
            for variant in VARIANTS:
                free, fixed = (doorman.watch(doorway.film(variant, 0), doorman.people) for doorman in doormen)
                for title, outcome in (("free", free), ("fixed", fixed)):
                    counts = outcome.counts(doormen[0].people)
                    shown = ", ".join(f"{key} {counts[key]}" for key in ("people", "named", "wrong", "once", "missed"))
                    print(f"{runtime} doorway, {variant}, {title}: {shown}; CPU {outcome.cpu / free.cpu:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("part", choices=["memory", "sizes"])
    parser.add_argument("--model-dir", type=Path, required=True, help="the folder with the networks")
    given = parser.parse_args()
    cv2.setNumThreads(1)
    {"memory": memory, "sizes": sizes}[given.part](given.data, given.model_dir)


if __name__ == "__main__":
    main()
