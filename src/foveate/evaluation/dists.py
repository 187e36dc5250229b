"""DISTS (Ding et al. 2020): how unlike two pictures look, from 0 for equal ones towards 1.

It compares the means and the correlations of VGG16's features, so it forgives a texture that is
right in kind but not in place, where PSNR prefers a blur.
"""

import hashlib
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
    textures, structures = [], []
    for both in chain([pair], vgg_features(pair, _l2_pooled, torch.float32)):
        means = both.mean((2, 3))
        centred = both - means[..., None, None]
        covariance, variances = centred.prod(0).mean((1, 2)), centred.square().mean((2, 3))
        textures.append((2 * means.prod(0) + _EPSILON) / (means.square().sum(0) + _EPSILON))
        structures.append((2 * covariance + _EPSILON) / (variances.sum(0) + _EPSILON))
    return float(1 - np.average(torch.cat(textures + structures).numpy(), weights=_weights()))


def _l2_pooled(x: Tensor) -> Tensor:
    window = torch.tensor([0.25, 0.5, 0.25])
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
