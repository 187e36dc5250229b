"""The super-resolution literature's scores: 8-bit RGB in, studio-range luma, the border shaved."""

import math

import numpy as np
from skimage.metrics import structural_similarity

from foveate.image.colour import YCBCR

SSIM_WINDOW = 11


def studio_luma(picture: np.ndarray, border: int) -> np.ndarray:
    """ITU-R BT.601, in 16..235."""
    inner = picture[border:-border, border:-border]
    return 16 + np.einsum("yxc,c->yx", inner, YCBCR[0] * 219 / 255)


def psnr(result: np.ndarray, original: np.ndarray) -> float:
    """In dB, between two lumas; infinite if they are equal."""
    error = float(np.mean((result - original) ** 2))
    return 10 * math.log10(255**2 / error) if error else math.inf


def ssim(result: np.ndarray, original: np.ndarray) -> float:
    """Between two lumas, with the Gaussian window of Wang et al. 2004."""
    return float(
        structural_similarity(
            result,
            original,
            data_range=255,
            gaussian_weights=True,
            sigma=1.5,
            use_sample_covariance=False,
        )
    )
