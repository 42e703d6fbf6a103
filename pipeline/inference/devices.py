"""Choosing among the devices that a runtime finds."""

from collections.abc import Collection
from pathlib import Path

CPU = "cpu"
REMEDIES = {
    "cuda": "CUDA takes the runtime onnxruntime, NVIDIA's driver, and the package onnxruntime-gpu with its libraries. "
    "For that package, first pip uninstall onnxruntime onnxruntime-gpu, and then pip install 'facelearn[cuda]'",
    "tensorrt": "TensorRT takes all that the device cuda does, and NVIDIA's TensorRT libraries",
    "gpu": "An Intel GPU takes the runtime openvino, and Intel's OpenCL driver",
    "npu": "An Intel NPU takes the runtime openvino, and Intel's NPU driver",
}


def require(device: str, found: Collection[str]) -> None:
    """Raise ValueError unless the device is among those found.

    A runtime would otherwise fall back to the CPU in silence.
    """
    if device not in found:
        raise ValueError(_with_remedy(device, f"this runtime finds no device {device!r} here, only {', '.join(found)}"))


def unusable(device: str, cause: object) -> ValueError:
    """The error for a device that a runtime lists, and then cannot compute on."""
    return ValueError(_with_remedy(device, f"the device {device!r} does not work ({_one_line(cause)})"))


def unloadable(path: Path, device: str, cause: object) -> ValueError:
    return ValueError(f"{path} cannot be loaded on the device {device!r} ({_one_line(cause)})")


def _with_remedy(device: str, fault: str) -> str:
    return f"{fault}. {REMEDIES[device]}" if device in REMEDIES else fault


def _one_line(cause: object) -> str:
    return " ".join(str(cause).split())
