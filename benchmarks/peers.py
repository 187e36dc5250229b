"""Other upscalers, in each runtime that a user might choose.

A stand-in has a published network's multiply-adds and random weights: its time, not its quality.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from foveate.upscalers.onnx.runtime import core, has_bfloat16

Network = Callable[[np.ndarray], np.ndarray]  # from 8-bit RGB to RGB

STAND_INS = {  # scale, channels, inner layers, and the setting of ours that it is compared with
    "spanv2_x4": (4, 32, 13, "balanced"),
    "span_x4": (4, 48, 19, "best"),
    "span_x2": (2, 48, 19, "best"),
    "sesr_m5_x2": (2, 16, 7, "fast"),
    "general_x4": (4, 64, 32, "crisp"),
    "animevideov3_x4": (4, 64, 16, "drawing"),
}


def networks(model: bytes, threads: int = 1) -> dict[str, Network]:
    """By runtime. Those in float32 come first."""
    runners = {
        "ONNX Runtime": in_onnxruntime(model, threads),
        "OpenVINO": _in_openvino(model, threads, "f32"),
    }
    return runners | (
        {"OpenVINO bfloat16": _in_openvino(model, threads, "bf16")} if has_bfloat16() else {}
    )


def in_onnxruntime(model: bytes, threads: int) -> Network:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    runtime = onnxruntime.InferenceSession(model, options)
    name = runtime.get_inputs()[0].name
    return lambda rgb: runtime.run(None, {name: _planes(rgb)})[0][0].transpose(1, 2, 0)


def _in_openvino(model: bytes, threads: int, precision: str) -> Network:
    @cache
    def request(height: int, width: int) -> object:
        """OpenVINO is quickest when it is compiled for one size."""
        network = core().read_model(model)
        network.reshape([1, 3, height, width])
        settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": precision}
        return core().compile_model(network, "CPU", settings).create_infer_request()

    return lambda rgb: request(*rgb.shape[:2]).infer([_planes(rgb)])[0][0].transpose(1, 2, 0)


def _planes(rgb: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rgb.transpose(2, 0, 1)[None]) / np.float32(255)


def stand_in(name: str) -> bytes:
    scale, channels, layers, _ = STAND_INS[name]
    widths = [3, *[channels] * (layers + 1), 3 * scale**2]
    random, nodes, weights = np.random.default_rng(0), [], []
    for i, (inputs, outputs) in enumerate(pairwise(widths)):
        filters = random.normal(0, (2 / 9 / inputs) ** 0.5, (outputs, inputs, 3, 3))
        weights.append(numpy_helper.from_array(filters.astype(np.float32), f"w{i}"))
        nodes.append(helper.make_node("Conv", [f"x{i}", f"w{i}"], [f"c{i}"], pads=[1] * 4))
        nodes.append(helper.make_node("Relu", [f"c{i}"], [f"x{i + 1}"]))
    nodes.append(
        helper.make_node("DepthToSpace", [f"x{len(weights)}"], ["y"], blocksize=scale, mode="CRD")
    )
    source, result = (
        [helper.make_tensor_value_info(end, TensorProto.FLOAT, [1, 3, None, None])]
        for end in ("x0", "y")
    )
    graph = helper.make_graph(nodes, name, source, result, weights)
    return helper.make_model(
        graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]
    ).SerializeToString()
