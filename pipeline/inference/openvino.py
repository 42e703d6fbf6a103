"""Intel's OpenVINO. A device is one that it lists, such as `gpu` or `npu`."""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from facelearn.models.cores import core_budget
from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.inference.devices import CPU, require, unloadable
from facelearn.pipeline.inference.pool import pooled
from facelearn.pipeline.inference.protocols import InputSize, LoadedNetwork

# Importing OpenVINO sends an event through this package, and does without if it is missing.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402

# Its bindings get to know NumPy with the first array, and hang the whole process if two threads bring one at once.
openvino.Tensor(np.zeros(1, np.float32))

EXACTLY = {"EXECUTION_MODE_HINT": "ACCURACY"}
"""The option that makes OpenVINO compute at full precision.

It would otherwise take 16-bit floats where it can, which move a face's vector by as much as a cosine of 0.91.
"""


class OpenVinoRuntime:
    def __init__(self, device: str) -> None:
        require(device, self.devices())
        self._core = openvino.Core()
        self._device = device
        self.wants_fixed_sizes = device != CPU

    @staticmethod
    def devices() -> list[str]:
        return [name.lower() for name in openvino.Core().available_devices]

    def load(self, path: Path, size: InputSize = "declared") -> LoadedNetwork:
        """Load a network as one compiled model, with an inference request for each thread."""
        options = EXACTLY | (_a_stream_a_core() if self._device == CPU else {})
        try:
            model = self._core.read_model(path)
            if size == "declared":
                model.reshape([1, *list(model.input().partial_shape)[1:]])
            else:
                model.reshape([1, 3, *((-1, -1) if size == "any" else size)])
            names = [output.any_name for output in model.outputs]  # Compiling adds others.
            compiled = self._core.compile_model(model, self._device.upper(), options)
        except RuntimeError as error:
            raise unloadable(path, self._device, error) from None

        def new_request() -> LoadedNetwork:
            request = compiled.create_infer_request()

            def run(pixels: Vectors) -> Mapping[str, Vectors]:
                return dict(zip(names, request.infer([pixels]).to_tuple(), strict=True))

            return run

        return pooled(new_request)


def _a_stream_a_core() -> dict[str, object]:
    """The options that give the CPU one stream for each core.

    A stream runs one request at a time, so with the usual single stream the cameras would wait for each other.
    """
    cores = core_budget()
    return {
        "NUM_STREAMS": cores,
        "INFERENCE_NUM_THREADS": cores,
        "ENABLE_HYPER_THREADING": True,
        "ENABLE_CPU_PINNING": False,
    }
