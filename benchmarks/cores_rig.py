"""A real `facelearn serve` with its capture processes, watching files, and the means to measure them."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil

from benchmarks.realtime_footage import Footage
from benchmarks.service import started
from tests.support.running import FACELEARN, KEY, Api

SETTLE_SECONDS = 12.0
SAMPLES_A_SECOND = 100


@dataclass(frozen=True)
class Family:
    """A service's process and its children."""

    api: Api
    main: psutil.Process

    def processes(self) -> list[psutil.Process]:
        return [self.main, *self.main.children()]

    def cpu(self) -> float:
        return float(sum(sum(each.cpu_times()[:2]) for each in self.processes()))

    def frames_a_second(self, seconds: float) -> float:
        before = self._counts()
        time.sleep(seconds)
        return sum((frames - before[id][0]) / (at - before[id][1]) for id, (frames, at) in self._counts().items())

    def gil_seconds(self, seconds: float) -> float:
        """For how long a thread of the main process holds the GIL, out of the next seconds."""
        with tempfile.NamedTemporaryFile("r") as output:
            command = ["py-spy", "record", "--gil", "--nonblocking", "--format", "raw", "--output", output.name]
            command += ["--rate", SAMPLES_A_SECOND, "--duration", round(seconds), "--pid", self.main.pid]
            subprocess.run(list(map(str, command)), check=True, capture_output=True)
            return sum(int(stack.rpartition(" ")[2]) for stack in output) / SAMPLES_A_SECOND

    def _counts(self) -> dict[str, tuple[int, float]]:
        """Each capture worker's frames, and the moment when it was last heard from."""
        workers = [each for each in self.api.get("/v1/status").json()["workers"] if each["kind"] == "capture"]
        return {each["id"]: (each["handled"], datetime.fromisoformat(each["heard_at"]).timestamp()) for each in workers}


class Site:
    """The signers are enrolled once, and each service gets a copy of that store."""

    def __init__(self, footage: Footage, front_end: str, model_dir: Path | None, scratch: Path) -> None:
        self._store = scratch / front_end
        self._command = [FACELEARN, "serve", "--api-key", KEY, "--front-end", front_end]
        self._command += ["--model-dir", model_dir] if model_dir else []
        if not self._store.exists():
            with started([*self._command, "--data-dir", self._store]) as (api, _, _):
                for enrollment in [api.enroll(name, clip.read_bytes()) for name, clip in footage.enrollment.items()]:
                    api.reached(enrollment, "optimized")

    @contextmanager
    def serving(self, film: Path, cameras: int, cores: int, processes: int) -> Iterator[Family]:
        """Pinned to so many cores, with so many capture processes."""
        pinned = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
        with tempfile.TemporaryDirectory(dir=self._store.parent) as folder:
            command = ["taskset", "--cpu-list", pinned, *self._command, "--capture-processes", str(processes)]
            command += ["--data-dir", shutil.copytree(self._store, Path(folder, "data"))]
            for number in range(cameras):
                (link := Path(folder, f"{number}.mp4")).symlink_to(film.absolute())
                command += ["--camera", link]
            with started(command) as (api, main, _):
                time.sleep(SETTLE_SECONDS)
                yield (family := Family(api, main))
                children = family.processes()[1:]
            psutil.wait_procs(children, timeout=5)  # Or they would take cores from the next service.
