"""The unrolled solver in plain NumPy and float64: what the kernel must compute."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])


def correlate(picture, filters, mode="constant"):
    windows = sliding_window_view(np.pad(picture, ((1, 1), (1, 1), (0, 0)), mode), (3, 3), (0, 1))
    return np.tensordot(windows, filters.astype(float), ((2, 3, 4), (1, 2, 3)))


def pillow_resize(picture, size, shape=Image.Resampling.BICUBIC):
    planes = np.moveaxis(picture.astype(np.float32), 2, 0)
    return np.dstack([Image.fromarray(plane).resize(size, shape) for plane in planes])


def squared_excess(luma):
    """`luma` is in grey levels, and fills whole blocks."""
    return (luma - correlate(luma[..., None], np.full((1, 1, 3, 3), 1 / 9), "edge")[..., 0]) ** 2


def block_detail(luma):
    padded = np.pad(squared_excess(luma), 2, constant_values=np.nan)
    return np.sqrt(np.nanmean(sliding_window_view(padded, (8, 8))[::4, ::4], (2, 3)))


def block_depth(luma, steps, tolerance, jpeg):
    energy = block_detail(luma) + jpeg + 1e-3
    return unless_flat(luma, np.minimum(np.floor(energy / max(tolerance, 1e-6)), steps))


def unless_flat(luma, depth):
    """Or in a pattern of single pixels."""
    rim = np.pad(luma, 1, "edge")
    strides = (rim[2:, 1:-1] - rim[:-2, 1:-1]) ** 2 + (rim[1:-1, 2:] - rim[1:-1, :-2]) ** 2
    lead = sliding_window_view(np.pad(0.05 * squared_excess(luma) - strides, 2), (4, 4))[::4, ::4]
    patterned = sliding_window_view(lead.sum((2, 3)) > 1, (2, 2)).any((2, 3))
    return np.where(patterned | (block_detail(luma) < 1e-3), -1, depth)


def predicted_logs(luma, exit_predictor, degradation):
    rows, columns = (side // 4 for side in luma.shape)
    answers = abs(correlate(luma[..., None], exit_predictor.probes[:, None], "edge"))
    features = (1 + answers.reshape(rows, 4, columns, 4, -1).mean((1, 3))) ** 0.25 - 1
    biases = exit_predictor.biases + exit_predictor.response @ np.array(degradation, float)
    for filters, bias in zip(exit_predictor.layers, biases, strict=True):
        features = correlate(np.maximum(features, 0), filters) + bias
    return features


def predicted_depth(luma, exit_predictor, price, degradation):
    errors = np.exp(predicted_logs(luma, exit_predictor, degradation))[
        ..., : len(exit_predictor.exits)
    ]
    windows = sliding_window_view(np.pad(errors[..., -1], 8, constant_values=np.nan), (17, 17))
    step = (
        price
        / (1 + 2 * degradation[0] ** 2)
        / 100
        * (np.nanmean(windows, (2, 3)) + 10 * max(1 - degradation[0], 0))
    )
    errors[..., exit_predictor.exits < 8 * degradation[0] - 4.5] = np.inf
    errors[..., -1] = 0
    costs = errors + step[..., None] * exit_predictor.exits
    return unless_flat(luma, exit_predictor.exits[costs.argmin(2)])


def upscale(rgb, model, tolerance=0.0, degradation=(0, 0, 0)):
    """RGB in 0..1 to RGB in 0..1."""
    height, width, scale = *rgb.shape[:2], model.scale
    x = np.pad((rgb - 0.5) @ YCBCR.T, ((0, -height % 4), (0, -width % 4), (0, 0)), "edge")
    luma, compute_budget = x[..., 0] * 255, model.compute_budget[0]
    if model.exit_predictor:
        depth = predicted_depth(
            luma, model.exit_predictor, tolerance**0.5 / compute_budget, degradation
        )
    else:
        depth = block_depth(luma, model.steps, tolerance / compute_budget, degradation[0])
    depth = depth.repeat(4, 0).repeat(4, 1)
    thresholds = model.thresholds + model.response @ np.array(degradation, float)

    b = correlate(x, model.encoder, "edge")
    z = np.maximum(b + thresholds[0], 0)
    for k, inhibition in enumerate(model.inhibition, 1):
        u = correlate(z, inhibition)
        stepped = np.maximum(u + model.intake[k - 1] * b + thresholds[k], 0)
        b = b + model.feedback[k - 1] * u
        z = np.where(depth[..., None] >= k, stepped, z)

    detail = correlate(z, model.decoder) * (depth[..., None] >= 0)
    detail = detail.reshape(*x.shape, scale, scale).transpose(0, 3, 1, 4, 2)
    size = (x.shape[1] * scale, x.shape[0] * scale)
    out = pillow_resize(x, size) + detail.reshape(size[1], size[0], 3)
    return (out @ np.linalg.inv(YCBCR).T + 0.5).clip(0, 1)[: height * scale, : width * scale]
