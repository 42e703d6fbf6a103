"""The report of `facelearn doctor`. It opens no store, and downloads nothing."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from facelearn.models.cores import allowed_cores, core_budget
from facelearn.pipeline.checkup import footage
from facelearn.pipeline.checkup.combinations import Combination
from facelearn.pipeline.checkup.footage import Film
from facelearn.pipeline.checkup.trials import DeviceTrial, decoding
from facelearn.pipeline.checkup.verdicts import cameras, cosine, wrong_answer
from facelearn.pipeline.frontends.table import DEFAULT, FRONT_ENDS, RECOMMENDED
from facelearn.pipeline.inference.devices import CPU
from facelearn.pipeline.inference.downloads import links
from facelearn.pipeline.inference.table import DEFAULT_RUNTIME, RUNTIMES, devices_of
from facelearn.pipeline.tracking.turns import CORES_OF_ONE_PROCESS
from facelearn.service.app.apart import apart
from facelearn.service.app.data_folder import DataFolder
from facelearn.service.app.sizing import capture_processes
from facelearn.service.cli.output import Json
from facelearn.service.settings import Settings

NO_CUDA = "For an NVIDIA GPU: pip uninstall onnxruntime, and then pip install 'facelearn[cuda]'."


class Checkup:
    def __init__(self, settings: Settings, on_step: Callable[[str], object]) -> None:
        self._settings = settings
        self._on_step = on_step
        self._chosen = Combination(RECOMMENDED, settings.runtime, settings.device.lower())
        self._references: dict[str, DeviceTrial] = {}
        """For each front end, the first trial on a CPU that found the faces."""
        self._problems: list[str] = []
        self._notes: list[str] = []

    def report(self) -> Json:
        model_dir, film = self._model_dir(), self._film()
        runtimes = [self._runtime(name) for name in RUNTIMES]
        found = [Combination(RECOMMENDED, each["name"], device) for each in runtimes for device in each["devices"]]
        if all(combination.device != "cuda" for combination in (*found, self._chosen)):
            self._notes.append(NO_CUDA)
        combinations = dict.fromkeys([Combination(DEFAULT, DEFAULT_RUNTIME, CPU), *found, self._chosen])
        return {
            "cores": {"machine": os.cpu_count(), "allowed": allowed_cores(), "budget": core_budget()},
            "capture_processes": capture_processes(self._settings),
            "cores_for_cameras": cores_for_cameras(self._settings),
            "decoding": film and round(decoding(film), 4),
            "runtimes": runtimes,
            "devices": [self._device(combination, model_dir, film) for combination in combinations],
            "notes": self._notes,
            "problems": self._problems,
        }

    def _model_dir(self) -> Path | None:
        files = FRONT_ENDS[RECOMMENDED].model_files
        folder = self._settings.model_dir or DataFolder(self._settings.data_dir).models
        try:
            for file in files:
                file.checked(folder)
        except ValueError as error:
            (self._problems if self._settings.model_dir else self._notes).append(
                f"The front end {RECOMMENDED} was not tried, since {error}. Without --model-dir, `facelearn serve "
                f"--front-end {RECOMMENDED}` downloads its files. Or put them in a folder, and name it with "
                f"--model-dir:{links(files)}"
            )
            return None
        return folder

    def _film(self) -> Film | None:
        self._on_step("Filming")
        try:
            return footage.film()
        except ValueError as error:
            self._notes.append(f"There is no count of cameras, since PyAV cannot make the film for it: {error}.")
            return None

    def _runtime(self, name: str) -> Json:
        self._on_step(f"Looking for {name}")
        try:
            return {"name": name, "devices": apart(partial(devices_of, name)), "error": None}
        except ValueError as error:
            return {"name": name, "devices": [], "error": str(error)}

    def _device(self, combination: Combination, model_dir: Path | None, film: Film | None) -> Json:
        title = "{} with {} on {}".format(*combination)
        self._on_step(f"Trying {title}")
        row = combination._asdict() | {"status": "untried"}
        row |= dict.fromkeys(("error", "cosine", "scan_ms", "read_ms", "cost", "cameras"))
        try:
            trial = apart(partial(combination.trial, model_dir, film))
        except ValueError as error:
            # A runtime lists devices that the machine lacks, and that is no fault unless they are asked for.
            is_needed = combination == self._chosen or combination.runtime == DEFAULT_RUNTIME
            (self._problems if is_needed else self._notes).append(f"The front end {title} cannot run: {error}.")
            return row | {"status": "unusable", "error": str(error)}
        if trial is None:
            return row
        row |= self._judged(combination, trial)
        if row["error"]:
            self._problems.append(f"Do not use {title}: {row['error']}.")
        return row

    def _judged(self, combination: Combination, trial: DeviceTrial) -> Json:
        reference = self._references.get(combination.front_end)
        error = wrong_answer(trial, reference or trial)
        if combination.device == CPU and not error:
            self._references.setdefault(combination.front_end, trial)
        row: Json = {
            "status": "wrong" if error else "ok",
            "error": error,
            "cosine": reference and round(cosine(trial, reference), 5),
            "scan_ms": round(1000 * trial.scan_seconds, 1),
            "read_ms": round(1000 * trial.read_seconds, 1),
        }
        if trial.costs and not error:
            costs, cores = trial.costs._asdict(), cores_for_cameras(self._settings)
            row["cost"] = {scene: round(cost, 4) for scene, cost in costs.items()}
            row["cameras"] = {scene: cameras(cores, cost) for scene, cost in costs.items()}
        return row


def cores_for_cameras(settings: Settings) -> int:
    """How many cores the cameras can use: the budget, limited by the allowed cores and by the capture processes."""
    cores = min(core_budget(), allowed_cores())
    if settings.redis_url:  # The user starts the workers then.
        return cores
    return min(cores, CORES_OF_ONE_PROCESS * max(capture_processes(settings), 1))
