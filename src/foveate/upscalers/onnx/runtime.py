"""Running an ONNX file in OpenVINO, from any number of threads."""

import sys
from functools import cache, lru_cache
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from foveate.compute.workers import available_cores
from foveate.errors import ModelError, needing_extra
from foveate.image.geometry import Size

_CONVERTER = "openvino.tools.ovc"


@cache
def core() -> Any:
    # Importing OpenVINO's model converter reports to Google Analytics, and nothing here needs it.
    modules: dict[str, Any] = sys.modules
    modules.setdefault(_CONVERTER, None)
    try:
        with needing_extra("onnx", "openvino", "OpenVINO", "an ONNX model"):
            return import_module("openvino").Core()
    finally:
        if modules[_CONVERTER] is None:
            del modules[_CONVERTER]


def _read(path: str) -> Any:
    """As ONNX alone, since the other readers that OpenVINO would try print their failures."""
    reader = import_module("openvino.frontend").FrontEndManager().load_by_framework("onnx")
    return reader.convert(reader.load(path))


def has_bfloat16() -> bool:
    return "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class Session:
    """A network that takes and gives one picture as [1, channels, height, width]."""

    def __init__(self, path: str, precision: str, size: Size | None) -> None:
        cores = available_cores()
        settings = {
            "INFERENCE_PRECISION_HINT": precision,
            "NUM_STREAMS": cores,  # a thread for each tile, so that threads change no result
            "INFERENCE_NUM_THREADS": cores,
            "ENABLE_CPU_PINNING": False,
        }
        runtime = core()
        try:
            network = _read(path)
            if size:
                network.reshape([1, network.input().partial_shape[1], size.height, size.width])
            self._compiled = runtime.compile_model(network, "CPU", settings)
        except Exception as error:  # its readers' errors share no other base
            cause = str(error).strip().splitlines()[-1].strip()
            raise ModelError(f"is not an ONNX model that OpenVINO can run ({cause})") from error
        inputs, outputs = self._compiled.inputs, self._compiled.outputs
        if len(inputs) != 1:
            raise ModelError(
                f"has {len(inputs)} inputs; export it with the picture as its only one"
            )
        kind = inputs[0].element_type.get_type_name()
        if kind not in ("f32", "f16"):
            raise ModelError(f"takes samples of type {kind}; export it in float32 or float16")
        self._dtype = np.float16 if kind == "f16" else np.float32
        self._output = min(outputs, key=lambda output: len(output.partial_shape) != 4)
        self.shape = [
            side.get_length() if side.is_static else 0 for side in inputs[0].partial_shape
        ]
        self._idle: SimpleQueue[Any] = SimpleQueue()

    def run(self, picture: np.ndarray) -> np.ndarray:
        """Float [height, width, channels] in and out. Raises RuntimeError if it does not fit."""
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._compiled.create_infer_request()
        planes = np.ascontiguousarray(picture.transpose(2, 0, 1)[None], self._dtype)
        result = request.infer([planes])[self._output]
        self._idle.put(request)
        if result.ndim != 4:
            raise ModelError(f"gives an array of shape {result.shape}, which is no picture")
        return result[0].astype(np.float32, copy=False).transpose(1, 2, 0)


@lru_cache(maxsize=4)
def session(path: str, digest: str, precision: str, size: Size | None) -> Session:
    """The digest tells a file from an earlier one of the same name."""
    return Session(path, precision, size)
