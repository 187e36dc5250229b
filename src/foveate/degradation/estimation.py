"""Estimating sharpness, noise and compression from a few crops.

A small convolutional network reads noise and compression. A head sets the pre-filter, from that
network's hidden layer and the picture's spectral features.
"""

import math
from typing import NamedTuple

import numpy as np

from foveate.compute.convolution import convolve
from foveate.degradation.parameters import Degradation
from foveate.degradation.sampling import chosen, colours, detail, grain, planes
from foveate.degradation.spectral import spectral_features
from foveate.models import EstimatorModel, bundled_estimator

STRIDES = (1, 1, 2, 1)
FLOOR = 0.02  # under the logarithm of a mean activation
LEAST_CROPS, MOST_DETAILED = 4, 18
NETWORK_DETAILED, NETWORK_FLAT = 12, 4  # it is the slow part, and sees a third of a small picture
LEAST_DETAIL = 1.5  # grey levels
SURE = 3.0  # the log-odds past which noise or compression is believed
LEAST_NOISE = 3.0  # less than this is grain
LEAST_CORRECTION = 0.03
# What the head was taught. An answer outside it is a guess at something else, such as dithering.
A_RANGE, B_RANGE = (-1.5, 1.25), (-0.5, 2.1)


class Readings(NamedTuple):
    """The network's outputs. Its `a` and `b` only serve to teach it what the head needs."""

    a: float
    b: float
    noisy: float  # log-odds
    log_noise: float
    compressed: float  # log-odds
    log_quantiser: float


def dense(weights: np.ndarray, bias: np.ndarray, values: np.ndarray) -> np.ndarray:
    # einsum, since a matrix product would wake BLAS's threads and leave them spinning.
    return np.einsum("oi,i->o", weights, values) + bias


def activations(three: np.ndarray, flat: int, model: EstimatorModel) -> np.ndarray:
    """The log of each convolution's mean output, on the detailed crops and on the last `flat`."""
    values, means = planes(three), []
    for filters, bias, stride in zip(model.filters, model.biases, STRIDES, strict=True):
        values = np.maximum(convolve(values, filters, bias, stride), 0)
        means.append(np.einsum("nyxc->nc", values) / values.shape[1] ** 2)
    logs = np.log(np.hstack(means) + FLOOR)
    return np.concatenate([logs[:-flat].mean(0), logs[-flat:].mean(0)])


def hidden_layer(activations: np.ndarray, model: EstimatorModel) -> np.ndarray:
    return np.maximum(dense(model.hidden, model.hidden_bias, activations), 0)


class Features(NamedTuple):
    """What the estimator and the style classifier read."""

    activations: np.ndarray
    hidden: np.ndarray
    spectral: np.ndarray
    paper: float  # the share of the detailed crops that is white
    grain: float  # the noise of the flattest crop, at most

    @staticmethod
    def of(crops: np.ndarray) -> "Features | None":
        """From a picture's candidate crops. A tiny or flat picture has none."""
        if len(crops) < LEAST_CROPS or detail(crops).max() < LEAST_DETAIL:
            return None
        model = bundled_estimator()
        detailed = min(max(len(crops) // 4, 1), NETWORK_DETAILED)
        flat = min(math.ceil(len(crops) / 10), NETWORK_FLAT)
        crops = chosen(crops, min(len(crops), MOST_DETAILED), flat)
        three = colours(crops)
        logs, luma = activations(three[:, np.r_[:detailed, -flat:0]], flat, model), three[0, :-flat]
        paper = float(np.mean(luma > 252.5))
        return Features(
            logs, hidden_layer(logs, model), spectral_features(luma), paper, grain(crops[-flat:])
        )


def estimate_degradation(features: Features) -> Degradation:
    model = bundled_estimator()
    readings = Readings(*dense(model.output, model.output_bias, features.hidden).tolist())
    quantiser = (
        math.exp(min(readings.log_quantiser, math.log(255))) if readings.compressed > SURE else 0
    )
    noise = math.exp(min(readings.log_noise, math.log(50))) if readings.noisy > SURE else 0
    # No more than the flattest crop has, allowing for what compression took from it.
    noise = min(noise, features.grain * (3 if quantiser else 1.1))
    noise = round(noise, 1) if noise >= LEAST_NOISE else 0
    return Degradation(round(quantiser, 1), noise, _softening(features, model))


def _softening(features: Features, model: EstimatorModel) -> tuple[float, float]:
    both = np.concatenate([features.spectral, features.hidden])
    head = np.maximum(dense(model.head, model.head_bias, both), 0)
    a, b = dense(model.softening, model.softening_bias, head).tolist()
    if not (A_RANGE[0] <= a <= A_RANGE[1] and B_RANGE[0] <= b <= B_RANGE[1]):
        return 0, 0
    if a > b:
        # On white paper the halos have been clipped away, and softening would only grey the ink.
        a, b = (
            value * float(np.interp(features.paper, (0.25, 0.5), (1, 0.25))) for value in (a, b)
        )
    return (round(a, 2), round(b, 2)) if max(abs(a), abs(b)) >= LEAST_CORRECTION else (0, 0)
