"""Pictures with their true alpha and the head's mistakes, and windows cut from them."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates

from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer
from foveate.image.planes import distance_to, outline
from foveate.image.resampling import BICUBIC, BILINEAR, blurred, resize, resized
from foveate.matting.refiner import Features, network_inputs
from foveate.matting.unet import CELL
from foveate.models.head import HeadModel
from foveate.segmentation.dinov2.descriptors import describe, grid_shape
from foveate.segmentation.salient import one_look
from foveate.training.composites.foregrounds import smooth_noise
from foveate.training.composites.scenes import Composites, recorded
from foveate.training.head.views import ASPECTS, FEWER_PATCHES, varied

SIDE = 6 * CELL  # of a window
REAL = 0.25  # the share of photographs, whose masks are inexact and show no hairs
ZOOMS = 0.8, 2.4  # pixels of a composite to one that the head draws
PLACES = 64  # that are kept of each example, for its windows
UNSURE = 2  # pixels from a real mask's outline, where its errors do not count
# The shares of windows whose prior is: the head's, with its codes; a mask with none; a small matte.
HEAD, MASK, MATTE = range(3)
SHARES = 0.65, 0.17, 0.18
HESITANT = 0.2


class Example(NamedTuple):
    pair: np.ndarray  # uint8 [height, width, 4]: RGB, and alpha
    probability: np.ndarray  # float16 [height, width]: the head's
    features: Features
    exact: bool
    places: np.ndarray  # [PLACES, 2]: on the true outline, on the head's, and where it errs


class Window(NamedTuple):
    inputs: np.ndarray
    logits: np.ndarray
    codes: np.ndarray
    alpha: np.ndarray
    weight: np.ndarray  # of each pixel's error
    kind: int


def new_example(
    head: HeadModel, composites: Composites, random: np.random.Generator, workers: Workers
) -> Example | None:
    if exact := random.random() > REAL:
        zoom, grid = random.uniform(*ZOOMS), grid_shape(random.choice(ASPECTS), FEWER_PATCHES)
        pair = composites.draw(Size(*grid[::-1]).scaled(CELL * zoom), random)
    else:
        pair = varied(composites.photo(random), FEWER_PATCHES, random)
    descriptors = describe(pair[..., :3], workers, FEWER_PATCHES)
    return example_of(pair, *one_look(head, pair[..., :3], descriptors, workers), exact, random)


def example_of(
    pair: np.ndarray,
    probability: np.ndarray,
    features: Features | None,
    exact: bool,
    random: np.random.Generator,
) -> Example | None:
    """None if the head chose another subject, which no refining would mend."""
    true, found = pair[..., 3] > 127, probability > 0.5
    if not features or (true & found).sum() <= 0.6 * (true | found).sum() or true.all():
        return None
    wrong = abs(pair[..., 3] / 255 - probability) > 0.4
    marks = [np.argwhere(mask) for mask in (outline(true), outline(found), wrong) if mask.any()]
    places = np.concatenate([random.choice(some, PLACES) for some in marks])
    return Example(pair, probability.astype(np.float16), features, exact, places)


def window_of(example: Example, random: np.random.Generator) -> Window:
    """Turned, mirrored and recoloured at random."""
    size = Size.of(example.pair)
    corner = random.choice(example.places) - random.integers(SIDE // 6, SIDE * 5 // 6, 2)
    top, left = corner.clip(0, np.subtract(size[::-1], SIDE))
    area = Rectangle(left, top, left + SIDE, top + SIDE)
    pair, prior = example.pair[area.slices], example.probability[area.slices].astype(np.float32)
    kind = int(random.choice(3, p=SHARES))
    if kind == MATTE and not example.exact:
        kind = HEAD
    if kind == MATTE:
        pair, prior = _with_small_matte(pair, random)
    elif kind == MASK:
        prior = _made_up_mask(pair[..., 3] / np.float32(255), prior, random)
    if kind != MATTE and random.random() < HESITANT:
        prior = _hesitant(prior, random)
    y, x = CELL * (np.indices((SIDE // CELL,) * 2) + 0.5)
    codes = example.features.at(top + y, left + x)
    gains = random.uniform(0.6, 1.15) * random.uniform(0.92, 1.08, 3).astype(np.float32)
    pixels = ((pair[..., :3] - np.float32(110)) * gains + random.uniform(85, 135)).clip(0, 255)
    alpha = pair[..., 3] / np.float32(255)
    weight = np.ones_like(alpha)
    if not example.exact:
        weight = (distance_to(outline(alpha > 0.5)) / UNSURE).clip(0, 1)
    turns, step = int(random.integers(4)), random.choice([-1, 1])
    parts = (*network_inputs(pixels, prior), codes, alpha, weight)
    return Window._make([*(np.rot90(part[::step], turns) for part in parts), kind])


def _warped(alpha: np.ndarray, pixels: float, random: np.random.Generator) -> np.ndarray:
    shifts = [smooth_noise((SIDE, SIDE), int(random.integers(3, 9)), random) for _ in range(2)]
    places = np.indices(alpha.shape) + pixels * np.array(shifts)
    return map_coordinates(alpha, places, order=1, mode="nearest")


def _made_up_mask(alpha: np.ndarray, found: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As blurry as a class's mask, or as hard and jagged as one that is made of superpixels."""
    if random.random() < 0.6:
        found = blurred(_warped(alpha, random.uniform(0.5, 4), random), random.uniform(0.5, 7))
    if random.random() < 0.3:
        ragged = random.uniform(0, 0.2) * smooth_noise((SIDE, SIDE), 20, random)
        return (found + ragged * (abs(found - 0.5) < 0.45) > 0.5).astype(np.float32)
    return (0.5 + random.uniform(0.9, 1.6) * (found - 0.5)).clip(0, 1)


def _hesitant(prior: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With patches of doubt, which the head shows more in new pictures than in these."""
    patches = smooth_noise((SIDE, SIDE), int(random.integers(3, 6)), random) + random.uniform(
        -0.5, 0.8
    )
    doubt = 0.5 + random.uniform(0.1, 0.4) * (2 * blurred(prior, random.uniform(1, 6)) - 1)
    doubt += 0.08 * smooth_noise((SIDE, SIDE), 10, random)
    side = (prior if random.random() < 0.5 else 1 - prior) if random.random() < 0.7 else 1
    return (prior + patches.clip(0, 1) * side * (doubt - prior)).clip(0, 1)


def _with_small_matte(
    pair: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Large photographs are softer than small ones, so most of these are enlarged."""
    if random.random() < 0.7:
        large = resized(
            Layer.of(pair.astype(np.float32)),
            Size(SIDE, SIDE).scaled(random.uniform(1, 2.2)),
            BICUBIC,
        )
        left, top = random.integers(large.size.width - SIDE + 1, size=2).tolist()
        pair = recorded(
            large.render(Rectangle(left, top, left + SIDE, top + SIDE), Workers()), random
        )
    factor = np.exp(random.uniform(0, np.log(6)))
    alpha = _warped(pair[..., 3] / np.float32(255), factor * random.uniform(0, 0.4), random)
    small = resize(alpha, round(SIDE / factor), BILINEAR)
    small = (0.5 + random.uniform(1, 1.25) * (small - 0.5)).clip(0, 1)
    return pair, resize(small, Size(SIDE, SIDE), BICUBIC)
