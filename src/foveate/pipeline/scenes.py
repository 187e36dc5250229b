"""Putting the subject before a background: the plain backgrounds, and the effects."""

from dataclasses import dataclass, replace

import numpy as np

from foveate.compute.workers import Workers
from foveate.effects.backdrops import defocused, ground_of, light_beside, receding, streaked
from foveate.effects.relief import embossed
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.pipeline.checks import Colour
from foveate.pipeline.effect import Effect
from foveate.pipeline.figures import FAINT, Figure
from foveate.pipeline.passes import Enlarger
from foveate.pipeline.selectors import over_windows, subject_selector
from foveate.pipeline.transparency import over, over_colour
from foveate.upscaling.resampling import BICUBIC, BILINEAR
from foveate.upscaling.resizing import reduced, resized, shrunk

BLUR = 0.012  # sigma, as a share of the picture's longer side
# The longer side at which each is worked out. None of them has finer detail than that.
BLUR_SIDE, STREAK_SIDE, RELIEF_SIDE, SHADOW_SIDE = 512, 1024, 2048, 256
GROWTH = 0.4  # of a pop-up at full strength
FLOOR = 0.93  # how far down a composed subject stands
SURVEY_SIDE = 256  # at which a background is looked for
SCRAPS = 0.02  # of all that shows; less than this off the subject is its fringe, not a background

Result = tuple[Layer, Layer | None]  # colour, and alpha if there is any


@dataclass(frozen=True)
class Scene:
    colour: Layer
    alpha: Layer | None  # the picture's own
    figure: Figure
    enlarger: Enlarger
    workers: Workers

    def framed(self, frame: Rectangle) -> "Scene":
        return replace(
            self,
            colour=self.colour.framed(frame),
            alpha=self.alpha and self.alpha.framed(frame, "constant"),
            figure=self.figure.framed(frame),
        )

    def front(self, size: Size) -> Layer:
        return self.enlarger.colour(self.figure.colour, size, subject_selector(self.figure.cover))

    def cover(self, size: Size) -> Layer:
        if self.figure.matted:
            return self.enlarger.alpha(self.figure.cover, size)
        return resized(self.figure.cover, size, BICUBIC)

    def own_alpha(self, size: Size) -> Layer | None:
        return self.alpha and self.enlarger.alpha(self.alpha, size)

    def opacity(self, size: Size) -> Layer:
        own = self.own_alpha(size)
        return over_colour(own, self.cover(size), (0,)) if own else self.cover(size)

    def small(self, layer: Layer, side: int) -> np.ndarray:
        """Any of its layers as float32, with the picture reduced to at most this longer side."""
        size = self.colour.size.within(side)
        return converted(reduced(layer, size, BILINEAR, self.workers), np.float32)

    def ground(self, side: int) -> np.ndarray:
        return ground_of(
            self.small(self.colour, side),
            self.small(self.figure.outline, side),
            self.small(self.alpha, side) if self.alpha else None,
        )

    @property
    def lacks_background(self) -> bool:
        """Whether the picture's own transparency already hides what is off the subject."""
        if self.alpha is None:
            return False
        seen, subject = (
            self.small(layer, SURVEY_SIDE)[..., 0] for layer in (self.alpha, self.figure.outline)
        )
        off = over_windows(subject, np.maximum) <= FAINT / 255
        return bool(off.any() and seen[off].sum() < SCRAPS * seen.sum())

    def spread(self, picture: np.ndarray, size: Size) -> Layer:
        """A small float picture, at the size and in the sample type of a result."""
        return resized(Layer.of(converted(picture, self.colour.dtype)), size, BICUBIC)


def with_background(scene: Scene, size: Size, background: str | Colour) -> Result:
    if background == "soft":
        select = subject_selector(scene.figure.outline)
        return scene.enlarger.colour(scene.colour, size, select), scene.own_alpha(size)
    return _before(scene, scene.front(size), background)


def _before(scene: Scene, front: Layer, background: str | Colour) -> Result:
    size = front.size
    if isinstance(background, tuple):
        return over_colour(front, scene.opacity(size), background), None
    if background == "transparent":
        return front, scene.opacity(size)
    if background == "soft":
        return _over(scene, front, scene.enlarger.colour(scene.colour, size))
    return _over(scene, front, scene.spread(defocused(scene.ground(BLUR_SIDE), BLUR), size))


def _over(scene: Scene, front: Layer, back: Layer) -> Result:
    return over(front, scene.cover(front.size), back.render), scene.own_alpha(front.size)


