"""Small ONNX upscalers with random weights, and ONNX's reference evaluator as their oracle."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator


def write_network(
    path, scale=2, channels=3, size=("h", "w"), multiple=1, half=False, layers=3, gain=1, **saving
):
    """Nearest-neighbour enlargement plus some detail. `multiple` unshuffles pixels first."""
    random, dtype = np.random.default_rng(0), np.float16 if half else np.float32
    widths = [channels * multiple**2, *[8] * (layers - 1), channels * (scale * multiple) ** 2]
    arrays = {"gain": np.array(gain, dtype)}
    nodes = [helper.make_node("SpaceToDepth", ["x"], ["c0"], blocksize=multiple)]
    for i in range(layers):
        spread = (0.06 if i == layers - 1 else 1) / (3 * widths[i] ** 0.5)
        arrays[f"w{i}"] = random.normal(0, spread, (widths[i + 1], widths[i], 3, 3)).astype(dtype)
        nodes.append(helper.make_node("Conv", [f"c{i}", f"w{i}"], [f"r{i}"], pads=[1] * 4))
        nodes.append(helper.make_node("Tanh", [f"r{i}"], [f"c{i + 1}"]))
    nodes += [
        helper.make_node("DepthToSpace", [f"c{layers}"], ["detail"], blocksize=scale * multiple),
        helper.make_node("Concat", ["x"] * scale**2, ["copies"], axis=1),
        helper.make_node("DepthToSpace", ["copies"], ["plain"], blocksize=scale),
        helper.make_node("Add", ["plain", "detail"], ["sum"]),
        helper.make_node("Mul", ["sum", "gain"], ["y"]),
    ]
    kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    graph = helper.make_graph(
        nodes,
        "upscaler",
        [helper.make_tensor_value_info("x", kind, [1, channels, *size])],
        [helper.make_tensor_value_info("y", kind, [1, channels, None, None])],
        [numpy_helper.from_array(array, name) for name, array in arrays.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, path, **saving)
    return path


def run_whole(path, picture):
    """Float [height, width, channels] in 0..1, all at once."""
    planes = picture.transpose(2, 0, 1)[None].astype(np.float32)
    return (
        ReferenceEvaluator(str(path)).run(None, {"x": planes})[0][0].transpose(1, 2, 0).clip(0, 1)
    )
