"""The subject's shadow: on the ground that it stands on, or on a wall just behind it."""

import numpy as np

from foveate.effects.scene import Enlarged, Layout, rescaled, with_margin
from foveate.image.compositing import over, over_colour, ratio_of
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BICUBIC, blurred, resize, resized

SIDE = 480  # at which the shadow is worked out
REACH = 0.1  # beyond the subject's box; like the lengths below, a share of the box's longer side
FADED = 0.075  # nothing is left this far out, so a listing's border stays clean
SLOPE = 0.4  # the steepest that the ground under a subject is seen to rise
# The parts of a contact shadow, from the dark seam to the wide penumbra: the height above the
# ground at which the subject stops casting it, its blur down and across, and its opacity.
CONTACT = (
    (0.008, 0.003, 0.006, 0.75),
    (0.04, 0.009, 0.02, 0.5),
    (0.15, 0.018, 0.035, 0.25),
    (0.6, 0.03, 0.04, 0.12),
)
DROP_OPACITY = 0.45


def placed(
    layout: Layout, subject: Enlarged, shadow: str, strength: float = 1
) -> tuple[Layer, Layer]:
    """The colour and alpha, on the canvas, of the subject over its shadow.

    A `strength` of 2 darkens the ground twice over.
    """
    view = layout.canvas.rectangle.relative_to(layout.place)
    colour, alpha = (part.framed(view, "constant") for part in (subject.colour, subject.opacity))
    if shadow == "none" or (shadow == "contact" and not layout.scene.foreground.stands):
        return colour, alpha
    shade = _shade(layout, shadow, strength).mapped(lambda levels: converted(levels, alpha.dtype))
    opaque = shade.mapped(lambda levels: converted(np.ones(levels.shape, np.float32), levels.dtype))
    both = over(opaque, alpha, shade.render)
    return over_colour(colour, ratio_of(alpha, both), (0, 0, 0)), both


def _shade(layout: Layout, shadow: str, strength: float) -> Layer:
    """The shadow's opacity, on the canvas."""
    scene, place, canvas = layout
    box, source = scene.foreground.box, scene.colour.size
    window = with_margin(box, round(REACH * max(box.size)))
    size = window.size.scaled(SIDE / max(window.size))
    alpha = resized(scene.foreground.coarse, source).framed(window, "constant")
    small = converted(resize(alpha, size, workers=scene.workers), np.float32)[..., 0]
    unit = SIDE * max(box.size) / max(window.size)
    opacity = _contact(small, unit) if shadow == "contact" else _drop(small)
    opacity *= np.outer(_fade(size.height, unit), _fade(size.width, unit))
    target = rescaled(window, source, place.size).moved(place.left, place.top)
    shade = resized(Layer.of((1 - (1 - opacity) ** strength)[..., None]), target.size, BICUBIC)
    return shade.clamped().framed(canvas.rectangle.relative_to(target), "constant")


def _fade(count: int, unit: float) -> np.ndarray:
    """Along one axis of the window: 1 on the subject, and 0 from the usual margin outwards."""
    centres = np.arange(count) + 0.5
    outside = REACH - np.minimum(centres, count - centres) / unit
    return np.cos(np.pi / 2 * (outside / FADED).clip(0, 1) ** 2) ** 2


def _contact(alpha: np.ndarray, unit: float) -> np.ndarray:
    """Ambient occlusion: the nearer the subject's underside is to the ground, the darker that is.

    The ground is the gentlest line that passes under the whole outline.
    """
    from scipy.ndimage import gaussian_filter  # slow to import

    columns, rows = np.arange(alpha.shape[1]), np.arange(len(alpha))[:, None]
    solid = alpha > alpha.max() / 2
    underside = np.where(solid.any(0), len(alpha) - solid[::-1].argmax(0), -len(alpha))
    ground = (underside - SLOPE * abs(columns - columns[:, None])).max(1)
    light = np.ones(alpha.shape)
    for height, down, across, opacity in CONTACT:
        nearness = np.exp(-(((ground - underside) / (height * unit)) ** 2))
        band = (2 * down * unit - abs(rows + 0.5 - ground)).clip(0, 1)
        light *= 1 - opacity * gaussian_filter(band * nearness, (down * unit, across * unit))
    return (1 - light).astype(np.float32)


def _drop(alpha: np.ndarray) -> np.ndarray:
    """On what lies just behind a subject that is lit from the upper left."""
    reach = 0.022 * float(alpha.sum()) ** 0.5 + 0.5
    fall, (width, height) = round(reach), Size.of(alpha)
    return DROP_OPACITY * blurred(
        np.pad(alpha, ((fall, 0), (fall // 2, 0)))[:height, :width], reach
    )
