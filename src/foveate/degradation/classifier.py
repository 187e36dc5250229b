"""Telling what kind of picture this is, and whether it is worn, so that a style can be chosen."""

from typing import NamedTuple

import numpy as np

from foveate.degradation.estimation import Features, dense
from foveate.degradation.sampling import colours, detail
from foveate.image.layers import converted
from foveate.models.upscalers import bundled_classifier

KINDS = ("photo", "drawing", "text", "pattern")
MOST_CROPS = 32
_STEP_BINS = np.array([0.5, 1.5, 2.5, 4, 8, 16, 32, 64, 128])  # grey levels


class Classification(NamedTuple):
    kinds: dict[str, float]  # the probability of each
    worn: float  # a probability
    noise: float  # its standard deviation before any compression, in grey levels


def classify(crops: np.ndarray, features: Features) -> Classification:
    weights = bundled_classifier()
    hidden = dense(weights["hidden"], weights["hidden_bias"], classifier_input(crops, features))
    *kinds, worn, noise = dense(weights["output"], weights["output_bias"], np.maximum(hidden, 0))
    shares = np.exp(np.subtract(kinds, max(kinds)))
    return Classification(
        dict(zip(KINDS, (shares / shares.sum()).tolist(), strict=True)),
        float(0.5 + 0.5 * np.tanh(worn / 2)),
        float(np.clip(10 * noise, 0, 50)),
    )


def classifier_input(crops: np.ndarray, features: Features) -> np.ndarray:
    """The estimator's features, and statistics of flatness, palette and periodicity."""
    crops = crops[:: -(-len(crops) // MOST_CROPS)]
    luma, *chroma = colours(crops)
    steps = np.abs(np.concatenate([np.diff(luma), np.diff(luma.swapaxes(1, 2))]))
    histogram = np.bincount(_STEP_BINS.searchsorted(steps[:, ::2].ravel()), minlength=10)
    coarse = converted(crops[:, ::2, ::2], np.uint8) >> 4
    keys = (coarse * 16 ** np.arange(coarse.shape[3])).sum(3).ravel()
    palette = np.sort(np.bincount(keys, minlength=32))[::-1].cumsum()[[0, 1, 3, 7, 15, 31]]
    power = np.abs(np.fft.rfft2(np.diff(luma, axis=1)[..., 1:] + np.diff(luma)[:, 1:])) ** 2
    power = power.reshape(len(luma), -1) + 1
    peaks = [
        np.sort(each)[..., -8:].sum(-1) / each.sum(-1)
        for each in (power, power.sum(0, keepdims=True))
    ]
    quantiles = (0, 0.25, 0.5, 0.75, 1)
    statistics = [
        np.sqrt(histogram / histogram.sum()),
        palette / len(keys),
        np.log(np.quantile(detail(crops), quantiles) + 0.2),
        np.quantile(luma[:, ::4, ::4], quantiles) / 255,
        np.quantile(peaks[0], quantiles),
        peaks[1],
        np.log1p([np.abs(chroma).mean(), features.grain, len(crops)]),
    ]
    return np.concatenate([*features[:3], *statistics], dtype=np.float32)
