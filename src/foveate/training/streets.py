"""Photographs with made-up buildings in them.

Rows of windows, slats and railings alias when they are reduced. A model learns to see through
that only from many examples, and few openly licensed photographs have any.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIDE, FINE = 512, 3  # drawn this many times too large and reduced, for clean edges
CANVAS, WALL = SIDE * FINE, 1400
Random = np.random.Generator


def street(photos: list[np.ndarray], random: Random) -> np.ndarray:
    """A few walls in perspective, which take their light, grain and reflections from photos."""

    def photo(side: int, at_most: int) -> Image.Image:
        pixels = photos[random.integers(len(photos))]
        cut = min(at_most, *pixels.shape[:2])
        top, left = (random.integers(length - cut + 1) for length in pixels.shape[:2])
        return Image.fromarray(pixels[top : top + cut, left : left + cut]).resize((side, side))

    canvas = photo(CANVAS, 1200)
    for _ in range(random.integers(4, 9)):
        _stand(_wall(np.asarray(photo(WALL, 700)), random), canvas, random)
    shape = random.choice([Image.Resampling.LANCZOS, Image.Resampling.BICUBIC])
    small = canvas.resize((SIDE, SIDE), shape)
    crisp = ImageFilter.UnsharpMask(random.uniform(0.4, 0.9), int(random.integers(60)), 0)
    surface = photo(SIDE, SIDE).convert("L")
    grain = np.asarray(surface, float) - np.asarray(surface.filter(ImageFilter.GaussianBlur(2)))
    light = np.asarray(photo(SIDE, 300).filter(ImageFilter.GaussianBlur(random.uniform(1, 20))))
    shading = 1 + random.uniform(0, 0.8) * (light / 255 - 0.55)
    shading *= 1 + random.uniform(0, 0.6) * grain[..., None] / 128
    return (np.asarray(small.filter(crisp)) * shading + 0.5).clip(0, 255).astype(np.uint8)


def _between(low: float, high: float, random: Random) -> float:
    return float(low * (high / low) ** random.random())


def _wall(reflection: np.ndarray, random: Random) -> Image.Image:
    """Bars across and down, in a few paints, with panes between them."""
    paint = np.zeros((WALL, WALL), np.uint8)
    periods = [_between(14, 150, random) for _ in "yx"]
    for layer in range(random.integers(1, 4)):
        across, down = (_bars(period, 1 + 4 * layer, random) for period in periods)
        kind = random.random()
        bars = np.maximum(across[:, None] * (kind > 0.25), down * (kind < 0.75))
        if random.random() < 0.12:  # as bricks are laid, or as a lattice is
            rows = np.arange(WALL)[:, None]
            shift = random.choice([rows // periods[0] * periods[1] / 2, rows * random.normal()])
            bars = np.maximum(across[:, None], down[(np.arange(WALL) + shift.astype(int)) % WALL])
        np.maximum(paint, bars, out=paint)
        if layer == 0 or random.random() < 0.5:
            panes = [(np.arange(WALL) // period).astype(int) for period in periods]
        periods = [period * random.integers(2, 7) for period in periods]

    tint = random.normal(0, random.choice([3, 12, 35]), (14, 3))
    palette = random.uniform(50, 200) + random.normal(0, random.uniform(20, 80), (14, 1)) + tint
    shades = random.normal(0, _between(1, 35, random), (panes[0][-1] + 1, panes[1][-1] + 1, 1))
    glass = (palette[0] + shades).clip(0, 255).astype(np.uint8)[panes[0]][:, panes[1]]
    wall = Image.blend(Image.fromarray(glass), Image.fromarray(reflection), random.random() ** 2)
    frames = Image.fromarray(paint)
    frames.putpalette(palette.clip(0, 255).astype(np.uint8).tobytes())
    wall.paste(frames.convert("RGB"), mask=Image.fromarray(paint > 0))
    return wall


def _bars(period: float, first: int, random: Random) -> np.ndarray:
    """The paint along one axis, or 0. A bar has up to four bands, as its lit and shaded sides."""
    bands = random.integers(1, 5)
    width = max(_between(0.06, 0.65, random), 2.5 / period)
    edges = random.dirichlet(np.full(bands, 2)).cumsum() * width
    band = edges.searchsorted(np.arange(WALL) / period % 1)
    return np.where(band < bands, first + band, 0).astype(np.uint8)


def _stand(wall: Image.Image, canvas: Image.Image, random: Random) -> None:
    """Paste a piece of the wall, seen from anywhere, but more often from level ground."""
    width, height = (int(random.uniform(0.35, 0.8) * CANVAS) for _ in "xy")
    level = random.random() < 0.5
    angle = random.normal(0, 0.04) if level else random.uniform(0, np.pi)
    cos, sin, stretch = np.cos(angle), np.sin(angle), random.uniform(0.6, 1.3, (2, 1))
    view = np.eye(3)
    view[:2, :2] = stretch * [[1, 0], [random.normal(0, 0.3), 1]] @ [[cos, -sin], [sin, cos]]
    view[2, :2] = random.uniform(-0.6, 0.6, 2) / CANVAS * [1, 0.2 if level else 1]
    onto_wall = np.array([[1, 0, WALL / 2], [0, 1, WALL / 2], [0, 0, 1]])
    matrix = onto_wall @ view @ [[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]]
    seen = wall.convert("RGBA").transform(
        (width, height),
        Image.Transform.PERSPECTIVE,
        (matrix / matrix[2, 2]).ravel()[:8].tolist(),
        Image.Resampling.BILINEAR,
    )
    corners = abs([[0, 0], [0, 1], [1, 1], [1, 0]] - random.uniform(0, 0.2, (4, 2)))
    outline = Image.new("L", seen.size)
    ImageDraw.Draw(outline).polygon((corners * seen.size).ravel().tolist(), 255)
    outline.paste(0, mask=seen.getchannel("A").point(lambda alpha: 255 - alpha))
    left, top = (int(random.uniform(-0.2 * side, CANVAS - 0.8 * side)) for side in seen.size)
    canvas.paste(seen.convert("RGB"), (left, top), outline)
