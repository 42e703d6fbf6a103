"""No test has an accelerator. ONNX Runtime is told that it has CUDA, and the fixed sizes are run on the CPU."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from facelearn import Gallery
from facelearn.pipeline.frontends.deep.yunet import FIXED_SIZES, TILE, YuNet
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.inference.model_files import YUNET
from facelearn.pipeline.inference.table import RUNTIMES, devices_of, open_runtime
from facelearn.service.errors import Refusal
from tests.support.datasets import collins, hopper, model_dir
from tests.support.pictures import side_by_side

EXTRAS = ["onnxruntime", "openvino"]
CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
pytestmark = pytest.mark.filterwarnings("ignore:Specified provider:UserWarning")


@pytest.fixture
def ours():
    pytest.importorskip("onnx")
    from facelearn.pipeline.inference import onnxruntime

    return onnxruntime


@pytest.fixture
def listed(ours, monkeypatch):
    """As onnxruntime-gpu does without its libraries, it lists CUDA and gives each session the CPU."""
    complaint = "Failed to load libcublas.so.13: libcublas.so.13: cannot open shared object file\nPlease follow"
    monkeypatch.setattr(ours.onnxruntime, "get_available_providers", lambda: [CUDA, "DmlExecutionProvider", CPU])
    monkeypatch.setattr(ours.onnxruntime, "preload_dlls", lambda: print(complaint))
    monkeypatch.setattr(ours, "NVIDIAS_DRIVER", "libnone.so")


@pytest.fixture
def sessions(ours, listed, monkeypatch):
    """CUDA seems to work. These are the options and the input's shape of each session that was opened on it."""
    opened = []

    class Session(ours.onnxruntime.InferenceSession):
        def __init__(self, model, _, providers, options, **more):
            super().__init__(model, ours._session_options(), [CPU], **more)
            self.get_providers = lambda: [*providers, CPU]
            opened.append((options, tuple(self.get_inputs()[0].shape[2:]), more))

    monkeypatch.setattr(ours.onnxruntime, "InferenceSession", Session)
    return opened


WITHOUT_CUDA = r"'cuda' does not work \(it cannot load libcublas.so.13, the driver's libnone.so\).*onnxruntime-gpu"


@pytest.mark.slow
@pytest.mark.parametrize("front_end", ["classic", "deep"])
def test_cuda_without_its_libraries_stops_the_library_and_the_service(listed, start, capsys, front_end):
    folder = model_dir() if front_end == "deep" else None
    with pytest.raises(ValueError, match=WITHOUT_CUDA):
        Gallery(front_end, folder, runtime="onnxruntime", device="CUDA")
    with pytest.raises(Refusal, match=WITHOUT_CUDA):
        start(front_end=front_end, model_dir=folder, runtime="onnxruntime", device="cuda")
    assert "libcublas" not in capsys.readouterr().out  # It would spoil a command's JSON.


def test_another_provider_that_is_dropped_is_refused_without_a_word_of_cuda(listed):
    with pytest.raises(ValueError, match=r"^the device 'dml' does not work \(.*CPU.*\)$"):
        open_runtime("onnxruntime", "dml")


def test_a_provider_that_starts_and_takes_no_layer_is_refused(ours, monkeypatch):
    monkeypatch.setattr(ours, "_providers", lambda: {"idle": "AzureExecutionProvider"})  # It has no convolution.
    with pytest.raises(ValueError, match=r"'idle' does not work .*fallback to CPU"):
        open_runtime("onnxruntime", "idle")


def test_a_provider_that_is_dropped_only_for_a_network_is_refused(ours, listed, monkeypatch):
    monkeypatch.setattr(ours.OnnxRuntime, "_try_device", lambda _: None)
    with pytest.raises(ValueError, match=r"yunet.* cannot be loaded on the device 'cuda' .*fallen back to the CPU"):
        load_front_end("deep", model_dir=model_dir(), runtime="onnxruntime", device="cuda")


