"""What a camera costs `facelearn serve` at its default settings, and how soon a name is stored.

    python -m benchmarks.realtime DATA --model-dir DIR --peer-python PYTHON [cpu] [visits] [streams] [overload]

DATA holds `signers` and `lfw`. Needs ffmpeg and mediamtx. docs/benchmarks/speed.md explains the tables.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.realtime_footage import Footage
from benchmarks.realtime_rig import decoding_alone, delays, serving, swarming

PEER_SECONDS = 10
STREAMS = 1, 10, 20
OVERLOAD_VISITS = 10


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def percent(cores: float) -> str:
    return f"{100 * cores:.1f}%"


def spread(seconds: Sequence[float]) -> list[str]:
    """The median, the 95th percentile and the slowest."""
    return [f"{value:.2f}" for value in np.percentile(seconds, (50, 95, 100))] if seconds else ["none"] * 3


@dataclass(frozen=True)
class Run:
    data: Path
    footage: Footage
    front_ends: list[str]
    model_dir: Path | None
    peers: dict[str, str]
    """Each usual loop's interpreter."""
    seconds: float

    def cpu(self) -> None:
        footage, with_face = self.footage, {}
        scenes: dict[str, tuple[Path, dict[str, Any]]] = {
            "Still, economy": (footage.still(), {"economy": True}),
            "Still, economy, a key frame each second": (footage.still_and_sparing(), {"economy": True}),
            "Still, watch_url": (footage.still(), {"watch": footage.still(small=True)}),
            "Still": (footage.still(), {}),
            "Still, bodies": (footage.still(), {"bodies": True}),
            "One face": (footage.one_face(), {}),
            "One face, bodies": (footage.one_face(), {"bodies": True}),
            "Changing faces": (footage.changing_faces(), {}),
        }
        head("Front end", "Scene", "Idle", "Camera", "Decoding alone", "Ratio", "Frames a second")
        for front_end in self.front_ends:
            with serving(front_end, self.model_dir, footage) as service:
                idle = service.cpu(self.seconds)
                for scene, (film, options) in scenes.items():
                    with service.cameras(film, **options):
                        alone = [decoding_alone(film) for _ in range(2)]
                        camera = service.cpu(self.seconds) - idle
                        floor = statistics.median([*alone, decoding_alone(film)])
                        (health,) = service.api.items("/v1/cameras")
                    row(front_end, scene, *map(percent, (idle, camera, floor)), f"{camera / floor:.2f}", health["fps"])
                    if scene == "One face":
                        with_face[front_end] = camera
        head("Usual loop, one face", "CPU", *(f"Times {front_end}" for front_end in with_face))
        for peer in self.peers:
            cpu = self._loop(peer, footage.one_face(), PEER_SECONDS)["cpu"]
            row(peer, percent(cpu), *(f"{cpu / ours:.1f}" for ours in with_face.values()))

    def visits(self) -> None:
        film, visits = self.footage.visits()
        head("", "Visits named", "Median (s)", "95% (s)", "Slowest (s)")
        for front_end in self.front_ends:
            with serving(front_end, self.model_dir, self.footage) as service, service.cameras(film) as url:
                calm = list(chain(*delays(service.api, url, film, visits, len(visits))))
                row(front_end, f"{len(calm)} of {len(visits)}", *spread(calm))
                with swarming(service.api, sorted((self.data / "lfw" / "strangers").iterdir())) as busy:
                    during = list(chain(*delays(service.api, url, film, visits, len(visits))))
                label = f"{front_end}, ADNPSO at work {statistics.mean(busy):.0%} of the time"
                row(label, f"{len(during)} of {len(visits)}", *spread(during))
        for peer in self.peers:
            names = self._loop(peer, film, visits[-1].end)["names"]
            given = [({name for time, name in names if visit.start <= time < visit.end}, visit) for visit in visits]
            right = sum(visit.name in names for names, visit in given)
            wrong = sum(bool(names - {visit.name}) for names, visit in given)
            row(peer, f"{right} of {len(visits)}; a wrong name in {wrong}", "", "", "")

    def streams(self) -> None:
        small = self.footage.one_face(small=True)
        head("Front end", "Streams", "Frames a second", "Dropped", "CPU", "CPU each", "Memory (MB)")
        for front_end in self.front_ends:
            with serving(front_end, self.model_dir, self.footage) as service:
                idle = service.cpu(self.seconds / 6)
                row(front_end, 0, "", "", percent(idle), "", f"{service.memory:.0f}")
                for count in STREAMS:
                    with service.cameras(small, count):
                        before = service.api.items("/v1/cameras")
                        cpu = service.cpu(self.seconds / 3)
                        shares = _shares(before, service.api.items("/v1/cameras"))
                        costs = percent(cpu), percent((cpu - idle) / count), f"{service.memory:.0f}"
                        row(front_end, count, *shares, *costs)

    def overload(self) -> None:
        film, visits = self.footage.visits()
        delay = "Median delay (s)", "95% (s)", "Slowest (s)"
        head(f"{STREAMS[-1]} streams of 720p", "Frames a second", "Dropped", "Named", *delay, "Memory (MB)")
        for front_end in self.front_ends:
            with serving(front_end, self.model_dir, self.footage) as service, service.cameras(film, STREAMS[-1]) as url:
                before = service.api.items("/v1/cameras")
                named = list(chain(*delays(service.api, url, film, visits, OVERLOAD_VISITS)))
                shares = _shares(before, service.api.items("/v1/cameras"))
                total = f"{len(named)} of {STREAMS[-1] * OVERLOAD_VISITS}"
                row(front_end, *shares, total, *spread(named), f"{service.memory:.0f}")

    def _loop(self, peer: str, film: Path, seconds: float) -> Any:
        people = [f"{name}={clip}" for name, clip in self.footage.enrollment.items()]
        command = [self.peers[peer], "-m", "benchmarks.realtime_loops", peer, str(film), str(seconds), *people]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _shares(before: list[Any], after: list[Any]) -> tuple[str, int]:
    """The cameras' lowest and highest rate, and all that they dropped meanwhile."""
    rates = [camera["fps"] for camera in after]
    dropped = sum(camera["dropped"] for camera in after) - sum(camera["dropped"] for camera in before)
    return f"{min(rates)} to {max(rates)}", dropped


def main() -> None:
    parts = {"cpu": Run.cpu, "visits": Run.visits, "streams": Run.streams, "overload": Run.overload}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--front-end", action="append", choices=["classic", "deep"], help="both by default")
    parser.add_argument("--model-dir", type=Path, help="the folder with the networks; without it they are downloaded")
    parser.add_argument("--peer-python", help="an interpreter that has face_recognition, which is otherwise left out")
    parser.add_argument("--no-peers", action="store_true", help="leave out both usual loops")
    parser.add_argument("--seconds", type=float, default=30, help="how long a camera's CPU is measured")
    parser.add_argument("--films", type=Path, help="a folder in which to keep the films for the next run")
    given = parser.parse_intermixed_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    pythons = {} if given.no_peers else {"lbph": sys.executable, "face_recognition": given.peer_python}
    peers = {peer: python for peer, python in pythons.items() if python}
    with tempfile.TemporaryDirectory() as scratch:
        films = given.films or Path(scratch)
        films.mkdir(parents=True, exist_ok=True)
        footage = Footage(given.data / "signers", films)
        run = Run(given.data, footage, given.front_end or ["classic", "deep"], given.model_dir, peers, given.seconds)
        for part in given.parts or parts:
            parts[part](run)


if __name__ == "__main__":
    main()
