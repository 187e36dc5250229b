"""Where the solver's detail is wanted. Elsewhere its work is skipped."""

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, white
from foveate.image.planes import over_windows
from foveate.image.resampling import BILINEAR, resized
from foveate.upscalers.protocol import Weights


def subject_weights(mask: Layer) -> Weights:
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


def least_of(weightings: list[Weights | None]) -> Weights | None:
    if not (given := [weights for weights in weightings if weights]):
        return None
    return lambda *where: np.minimum.reduce([weights(*where) for weights in given])
