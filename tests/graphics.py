"""Synthetic originals for tests. They share no code with the pictures that models learn from."""

import io

import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

SIDE = 384
Y, X = np.mgrid[:SIDE, :SIDE]
PROSE = "Whereas the 14 parties (see note 7) agree to pay $1,250.80 by Friday, quickly and justly. "


def rgb(values):
    return np.broadcast_to(np.atleast_3d(values), (SIDE, SIDE, 3)).clip(0, 255).astype(np.uint8)


def stars(sigma, count):
    random, sky = np.random.default_rng(1), np.zeros((SIDE, SIDE))
    sky[tuple(random.integers(SIDE, size=(2, count)))] = random.uniform(30, 230, count)
    return rgb(gaussian_filter(sky, sigma) * 6.3 * sigma**2 + random.normal(12, 1, sky.shape))


def text(family, size, ink, paper):
    page = Image.new("RGB", (SIDE, SIDE), paper)
    font = ImageFont.truetype(font_manager.findfont(family), size)
    lines = "\n".join((PROSE * 3)[7 * line :] for line in range(SIDE // size))
    ImageDraw.Draw(page).multiline_text((6, 4), lines, ink, font)
    return np.asarray(page)


def chart():
    figure = Figure((3, 3), dpi=SIDE / 3, layout="constrained")
    axes = figure.subplots()
    axes.bar(range(6), [3, 5, 2, 6, 4, 1], label="Sales")
    axes.plot(np.linspace(0, 5, 50), 3 + np.sin(np.arange(50) / 4), "r", label="Trend")
    axes.legend()
    axes.grid()
    figure.savefig(file := io.BytesIO(), format="png")
    return np.asarray(Image.open(file).convert("RGB"))


def window():
    screen = Image.new("RGB", (SIDE, SIDE), "#f3f3f3")
    draw = ImageDraw.Draw(screen)
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 24)
    draw.rectangle((0, 0, SIDE, 47), "#2b579a")
    draw.text((12, 10), "File   Edit   View   Help", "white", font)
    for row, label in enumerate(["Save as", "Open recent", "Print", "Export 3 items", "Close"]):
        top = 64 + 60 * row
        draw.rounded_rectangle((24, top, 300, top + 47), 8, "white", "#8a8a8a", 4)
        draw.text((44, top + 10), label, "#202020", font)
        draw.ellipse((324, top + 8, 356, top + 40), ["#d13438", "#107c10"][row % 2])
    return np.asarray(screen)


ORIGINALS = {
    "stripes": lambda: rgb(np.where(X % 12 < 6, 208, 48)),
    "wide stripes": lambda: rgb(np.where((Y % 26 < 9)[..., None], (200, 40, 40), (250, 240, 220))),
    "slanted stripes": lambda: rgb(128 + 400 * np.sin((X + 0.4 * Y) / 3.3).clip(-0.25, 0.25)),
    "sine": lambda: rgb(128 + 60 * np.sin(X / 2.9)),
    "checks": lambda: rgb(np.where((X // 12 + Y // 12) % 2, 230, 20)),
    "grid": lambda: rgb(np.where((X % 24 < 3) | (Y % 24 < 3), 60, 245)),
    "dots": lambda: rgb(255 * (np.hypot(X % 20 - 10, Y % 20 - 10) - 5).clip(0, 1)),
    "rings": lambda: rgb(128 + 100 * np.cos(np.hypot(X - 192, Y - 192) ** 2 / 900)),
    "stars": lambda: stars(1.6, 170),
    "large stars": lambda: stars(3, 90),
    "serif": lambda: text("DejaVu Serif", 26, "black", "white"),
    "code": lambda: text("DejaVu Sans Mono", 22, "#9cdcfe", "#1e1e1e"),
    "chart": chart,
    "window": window,
}
