"""Whether `facelearn serve` can fill the cores of a machine.

    python -m benchmarks.cores DATA --model-dir DIR [work] [gil]

DATA holds `signers`. Needs Linux, two idle cores and ffmpeg; `gil` also needs py-spy, and the right to trace a process.
The cameras are files, so that no streaming server competes for the cores. docs/benchmarks/speed.md explains the tables.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cores_rig import Site
from benchmarks.realtime import head, percent, row
from benchmarks.realtime_footage import Footage
from benchmarks.realtime_rig import decoding_alone

CAMERAS = 6
"""A little more than one core can analyse."""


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
            site, rounds = self._site(front_end), []
            for _ in range(self.rounds):
                rates = []
                for cores, processes in (1, 0), (2, 0), (2, 2):
                    with site.serving(film, CAMERAS * cores, cores, processes) as family:
                        rates.append(family.frames_a_second(self.seconds))
                rounds.append([*rates, rates[2] / rates[0], _decoding(film, 2) / _decoding(film, 1)])
                row(f"({front_end}, one round)", *(f"{each:.2f}" for each in rounds[-1]))
            row(front_end, *(f"{statistics.median(column):.2f}" for column in zip(*rounds, strict=True)))

    def gil(self) -> None:
        films = {"One face": self.footage.one_face(), "Changing faces": self.footage.changing_faces()}
        head("Front end", "Scene", "Processes", "CPU", "The main one's GIL", "PSS of all (MB)", "A child's RSS (MB)")
        for front_end in self.front_ends:
            site = self._site(front_end)
            for scene, film in films.items():
                for processes in 0, 2:
                    with site.serving(film, CAMERAS, 2, processes) as family:
                        before = family.cpu()
                        held = family.gil_seconds(self.seconds)
                        cpu = family.cpu() - before
                        main, *children = (each.memory_full_info() for each in family.processes())
                    together = f"{(main.pss + sum(child.pss for child in children)) / 1e6:.0f}"
                    largest = f"{max(child.rss for child in children) / 1e6:.0f}" if children else ""
                    row(
                        front_end, scene, processes, percent(cpu / self.seconds), percent(held / cpu), together, largest
                    )

    def _site(self, front_end: str) -> Site:
        return Site(self.footage, front_end, self.model_dir, self.scratch)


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