def test_a_provider_that_fails_only_when_it_computes_is_refused(ours, sessions, monkeypatch):
    def run(*_):
        raise RuntimeError("no kernel\n  for Conv")

    monkeypatch.setattr(ours.onnxruntime.InferenceSession, "run", run)
    with pytest.raises(ValueError, match=r"'dml' does not work \(no kernel for Conv\)"):
        open_runtime("onnxruntime", "dml")


def test_cuda_gets_full_precision_and_a_session_for_each_fixed_size(sessions):
    detector = YuNet(YUNET.checked(model_dir()), open_runtime("onnxruntime", "cuda"))
    assert len(detector.detect(collins(), 48, None, ())) == 1
    assert [size for _, size, _ in sessions[1:]] == list(FIXED_SIZES)
    for options, _, more in sessions:
        assert options == [{"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}]
        assert more == {"enable_fallback": False}


def test_the_errors_say_what_cuda_needs(monkeypatch):
    with pytest.raises(ValueError, match=r"only cpu\. CUDA takes the runtime onnxruntime.*facelearn\[cuda\]"):
        open_runtime("opencv", "cuda")
    monkeypatch.setitem(sys.modules, "facelearn.pipeline.inference.onnxruntime", None)
    with pytest.raises(ValueError, match=r"facelearn\[cuda\]"):
        open_runtime("onnxruntime", "Cuda")
    with pytest.raises(ValueError, match=r"facelearn\[onnxruntime\]"):
        devices_of("onnxruntime")
    with pytest.raises(ValueError, match="no runtime 'pool'; choose from opencv, onnxruntime"):
        open_runtime("pool")


def test_any_scan_is_padded_to_the_smallest_fixed_size_that_holds_it():
    detector = YuNet(None, SimpleNamespace(wants_fixed_sizes=True, load=lambda _, size: size))
    edges = [(side + more, other) for side, other in FIXED_SIZES[:-1] for more in (0, 1)]
    for height, width in [*np.random.default_rng(0).integers(1, TILE + 1, (3000, 2)), *edges, (TILE, TILE)]:
        size, network = detector._network_for(height, width)
        fitting = [each for each in FIXED_SIZES if height <= each[0] and width <= each[1]]
        assert size == network == min(fitting, key=np.prod)


def test_on_a_cpu_a_scan_is_padded_only_to_whole_cells_and_close_looks_have_their_own_network():
    detector = YuNet(None, SimpleNamespace(wants_fixed_sizes=False, load=lambda _, size: size))
    assert detector._network_for(1, 65) == ((64, 96), "any")
    assert detector._network_for(353, 32) == ((384, 64), "any")
    assert detector._network_for(128, 97) == ((128, 128), (128, 128))


@pytest.mark.slow
@pytest.mark.parametrize("name", EXTRAS)
def test_fixed_sizes_find_the_faces_that_free_ones_do(name):
    path, runtime = YUNET.checked(model_dir()), open_runtime(name)
    assert not runtime.wants_fixed_sizes
    free = YuNet(path, runtime)
    runtime.wants_fixed_sizes = True
    fixed, both = YuNet(path, runtime), side_by_side(collins(), hopper())
    for width in (240, 500, 1200, 2000, 2600):
        photo = cv2.resize(both, (width, width * both.shape[0] // both.shape[1]))
        usual, padded = (detector.detect(photo, 24 if width < 400 else 48, None, ()) for detector in (free, fixed))
        assert len(usual) == len(padded) == 2
        assert all(a.box.overlap(b.box) > 0.9 for a, b in zip(usual, padded, strict=True))
    with pytest.raises(Exception, match=r"(?i)dimensions|shape"):
        runtime.load(path, (128, 128))(np.zeros((1, 3, 160, 128), np.float32))


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNTIMES)
def test_threads_that_share_a_network_each_get_their_own_answer(name, monkeypatch):
    monkeypatch.setenv("FACELEARN_CORES", "4")
    network = open_runtime(name).load(YUNET.checked(model_dir()), "any")
    inputs = [255 * np.random.default_rng(n).random((1, 3, 64, 64 + n % 3 * 32), np.float32) for n in range(40)]
    alone = [network(pixels)["kps_8"].copy() for pixels in inputs]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(network, inputs))
    assert all(np.allclose(a, b["kps_8"], atol=1e-4) for a, b in zip(alone, together, strict=True))


@pytest.mark.slow
def test_openvino_compiles_once_with_a_stream_for_each_core_and_a_static_shape_for_an_npu(monkeypatch):
    from facelearn.pipeline.inference.openvino import openvino

    compiled, real = [], openvino.Core.compile_model

    def compile_model(core, model, device, options):
        compiled.append((device, options.get("NUM_STREAMS"), model.is_dynamic()))
        return real(core, model, "CPU", options)

    monkeypatch.setenv("FACELEARN_CORES", "3")
    monkeypatch.setattr(openvino.Core, "compile_model", compile_model)
    monkeypatch.setattr(openvino.Core, "available_devices", ["CPU", "NPU"])
    network = open_runtime("openvino").load(YUNET.checked(model_dir()), "any")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(network, np.zeros((9, 1, 3, 64, 64), np.float32)))
    assert compiled.pop() == ("CPU", 3, True)
    YuNet(YUNET.checked(model_dir()), open_runtime("openvino", "npu"))
    assert compiled == [("NPU", None, False)] * len(FIXED_SIZES)
    with pytest.raises(ValueError, match=r"no device 'gpu' here, only cpu, npu\. An Intel GPU takes"):
        open_runtime("openvino", "gpu")


def test_the_provider_that_calls_a_service_elsewhere_is_no_device(ours, monkeypatch):
    monkeypatch.setattr(ours.onnxruntime, "get_available_providers", lambda: ["AzureExecutionProvider", CPU])
    assert devices_of("onnxruntime") == ["cpu"]


@pytest.mark.slow
def test_a_network_with_a_free_batch_gets_a_static_shape_for_an_npu(monkeypatch, tmp_path):
    import onnx.parser

    from facelearn.pipeline.inference.openvino import openvino

    text = '<ir_version: 7, opset_import: ["": 11]> own (float[N, 3, 4, 4] x) => (float[N, 3, 4, 4] y) { y = Relu(x) }'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "own.onnx")
    shapes = []
    monkeypatch.setattr(openvino.Core, "compile_model", lambda _, model, *__: shapes.append(model.input().shape))
    open_runtime("openvino").load(tmp_path / "own.onnx")
    assert list(map(list, shapes)) == [[1, 3, 4, 4]]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXTRAS)
def test_a_file_that_is_no_network_is_named(name, tmp_path):
    (tmp_path / "own.onnx").write_text("<html>")
    with pytest.raises(ValueError, match=r"own\.onnx cannot be loaded on the device 'cpu'"):
        open_runtime(name).load(tmp_path / "own.onnx")


@pytest.mark.slow
def test_openvino_survives_threads_that_all_bring_its_first_array():
    """The hang is a race, which the short switch interval provokes."""
    script = """
import pathlib, sys, threading, numpy
from facelearn.pipeline.inference.table import open_runtime
sys.setswitchinterval(1e-6)
network = open_runtime("openvino").load(pathlib.Path(sys.argv[1]), (64, 64))
barrier, pixels = threading.Barrier(4), numpy.zeros((1, 3, 64, 64), numpy.float32)
threads = [threading.Thread(target=lambda: (barrier.wait(), network(pixels))) for _ in range(4)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
"""
    command, env = [sys.executable, "-c", script, YUNET.checked(model_dir())], os.environ | {"FACELEARN_CORES": "4"}
    ended = subprocess.run(command, env=env, timeout=60, capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
