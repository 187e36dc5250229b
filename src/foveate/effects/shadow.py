"""Placing the subject over a background, on which it casts a shadow."""

import numpy as np

from foveate.effects.scene import Enlarged, Layout
from foveate.image.compositing import over, over_colour
from foveate.image.layers import Layer, converted
from foveate.image.resampling import blurred, resized

SIDE = 256  # at which the shadow is worked out


def with_shadow(layout: Layout, subject: Enlarged, back: Layer, strength: float) -> Layer:
    scene, place, canvas = layout
    view, factor = canvas.rectangle.relative_to(place), min(SIDE / max(canvas), 1)
    small_view = canvas.scaled(factor).rectangle.moved(
        round(view.left * factor), round(view.top * factor)
    )
    outline = resized(scene.foreground.outline, place.size.scaled(factor)).framed(
        small_view, "constant"
    )
    light = scene.stretched(_light_beside(converted(outline.whole(), np.float32), strength), canvas)
    return over(
        subject.colour.framed(view, "constant"),
        subject.opacity.framed(view, "constant"),
        over_colour(back, light, (0, 0, 0)).render,
    )


def _light_beside(alpha: np.ndarray, strength: float) -> np.ndarray:
    """The share of light that reaches what lies just behind a subject lit from the upper left."""
    reach = 0.03 * float(alpha.sum()) ** 0.5 + 0.5
    fall = round(reach)
    cast = np.pad(alpha, ((fall, 0), (fall // 2, 0), (0, 0)), "edge")[
        : len(alpha), : alpha.shape[1]
    ]
    return 1 - min(1.1 * strength, 0.8) * blurred(cast, reach)
