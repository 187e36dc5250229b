"""Objects to lay over a background. Each is a Pillow image in RGBA."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from foveate.image.planes import distance_to
from foveate.image.resampling import blurred

FINE = 3  # lines are drawn this many times as large, and then reduced
STRAND_POINTS = 9


def smooth_noise(size: tuple[int, int], cells: int, random: np.random.Generator) -> np.ndarray:
    """Float32 [height, width], about normal, with this many independent values each way."""
    coarse = Image.fromarray(random.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))


def from_photo(pair: np.ndarray, size: tuple[int, int], random: np.random.Generator) -> Image.Image:
    """The subject of an RGB picture and its mask. It is trimmed, so no old background stays."""
    resized = Image.fromarray(pair[..., :3]).resize(size, Image.Resampling.LANCZOS)
    mask = Image.fromarray(blurred(pair[..., 3] / np.float32(255), random.uniform(0.9, 1.6)))
    level = np.asarray(mask.resize(size, Image.Resampling.BICUBIC)) - random.uniform(0.6, 0.85)
    slope = np.hypot(*np.gradient(level)) + 1e-3
    resized.putalpha(Image.fromarray((255 * (0.5 + level / slope).clip(0, 1)).astype(np.uint8)))
    return resized


def shapes(texture: Image.Image, random: np.random.Generator) -> Image.Image:
    """A few boxes, discs and rings with clean curves, as products have, filled with a picture."""
    size = np.array(texture.size) * FINE
    canvas = Image.new("RGBA", tuple(size))
    draw, rim = (
        ImageDraw.Draw(canvas),
        (*random.integers(256, size=3) // random.integers(1, 6), 255),
    )
    for index in range(random.integers(1, 5)):
        middle = size * random.uniform(0.35, 0.65, 2)
        half = size * random.uniform(0.06 if index else 0.18, 0.33, 2)
        box, width = (*(middle - half), *(middle + half)), int(random.integers(1, 12 * FINE))
        fill = None if index and random.random() < 0.4 else (*rim[:3], 254)
        if random.random() < 0.5:
            draw.ellipse(box, fill, rim, width)
        else:
            draw.rounded_rectangle(box, int(half.min() * random.random() ** 2), fill, rim, width)
    filling = canvas.getchannel("A").point(lambda level: 255 * (level == 254))
    canvas.paste(texture.resize(canvas.size).convert("RGBA"), mask=filling)
    return canvas.rotate(random.normal(0, 20)).reduce(FINE)


def shaded(image: Image.Image, texture: Image.Image, random: np.random.Generator) -> Image.Image:
    """Flat clip art with the light, shade and grain of a photograph."""
    pixels = np.asarray(image).astype(np.float32)
    grain = np.asarray(texture.resize(image.size), np.float32)
    pixels[..., :3] += random.uniform(0.2, 0.9) * (grain - pixels[..., :3])
    pixels[..., :3] *= 1 + 0.15 * smooth_noise(image.size, 5, random)[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def with_wires(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """With legs, aerials or whiskers, and sometimes an opening that spokes cross."""
    body = np.argwhere(np.asarray(image)[..., 3] > 250)[:, ::-1]
    if not len(body):
        return image
    canvas, side = Image.new("RGBA", (FINE * image.width, FINE * image.height)), max(image.size)
    draw, image = ImageDraw.Draw(canvas), image.copy()
    colour = (*np.clip(random.uniform(-80, 280) + random.normal(0, 25, 3), 0, 255).astype(int), 255)
    if random.random() < 0.5:
        hub, radius = random.choice(body), side * random.uniform(0.06, 0.2)
        ring = (*(FINE * (hub - radius)), *(FINE * (hub + radius)))
        ImageDraw.Draw(image).ellipse([end / FINE for end in ring], (0, 0, 0, 0))
        width = int(random.integers(2, 3 * FINE))
        for angle in np.linspace(0, 2 * np.pi, random.integers(4, 28)) + random.random():
            tip = hub + radius * np.array([np.cos(angle), np.sin(angle)])
            draw.line((*(FINE * (hub + random.normal(0, 3, 2))), *(FINE * tip)), colour, width)
        tyre = (*random.integers(120, size=3), 255)
        draw.ellipse(
            np.add(ring, [-6, -6, 6, 6]).tolist(), None, tyre, int(random.integers(12, 40))
        )
    for _ in range(random.integers(1, 6)):
        turns = random.uniform(0, 2 * np.pi) + random.normal(0, 0.04) * np.arange(24)
        steps = np.c_[np.cos(turns), np.sin(turns)] * side * random.uniform(0.004, 0.015)
        path = FINE * (random.choice(body) + steps.cumsum(0))
        draw.line(path.ravel().tolist(), colour, int(random.integers(2, 5 * FINE)), "curve")
    return Image.alpha_composite(image, canvas.reduce(FINE))


def with_hair(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Locks of strands grow from parts of the outline, in the colours that they find there."""
    pixels = np.array(image)
    depth = distance_to(pixels[..., 3] < 128)
    length = max(image.size) * np.exp(random.uniform(np.log(0.012), np.log(0.16)))
    cover = smooth_noise(image.size, 3, random) + random.uniform(-0.3, 1.2)
    roots = np.argwhere((depth > 1) & (depth < 4 + 0.5 * length) & (cover > 0))
    if len(roots) < 50:
        return image
    count = int(min(len(roots) / length * random.uniform(0.4, 3), 3000)) + 1
    locks = random.choice(roots, max(count // int(random.integers(1, 14)), 1))
    lock = random.integers(len(locks), size=count)
    y, x = locks[lock].T
    down, across = np.gradient(blurred(np.minimum(depth, length), 3 + length / 8))
    sweep = random.choice([-1, 1]) * random.uniform(0, 1.4)  # from straight out, to along the edge
    heading = np.arctan2(-down[y, x], -across[y, x]) + sweep
    heading += 0.4 * smooth_noise(image.size, 10, random)[y, x]
    curl = random.normal(0, random.uniform(0.03, 0.45), (len(locks), STRAND_POINTS))[lock]
    curl += random.normal(0, random.uniform(0.02, 0.2), curl.shape)
    turns = heading[:, None] + ndimage.uniform_filter1d(curl, 3).cumsum(1)
    reach = length * random.lognormal(0, 0.3, len(locks))[lock] * random.lognormal(0, 0.3, count)
    steps = np.stack([np.cos(turns), np.sin(turns)], 2) * reach[:, None, None] / STRAND_POINTS
    starts = np.c_[x, y] + random.normal(0, 1 + length / 25, (count, 2))
    paths = FINE * (starts[:, None] + steps.cumsum(1) - steps[:, :1])

    colours = pixels[y, x, :3].astype(np.float32)
    colours += random.random() * (colours.mean(0) - colours)
    colours *= random.lognormal(0, random.uniform(0.03, 0.25), (count, 1))
    colours += random.exponential(random.uniform(0, 20), (count, 1))
    canvas = Image.new("RGBA", (FINE * image.width, FINE * image.height))
    draw = ImageDraw.Draw(canvas)
    widths = random.integers(1, random.integers(2, 2 * FINE), count).tolist()
    for path, colour, width in zip(paths, colours.clip(0, 255).astype(int), widths, strict=True):
        draw.line(path[:6].ravel().tolist(), (*colour, 255), width)
        draw.line(path[5:].ravel().tolist(), (*colour, 255), (width + 1) // 2)
    # Under hair, the body has no edge of its own.
    fade = (depth / (1 + random.uniform(0.05, 0.3) * length)).clip(0, 1)
    pixels[..., 3] = pixels[..., 3] * (1 - (3 * cover).clip(0, 1) * (1 - fade))
    strands = canvas.reduce(FINE).convert("RGBa")
    strands = strands.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.7))).convert("RGBA")
    return Image.alpha_composite(Image.fromarray(pixels), strands)
