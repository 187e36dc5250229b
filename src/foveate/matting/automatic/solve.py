"""From the probability that a pixel is the subject to its opacity.

The two differ: where a finder hesitates, the subject is seldom translucent. So matting first
moves the outline to the edges of the picture, and only hair is then left soft.
"""

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.planes import FAR, distance_to, outline
from foveate.image.resampling import blurred, resize
from foveate.matting.automatic.hair import Hair, with_gaps
from foveate.matting.automatic.trimap import SURE, AutomaticTrimap
from foveate.matting.closed_form import Fit, solved
from foveate.matting.coarse import DETAIL, CoarseMatte

REFINE = Fit(epsilon=1e-4, tolerance=3e-4, steps=64)
PULL, HAIR_PULL = 0.05, 0.005  # towards a probability of a half, and towards any among strands
STEEPNESS = 3
HAIR_STEEPNESS = 1.08, 1.6  # below an alpha of a half, and above
SOFT, HAIR_SOFT = 1.5, 3  # pixels of the copy, from the outline to where alpha is 0 or 1
UNSEEN = 3  # hair may cover this many times what its thin lines do
SAY = 0.4  # the finder's, where matting is undecided at a hard edge
RIM_PULL = 0.05
SOLID = 0.9
THIN = 2  # pixels of the copy


def matted_mask(picture: np.ndarray, probability: np.ndarray, workers: Workers) -> np.ndarray:
    """Float32 alpha [h, w], for a float32 picture [h, w, channels]."""
    small, guess, hair, unknown = AutomaticTrimap.of(picture, probability)
    found = resize(probability, Size.of(guess))
    depth = distance_to(found <= 0.5)
    if not THIN < depth.max() < FAR:
        return _as_found(probability)

    solid = found > SOLID
    # The inverse of the probability's variance: the surer the finder, the harder it pulls.
    pull = PULL / (4 * guess * (1 - guess) + 0.04)
    pull += (HAIR_PULL - pull) * hair.presence * ~solid
    alpha = solved(small, np.where(unknown, guess, guess > 0.5), unknown, pull, REFINE, workers)
    alpha = with_gaps(small, _decided(alpha, hair), hair)

    sharp = CoarseMatte(Layer.of(picture), small, alpha).alpha_along_edge(
        (hair.presence > 0.5) & ~solid
    )
    alpha = converted(sharp.render(sharp.size.rectangle, workers.silent)[..., 0], np.float32)
    alpha = _firmed(picture, alpha, probability, resize(hair.presence, Size.of(alpha)))
    # A part that is too thin for the small copy stays as it was found.
    apart = resize((distance_to(depth > THIN) > 2 * THIN) * np.uint8(255), Size.of(probability))
    alpha = np.maximum(alpha, (probability > SURE) & (apart > 127))
    return alpha if 2 * (alpha > 0.5).sum() > (probability > 0.5).sum() else _as_found(probability)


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
        np.minimum(alpha, leeway + UNSEEN * hair.coverage * hair.presence),
    )


def _firmed(
    picture: np.ndarray, alpha: np.ndarray, probability: np.ndarray, presence: np.ndarray
) -> np.ndarray:
    """Away from hair, partial alpha is mostly texture, so the finder settles it.

    Alphas of 0 and 1 stay. The pixels on the outline do mix both sides, and are matted again.
    """
    settled = (0.5 + (alpha + SAY * (probability - alpha) - 0.5) / (1 - 2 * SAY)).clip(0, 1)
    settled += np.minimum(2 * presence, 1) * (alpha - settled)
    rim = outline(settled > 0.5) & (presence < 0.5)
    guess = np.where(rim, alpha, settled)
    return solved(picture, guess, rim, np.full_like(alpha, RIM_PULL), DETAIL, Workers())


def _as_found(probability: np.ndarray) -> np.ndarray:
    """For a mask with no inside or outside to matte between, or that matting would wipe out."""
    return blurred(probability > 0.5, 0.5)
