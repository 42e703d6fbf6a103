"""The ways in which this machine might run a front end."""

from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple

from facelearn.pipeline.checkup.footage import Film
from facelearn.pipeline.checkup.trials import DeviceTrial, run_trial
from facelearn.pipeline.frontends.table import FRONT_ENDS, load_front_end
from facelearn.pipeline.inference.devices import CPU
from facelearn.pipeline.inference.table import open_runtime


class Combination(NamedTuple):
    front_end: str
    runtime: str
    device: str

    def trial(self, model_dir: Path | None, film: Film | None) -> DeviceTrial | None:
        """Run a trial of this combination. Raises ValueError if it cannot run.

        If the front end needs networks and there is no `model_dir`, the device is only opened and the result is None.
        """
        if FRONT_ENDS[self.front_end].model_files and model_dir is None:
            open_runtime(self.runtime, self.device)
            return None
        front_end = load_front_end(self.front_end, model_dir=model_dir, runtime=self.runtime, device=self.device)
        # A camera keeps its turn on a core while it waits for an accelerator.
        return run_trial(front_end, film, process_time if self.device == CPU else perf_counter)
