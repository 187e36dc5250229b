"""Where the solver's detail is wanted. Elsewhere its work is skipped."""

from collections.abc import Callable

import numpy as np

from foveate.compute.workers import Workers
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, white
from foveate.pipeline.enlarging import Selector
from foveate.upscaling.resampling import BILINEAR
from foveate.upscaling.resizing import resized


def over_windows(
    plane: np.ndarray, combine: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Combine the 5x5 values around each one, with the edge repeated."""
    result = np.pad(plane, 2, mode="edge")
    for _ in range(2):
        pairs = combine(result[1:], result[:-1])
        result = combine(combine(pairs[:-3], pairs[2:-1]), result[4:]).T
    return result


def subject_selector(mask: Layer) -> Selector:
    """Full detail on the subject and its outline, fading out over the four pixels beyond."""

    def select(_: np.ndarray, window: Rectangle, size: Size) -> np.ndarray:
        inside = resized(mask, size, BILINEAR).render(window, Workers())[..., 0]
        widened = over_windows(inside, np.maximum).astype(np.uint16)
        return (over_windows(widened, np.add) // 25).astype(np.uint8)

    return select


def where_it_varies(picture: np.ndarray, _: Rectangle, __: Size) -> np.ndarray:
    """Detail fades out where the picture is flat to within one 8-bit level.

    The models add a fraction of a level even there, which would swamp the steps of a 16-bit
    gradient, and make opaque alpha less than opaque.
    """
    planes = np.moveaxis(picture, 2, 0)
    spread = np.maximum.reduce(
        [over_windows(plane, np.maximum) - over_windows(plane, np.minimum) for plane in planes]
    )
    return np.minimum(
        spread * np.float32(255 * 255 / white(picture.dtype)) + np.float32(0.5), 255
    ).astype(np.uint8)


def least_of(selectors: list[Selector]) -> Selector | None:
    if not selectors:
        return None
    return lambda *where: np.minimum.reduce([select(*where) for select in selectors])
