"""ONNX Runtime. A device is one of its execution providers, such as `cuda` or `coreml`."""

import ctypes
import io
import os
import re
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from facelearn.pipeline.faces import Vectors
from facelearn.pipeline.inference.devices import CPU, require, unloadable, unusable
from facelearn.pipeline.inference.pool import pooled
from facelearn.pipeline.inference.protocols import InputSize, LoadedNetwork, Size

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read once, as the library loads.

import onnx
import onnx.parser
import onnxruntime

ERRORS_ONLY = 3
NVIDIAS = ("cuda", "tensorrt")
NVIDIAS_DRIVER = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
OPTIONS = {"cuda": {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}}
"""The options for each provider.

By default cuDNN takes its slowest search for each layer, and TF32 keeps only 10 bits of each factor.
"""
MOST_THREADS = {"dml": 1}
"""The most threads that may run a session at a time, by device. DirectML allows only one."""
ONE_CONVOLUTION = """
<ir_version: 7, opset_import: ["": 11]>
trial (float[1, 1, 4, 4] pixels) => (float[1, 1, 3, 3] sums) <float[1, 1, 2, 2] weights = {1, 1, 1, 1}> {
    sums = Conv(pixels, weights)
}
"""


class OnnxRuntime:
    def __init__(self, device: str) -> None:
        onnxruntime.disable_telemetry_events()  # For builds that do not know the variable.
        require(device, self.devices())
        self._device = device
        self.wants_fixed_sizes = device != CPU
        if device != CPU:
            self._try_device()

    @staticmethod
    def devices() -> list[str]:
        return list(_providers())

    def load(self, path: Path, size: InputSize = "declared") -> LoadedNetwork:
        """Load a network as one session, which all threads share."""
        options = _session_options()
        options.enable_mem_pattern = size != "any"
        try:
            model = onnx.load(path)
            _fix_weights(model.graph)
            if size != "declared":
                _resize(model.graph, None if size == "any" else size)
            network = self._session(model, options)
        except Exception as error:  # ONNX Runtime's errors have no base of their own.
            raise unloadable(path, self._device, error) from None
        return pooled(lambda: network, most=MOST_THREADS.get(self._device))

    def _try_device(self) -> None:
        """Run one small convolution on the device, and raise ValueError if that fails.

        A provider is listed whether or not its libraries are there, and cuDNN is not missed until it is needed.
        """
        missing = _load_nvidias_libraries() if self._device in NVIDIAS else []
        options = _session_options()
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        try:
            self._session(onnx.parser.parse_model(ONE_CONVOLUTION), options)(np.ones((1, 1, 4, 4), np.float32))
        except Exception as error:
            raise unusable(self._device, f"it cannot load {', '.join(missing)}" if missing else error) from None

    def _session(self, model: onnx.ModelProto, options: onnxruntime.SessionOptions) -> LoadedNetwork:
        provider = _providers()[self._device]
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, [provider], [OPTIONS.get(self._device, {})], enable_fallback=False
        )
        if provider not in session.get_providers():  # One that cannot load its libraries is dropped all the same.
            raise RuntimeError("ONNX Runtime has fallen back to the CPU")
        name, outputs = session.get_inputs()[0].name, [output.name for output in session.get_outputs()]

        def run(pixels: Vectors) -> Mapping[str, Vectors]:
            return dict(zip(outputs, session.run(outputs, {name: pixels}), strict=True))

        return run


def _providers() -> dict[str, str]:
    providers = {name.removesuffix("ExecutionProvider").lower(): name for name in onnxruntime.get_available_providers()}
    providers.pop("azure", None)  # It calls a service elsewhere.
    return providers


def _load_nvidias_libraries() -> list[str]:
    """Load NVIDIA's libraries, including those that pip has installed, and return the names of the missing ones.

    A session would name them only in its log.
    """
    with redirect_stdout(io.StringIO()) as printed:
        onnxruntime.preload_dlls()
    missing = re.findall(r"^Failed to load (.+?): ", printed.getvalue(), re.MULTILINE)
    try:
        ctypes.CDLL(NVIDIAS_DRIVER)
    except OSError:
        missing.append(f"the driver's {NVIDIAS_DRIVER}")
    return missing


def _session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = ERRORS_ONLY
    return options


def _fix_weights(graph: onnx.GraphProto) -> None:
    """Remove the weights from the graph's inputs. Old exporters list them there, and then no layers can be fused."""
    weights = {tensor.name for tensor in graph.initializer}
    for given in [given for given in graph.input if given.name in weights]:
        graph.input.remove(given)


def _resize(graph: onnx.GraphProto, size: Size | None) -> None:
    height, width = graph.input[0].type.tensor_type.shape.dim[2:]
    if size:
        height.dim_value, width.dim_value = size
    else:
        height.dim_param, width.dim_param = "height", "width"
    del graph.value_info[:]
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
