"""Whether `facelearn serve` can fill the cores of a machine.

    python -m benchmarks.cores DATA --model-dir DIR [work] [gil]

DATA holds `signers`. Needs Linux, two idle cores and ffmpeg; `gil` also needs py-spy, and the right to trace a process.
The cameras are files, so that no streaming server competes for the cores. docs/benchmarks/speed.md explains the tables.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil

from benchmarks.realtime import head, percent, row
from benchmarks.realtime_footage import Footage
from benchmarks.realtime_rig import decoding_alone
from benchmarks.service import started
from tests.support.running import FACELEARN, KEY, Api

SETTLE_SECONDS = 12.0
SAMPLES_A_SECOND = 100
CAMERAS = 6
"""A little more than one core can analyse."""


@dataclass(frozen=True)
class Family:
    """A service's process and its children."""

    api: Api
    main: psutil.Process

    def cpu(self) -> float:
        return float(sum(sum(each.cpu_times()[:2]) for each in (self.main, *self.main.children())))

    def frames_a_second(self, seconds: float) -> float:
        """Each worker's count is as of the moment when it was last heard from."""
        before = self._capture_workers()
        time.sleep(seconds)
        return sum(
            (frames - before[id][0]) / (at - before[id][1]) for id, (frames, at) in self._capture_workers().items()
        )

    def gil_seconds(self, seconds: float, scratch: Path) -> float:
        """For how long a thread of the main process holds the GIL, out of the next seconds."""
        options = [
            "--gil",
            "--nonblocking",
            "--rate",
            SAMPLES_A_SECOND,
            "--duration",
            round(seconds),
            "--format",
            "raw",
        ]
        command = ["py-spy", "record", *options, "--pid", self.main.pid, "--output", scratch / "gil.txt"]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        stacks = (scratch / "gil.txt").read_text().splitlines()
        return sum(int(stack.rpartition(" ")[2]) for stack in stacks) / SAMPLES_A_SECOND

    def _capture_workers(self) -> dict[str, tuple[int, float]]:
        workers = [each for each in self.api.get("/v1/status").json()["workers"] if each["kind"] == "capture"]
        return {each["id"]: (each["handled"], datetime.fromisoformat(each["heard_at"]).timestamp()) for each in workers}


@dataclass(frozen=True)
class Run:
    footage: Footage
    front_ends: list[str]
    model_dir: Path | None
    scratch: Path
    seconds: float
    rounds: int

    def work(self) -> None:
        """Each core gets more cameras than it can analyse."""
        film = self.footage.changing_faces()
        head("Front end", "One core", "Two, in one process", "Two, with two more", "Ratio", "The peer's ratio")
        for front_end in self.front_ends:
            rounds = []
            for _ in range(self.rounds):
                rates = []
                for cores, processes in (1, 0), (2, 0), (2, 2):
                    with self._serving(front_end, film, CAMERAS * cores, cores, processes) as family:
                        rates.append(family.frames_a_second(self.seconds))
                rounds.append([*rates, rates[2] / rates[0], _decoding(film, 2) / _decoding(film, 1)])
                row(f"({front_end}, one round)", *(f"{each:.2f}" for each in rounds[-1]))
            row(front_end, *(f"{statistics.median(column):.2f}" for column in zip(*rounds, strict=True)))

    def gil(self) -> None:
        films = {"One face": self.footage.one_face(), "Changing faces": self.footage.changing_faces()}
        head("Front end", "Scene", "Processes", "CPU", "The main one's GIL", "PSS of all (MB)", "A child's RSS (MB)")
        for front_end in self.front_ends:
            for scene, film in films.items():
                for processes in 0, 2:
                    with self._serving(front_end, film, CAMERAS, 2, processes) as family:
                        before = family.cpu()
                        held = family.gil_seconds(self.seconds, self.scratch)
                        cpu = family.cpu() - before
                        main, *children = (each.memory_full_info() for each in (family.main, *family.main.children()))
                    together = f"{(main.pss + sum(child.pss for child in children)) / 1e6:.0f}"
                    largest = f"{max(child.rss for child in children) / 1e6:.0f}" if children else ""
                    row(
                        front_end, scene, processes, percent(cpu / self.seconds), percent(held / cpu), together, largest
                    )

    @contextmanager
    def _serving(self, front_end: str, film: Path, cameras: int, cores: int, processes: int) -> Iterator[Family]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            command = ["taskset", "--cpu-list", ",".join(map(str, _first(cores))), FACELEARN, "serve"]
            command += ["--data-dir", Path(folder, "data"), "--api-key", KEY, "--front-end", front_end]
            command += ["--model-dir", self.model_dir] if self.model_dir else []
            with started(command) as (api, _, _):
                for enrollment in [
                    api.enroll(name, clip.read_bytes()) for name, clip in self.footage.enrollment.items()
                ]:
                    api.reached(enrollment, "optimized")
            for number in range(cameras):
                (link := Path(folder, f"{number}.mp4")).symlink_to(film.absolute())
                command += ["--camera", link]
            with started([*command, "--capture-processes", str(processes)]) as (api, main, _):
                time.sleep(SETTLE_SECONDS)
                yield Family(api, main)


def _first(cores: int) -> Sequence[int]:
    return sorted(os.sched_getaffinity(0))[:cores]


def _decoding(film: Path, processes: int) -> float:
    """The peer: films decoded a second by processes that share nothing, which is what the machine itself can scale."""
    with ProcessPoolExecutor(processes) as pool:
        list(pool.map(decoding_alone, [film] * processes))
        began = time.perf_counter()
        list(pool.map(decoding_alone, [film] * 2 * processes))
        return 2 * processes / (time.perf_counter() - began)


def main() -> None:
    parts = {"work": Run.work, "gil": Run.gil}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; both by default")
    parser.add_argument("--front-end", action="append", choices=["classic", "deep"], help="both by default")
    parser.add_argument("--model-dir", type=Path, help="the folder with the networks; without it they are downloaded")
    parser.add_argument("--seconds", type=float, default=20, help="how long each figure is measured")
    parser.add_argument("--rounds", type=int, default=3, help="how often the work is measured")
    parser.add_argument("--films", type=Path, help="a folder in which to keep the films for the next run")
    given = parser.parse_intermixed_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as scratch:
        (films := given.films or Path(scratch)).mkdir(parents=True, exist_ok=True)
        footage, front_ends = Footage(given.data / "signers", films), given.front_end or ["classic", "deep"]
        run = Run(footage, front_ends, given.model_dir, Path(scratch), given.seconds, given.rounds)
        for part in given.parts or parts:
            parts[part](run)


if __name__ == "__main__":
    main()
