"""Synthetic patterns, star fields and screens. Models that never see them can wreck them."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

_ORDERED_DITHER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) / 16


def graphic(side: int, scale: int, random: np.random.Generator) -> np.ndarray:
    """8-bit RGB, whose detail mostly survives a reduction by `scale`."""
    return (screen if random.random() < 0.3 else pattern)(side, scale, random)


def pattern(side: int, scale: int, random: np.random.Generator) -> np.ndarray:
    """Stars, a gradient, or something periodic."""
    kind = random.random()
    shade = (_stars if kind < 0.22 else _ramp if kind < 0.36 else _periodic)(side, scale, random)
    dark, light = _colour(random), _colour(random)
    if kind < 0.22:
        dark, light = dark * random.uniform(0, 0.15), 255 - 0.2 * light
    grain = random.normal(0, random.choice([0, 0, 0, 0.5, 1.5]), (side, side, 1))
    return (dark + shade[..., None] * (light - dark) + grain).round().clip(0, 255).astype(np.uint8)


def one_pixel_pattern(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A checkerboard, stripes or a dithering of an 8-bit picture, which no reduction produces."""
    y, x = np.indices(picture.shape[:2])
    kind = int(random.integers(6))
    if kind == 5:
        return (picture / 255 > _ORDERED_DITHER[y % 4, x % 4, None] + 1 / 32) * np.uint8(255)
    first = _colour(random)
    second = first + (_colour(random) - first) * random.choice([1, random.random()])
    chosen = np.stack([x + y, x + y, x, y, x * y])[kind] % 2
    return np.where(chosen[..., None], first, second).astype(np.uint8)


def _colour(random: np.random.Generator) -> np.ndarray:
    channels = random.choice([1, 3])
    return np.broadcast_to(random.uniform(-50, 305, channels).clip(0, 255).round(), 3)


def _periodic(side: int, scale: int, random: np.random.Generator) -> np.ndarray:
    """Stripes, rings, checks, a grid or dots, from sinusoidal to hard-edged; in 0..1."""
    y, x = np.indices((side, side)) + random.integers(-side, side // 2, (2, 1, 1)) + 0.5
    angle = random.choice([0, np.pi / 2, random.uniform(0, np.pi)])
    across, down = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    period = scale * 2.4 * 7 ** random.random()
    period = round(period) if random.random() < 0.5 else period
    kind = random.choice(["stripes", "stripes", "rings", "checks", "grid", "dots"])
    if kind == "rings":
        across = np.hypot(x, y) * (np.hypot(x, y) / (1.5 * side)) ** random.choice([0, 1])
    wave, other = np.sin(2 * np.pi / period * np.stack([across, down]))
    crossed = {"checks": wave * other, "grid": np.maximum(wave, other), "dots": (wave + other) / 2}
    wave = crossed.get(kind, wave)
    if random.random() < 0.35:
        return 0.5 + 0.5 * wave
    steepness = period / (2 * np.pi) * random.choice([0.4, 1, 1, 100 if angle == 0 else 1])
    return (0.5 + steepness * (wave - random.choice([0, random.uniform(0, 0.9)]))).clip(0, 1)


def _stars(side: int, scale: int, random: np.random.Generator) -> np.ndarray:
    sky, sigma = np.zeros((side, side)), scale * 0.3 * 6 ** random.random()
    count = 2 + int(side**2 / sigma**2 / random.uniform(60, 600))
    sky[tuple(random.integers(side, size=(2, count)))] = random.uniform(0.2, 1.1, count) ** 2
    return gaussian_filter(sky, sigma) * 2 * np.pi * sigma**2


def _ramp(side: int, scale: int, random: np.random.Generator) -> np.ndarray:
    slopes = random.normal(0, random.choice([0, 0.1, 0.5]) / side, 2)
    return np.einsum("d,dyx->yx", slopes, np.indices((side, side))).clip(0, 1)


def screen(side: int, scale: int, random: np.random.Generator) -> np.ndarray:
    """Panels, buttons and labels, often drawn on the grid of the reduced picture."""

    def ink() -> tuple[int, ...]:
        return tuple(map(int, _colour(random)))

    image, unit = Image.new("RGB", (side, side), ink()), int(random.choice([1, scale]))
    draw = ImageDraw.Draw(image)
    for _ in range(2 + side**2 // (scale * 20) ** 2):
        left, top = random.integers(-side // 6, side, 2) // unit * unit
        width, height = random.integers(8 * scale, 40 * scale, 2) // unit * unit
        box = int(left), int(top), int(left + width - 1), int(top + height - 1)
        radius, line = int(random.choice([0, 3 * scale])), int(random.integers(3)) * scale
        draw.rounded_rectangle(box, radius, ink(), ink(), line)
        words = "".join(random.choice(list(string.ascii_letters + "0123456789     "), 9))
        font = ImageFont.load_default(int(random.uniform(7, 16) * scale))
        draw.text((box[0] + 2 * scale, box[1] + scale), words, ink(), font)
    return np.asarray(image)
