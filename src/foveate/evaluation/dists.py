"""DISTS (Ding et al. 2020): how unlike two pictures look, from 0 for equal ones towards 1.

It compares the means and the correlations of VGG16's features, so it forgives a texture that is
right in kind but not in place, where PSNR prefers a blur.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foveate.errors import ModelError
from foveate.evaluation.imagenet import vgg_features

_CHANNELS = 3 + 64 + 128 + 256 + 512 + 512
_WEIGHTS_DIGEST = "f5e65c96230b7f6ca995691647d482237e4cab8a50c5c4a5784f219ef0748218"
_EPSILON = 1e-6


def dists(first: np.ndarray, second: np.ndarray) -> float:
    """Of two 8-bit RGB pictures, at their own size."""
    pair = torch.from_numpy(np.stack([first, second])).permute(0, 3, 1, 2) / 255
    means, structures = [], []
    for both in stages_of(pair, torch.float32):
        means.append(both.mean((2, 3)))
        centred = both - means[-1][..., None, None]
        covariance, variances = centred.prod(0).mean((1, 2)), centred.square().mean((2, 3))
        structures.append(_unlikeness(covariance, variances.sum(0)))
    structure = torch.cat(structures) @ torch.tensor(_shares()[1])
    return float(texture_distance(*torch.cat(means, 1)) + structure)


def stages_of(pictures: Tensor, dtype: torch.dtype) -> Iterator[Tensor]:
    """The pictures, as [batch, 3, height, width] in 0..1, and then their five sets of features."""
    return chain([pictures], vgg_features(pictures, _l2_pooled, dtype))


def texture_distance(first: Tensor, second: Tensor) -> Tensor:
    """The larger part of DISTS, from the mean of every stage's channels, as [..., channels]."""
    return _unlikeness(first * second, first**2 + second**2) @ first.new_tensor(_shares()[0])


def _unlikeness(product: Tensor, squares: Tensor) -> Tensor:
    return 1 - (2 * product + _EPSILON) / (squares + _EPSILON)


def _shares() -> np.ndarray:
    return (_weights() / _weights().sum()).reshape(2, -1)


def _l2_pooled(x: Tensor) -> Tensor:
    window = x.new_tensor([0.25, 0.5, 0.25])
    filters = window.outer(window).repeat(x.shape[1], 1, 1, 1)
    return (functional.conv2d(x * x, filters, None, 2, 1, groups=x.shape[1]) + 1e-12).sqrt()


@cache
def _weights() -> np.ndarray:
    """Its authors' alpha and then beta, from their package.

    Their file is a pickle, which is never run. It ends with the two arrays, each after its length.
    """
    try:
        path = distribution("DISTS-pytorch").locate_file("DISTS_pytorch/weights.pt")
    except PackageNotFoundError:
        raise ModelError(
            "DISTS needs its weights; install Foveate with its `train` extra"
        ) from None
    data = Path(str(path)).read_bytes()
    if hashlib.sha256(data).hexdigest() != _WEIGHTS_DIGEST:
        raise ModelError(f"{path} is not the file of DISTS-pytorch 0.1")
    return np.frombuffer(data[-8 * (2 + _CHANNELS) :], "<f4").reshape(2, -1)[:, 2:].ravel()
