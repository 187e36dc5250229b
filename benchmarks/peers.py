"""Other upscalers in ONNX Runtime, on one thread.

A stand-in has a published network's multiply-adds and random weights: its time, not its quality.
"""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

Network = Callable[[np.ndarray], np.ndarray]

STAND_INS = {  # scale, channels, inner layers, and the effort of ours that it is set against
    "spanv2_x4": (4, 32, 13, "balanced"),
    "span_x4": (4, 48, 19, "best"),
    "span_x2": (2, 48, 19, "best"),
    "sesr_m5_x2": (2, 16, 7, "fast"),
}


def network(model: Path | bytes) -> Network:
    """From 8-bit RGB to the network's output as [height, width, 3] in 0..1."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    runtime = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    name = runtime.get_inputs()[0].name
    return lambda rgb: runtime.run(None, {name: rgb.transpose(2, 0, 1)[None] / np.float32(255)})[0][
        0
    ].transpose(1, 2, 0)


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