def with_effect(scene: Scene, size: Size, effect: Effect, background: str | Colour) -> Result:
    """Any effect but compose."""
    if effect.name == "pop-up":
        return _popped_up(scene, size, effect.strength), None
    if effect.name == "zoom-blur":
        box, (width, height) = scene.figure.box, scene.colour.size
        centre = (box.left + box.right) / 2 / width, (box.top + box.bottom) / 2 / height
        back = streaked(scene.ground(STREAK_SIDE), centre, effect.strength, scene.workers)
        return _over(scene, scene.front(size), scene.spread(back, size))
    relief = scene.spread(embossed(scene.small(scene.colour, RELIEF_SIDE), effect.strength), size)
    if effect.part == "subject":
        return _before(scene, relief, background)
    return _over(scene, scene.front(size), relief)


def _popped_up(scene: Scene, size: Size, strength: float) -> Layer:
    """The subject grows about its middle, but is kept within the frame where it was within it."""
    box, source = scene.figure.box, scene.colour.size
    room = [
        0.97 * side / (end - start)
        for start, end, side in (
            (box.left, box.right, source.width),
            (box.top, box.bottom, source.height),
        )
        if start > 0 and end < side
    ]
    grown = size.scaled(max(min([1 + GROWTH * strength, *room]), 1))
    left, top = (
        _pop_up_offset(start / side, end / side, small, large)
        for start, end, side, small, large in zip(
            box[:2], box[2:], source, size, grown, strict=True
        )
    )
    paper = over_colour(scene.colour, scene.alpha, (255, 255, 255)) if scene.alpha else scene.colour
    ground = replace(scene, colour=paper, alpha=None).ground(BLUR_SIDE)
    back = scene.spread(receding(ground, strength), size)
    return _placed(scene, grown.rectangle.moved(-left, -top), back, strength)


def _pop_up_offset(start: float, end: float, small: int, large: int) -> int:
    """Along one axis, how much of the grown picture is cut off before the frame starts."""
    offset, spare = (start + end) / 2 * (large - small), 0.015 * small
    if end < 1:
        offset = max(offset, end * large - small + spare)
    if start > 0:
        offset = min(offset, start * large - spare)
    return min(max(round(offset), 0), large - small)


def composed(scene: Scene, back: Layer, effect: Effect) -> Layer:
    """The subject on another picture, which is already of the result's size."""
    box, source, (width, height) = scene.figure.box, scene.colour.size, back.size
    fitted = box.size.scaled(effect.size * min(width / box.size.width, height / box.size.height))
    if effect.position:
        left = round(effect.position[0] * width - fitted.width / 2)
        top = round(effect.position[1] * height - fitted.height / 2)
    else:
        cut_left, cut_right = box.left == 0, box.right == source.width
        left = (width - fitted.width) * (1 + cut_right - cut_left) // 2
        top = round(height * (1 if box.bottom == source.height else FLOOR)) - fitted.height
    here, there = (
        converted(shrunk(layer, 32, scene.workers), np.float32).mean((0, 1)) + 0.05
        for layer in (scene.colour, back)
    )
    gain = (there / here).clip(0.4, 1.6) ** np.float32(0.3 * effect.strength)
    scene = scene.framed(box)
    lit = scene.figure.colour.mapped(
        lambda pixels: converted(np.minimum(converted(pixels, np.float32) * gain, 1), pixels.dtype)
    )
    scene = replace(scene, figure=replace(scene.figure, colour=lit))
    return _placed(scene, fitted.rectangle.moved(left, top), back, 0.7 * effect.strength)


def _placed(scene: Scene, place: Rectangle, back: Layer, shadow: float) -> Layer:
    """The scene's subject, with the whole scene stretched over `place`, and its shadow."""
    view, factor = back.size.rectangle.relative_to(place), min(SHADOW_SIDE / max(back.size), 1)
    rough = resized(scene.figure.outline, place.size.scaled(factor), BILINEAR).framed(
        back.size.scaled(factor).rectangle.moved(
            round(view.left * factor), round(view.top * factor)
        ),
        "constant",
    )
    light = scene.spread(light_beside(converted(rough.whole(), np.float32), shadow), back.size)
    return over(
        scene.front(place.size).framed(view, "constant"),
        scene.opacity(place.size).framed(view, "constant"),
        over_colour(back, light, (0, 0, 0)).render,
    )
