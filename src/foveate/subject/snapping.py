"""From the probability that a pixel is the subject to its opacity.

The two differ: where a finder hesitates, the subject is seldom translucent. So matting first
moves the outline to the edges of the picture, and only hair is then left soft.
"""

import numpy as np

from foveate.compute.workers import Workers
from foveate.layers import Layer, converted
from foveate.subject.hair import Hair, with_gaps
from foveate.subject.matting import Fit, solved
from foveate.subject.planes import FAR, distance_to, outline, scaled, smoothed
from foveate.subject.sketches import Sketch
from foveate.subject.trimap import SURE, Doubt

SNAP = Fit(epsilon=1e-4, tolerance=3e-4, steps=64)
PULL, HAIR_PULL = 0.01, 0.005  # towards a probability of a half, and towards any among strands
STEEPNESS = 3
HAIR_STEEPNESS = 1.08, 1.6  # below an alpha of a half, and above
SOFT, HAIR_SOFT = 1.5, 3  # pixels of the copy, from the outline to where alpha is 0 or 1
UNSEEN = 3  # hair may cover this many times what its thin lines do
SOLID = 0.9
THIN = 2  # pixels of the copy


def snapped(picture: np.ndarray, probability: np.ndarray, workers: Workers) -> np.ndarray:
    """Float32 alpha [h, w], for a float32 picture [h, w, channels]."""
    small, guess, hair, unknown = Doubt.of(picture, probability)
    found = scaled(probability, *guess.shape)
    if not THIN < distance_to(found <= 0.5).max() < FAR:
        return _as_found(probability)

    solid = found > SOLID
    # The inverse of the probability's variance: the surer the finder, the harder it pulls.
    pull = PULL / (4 * guess * (1 - guess) + 0.04)
    pull += (HAIR_PULL - pull) * hair.presence * ~solid
    alpha = solved(small, np.where(unknown, guess, guess > 0.5), unknown, pull, SNAP, workers)
    alpha = with_gaps(small, _decided(alpha, hair), hair)

    sharp = Sketch(Layer.of(picture), small, alpha).alpha_along_edge((hair.presence > 0.5) & ~solid)
    alpha = converted(sharp.render(sharp.size.rectangle, workers.silent)[..., 0], np.float32)
    # A part that is too thin for the small copy stays as it was found.
    apart = scaled((distance_to(solid) > THIN) * np.uint8(255), *probability.shape)
    alpha = np.maximum(alpha, (probability > SURE) & (apart > 127))
    return alpha if alpha.max() > 0.5 else _as_found(probability)


def _decided(alpha: np.ndarray, hair: Hair) -> np.ndarray:
    """Partial only close to its outline, and as far as strands account for it."""
    inside, hairy = alpha > 0.5, np.minimum(2 * hair.presence, 1)
    steepness = STEEPNESS + hairy * (np.array(HAIR_STEEPNESS, np.float32).take(inside) - STEEPNESS)
    alpha = (0.5 + steepness * (alpha - 0.5)).clip(0, 1)
    ramp = (distance_to(outline(inside)) + 0.5) / (SOFT + hairy * (HAIR_SOFT - SOFT))
    leeway = np.maximum(0.5 - 0.5 * ramp, 0)
    return np.where(
        inside,
        np.maximum(alpha, 1 - leeway),
        np.minimum(alpha, leeway + UNSEEN * hair.cover * hair.presence),
    )


def _as_found(probability: np.ndarray) -> np.ndarray:
    """For a mask with no inside or no outside to matte between."""
    return smoothed(probability > 0.5, 0.5)
