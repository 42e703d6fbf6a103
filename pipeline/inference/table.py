"""Every runtime by name. The settings read this, so it imports a runtime only to open it."""

from importlib import import_module
from typing import TYPE_CHECKING

from facelearn.pipeline.inference.devices import CPU

if TYPE_CHECKING:
    from facelearn.pipeline.inference.protocols import Runtime

RUNTIMES = {"opencv": "OpenCvRuntime", "onnxruntime": "OnnxRuntime", "openvino": "OpenVinoRuntime"}
"""Each runtime's class. A runtime has a module of its own name and, except for `opencv`, an extra of that name."""
DEFAULT_RUNTIME = "opencv"
EXTRAS = {("onnxruntime", "cuda"): "cuda"}
"""The extra to install, for the devices that need another one than their runtime's."""


def open_runtime(name: str = DEFAULT_RUNTIME, device: str = CPU) -> "Runtime":
    """Open a runtime on a device. Raises ValueError unless the runtime will compute on that device."""
    return _imported(name, device.lower())(device.lower())


def devices_of(name: str) -> list[str]:
    """The devices that a runtime lists. Raises ValueError if the runtime is not installed."""
    return _imported(name, CPU).devices()


def _imported(name: str, device: str) -> "type[Runtime]":
    """Import a runtime, and return its class. The device only decides what an error says to install."""
    if name not in RUNTIMES:
        raise ValueError(f"there is no runtime {name!r}; choose from {', '.join(RUNTIMES)}")
    try:
        module = import_module(f"facelearn.pipeline.inference.{name}")
    except ImportError as error:
        extra = EXTRAS.get((name, device), name)
        raise ValueError(f"the runtime {name} needs an extra ({error}): pip install 'facelearn[{extra}]'") from None
    kind: type[Runtime] = getattr(module, RUNTIMES[name])
    return kind
