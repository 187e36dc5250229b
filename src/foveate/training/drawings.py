"""Text, line art and facades in perspective, which photographs have too little of."""

import string
from pathlib import Path
from random import Random

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

CANVAS, SIDE = 1600, 640  # drawn large and reduced, for clean edges
LETTERS = string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits + ".,-" + " " * 22
TYPEFACES = ("STIXGeneral", "STIXGeneralBol", "cmr10", "cmss10", "cmtt10")


def page_of_text(seed: int) -> np.ndarray:
    """A printed page or a form, mostly dark on white. Matplotlib supplies the typefaces."""
    random = Random(seed)
    paper = random.choice([255, 255, random.randint(200, 250)])
    page, y = Image.new("RGB", (CANVAS, CANVAS), (paper, paper, paper - random.choice([0, 15]))), 0
    draw, faces = ImageDraw.Draw(page), Path(matplotlib.get_data_path(), "fonts", "ttf")
    while y < CANVAS:
        size, ink = random.randint(18, 56), (random.randint(0, 70),) * 3
        font = ImageFont.truetype(faces / f"{random.choice(TYPEFACES)}.ttf", size)
        for _ in range(random.randint(1, 6)):
            line = "".join(random.choices(LETTERS, k=random.choice([160, random.randint(5, 60)])))
            line = line.upper() if random.random() < 0.3 else line
            draw.text((random.choice([40, random.randint(0, CANVAS)]), y), line, ink, font)
            y += round(size * 1.3)
            if random.random() < 0.25:
                draw.rectangle(
                    (random.randint(0, 600), y, CANVAS, y + random.choice([0, 80])), None, ink, 3
                )
        y += random.choice([0, 40, 150])
    page = page.resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    return np.asarray(page.point(lambda level: 255 * (level > 170)) if seed % 4 == 0 else page)


def drawing(seed: int) -> np.ndarray:
    random = Random(seed)
    picture, paint = (
        Image.new("RGB", (CANVAS, CANVAS), _colour(random)),
        (_text, _facade, _line_art, _facade)[seed % 4],
    )
    paint(ImageDraw.Draw(picture), random)
    if paint is _facade or seed % 8 == 0:
        corners = (0, 0, 0, CANVAS, CANVAS, CANVAS, CANVAS, 0)
        quad = [abs(edge - random.randint(0, CANVAS // 4)) for edge in corners]
        picture = picture.transform(
            picture.size, Image.Transform.QUAD, quad, Image.Resampling.BICUBIC
        )
    return np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.LANCZOS))


def _colour(random: Random) -> tuple[int, ...]:
    grey, spread = random.randint(0, 255), random.choice([0, 20, 60, 160])
    return tuple(min(255, max(0, grey + random.randint(-spread, spread))) for _ in range(3))


def _text(draw: ImageDraw.ImageDraw, random: Random) -> None:
    y = 0
    while y < CANVAS:
        size, bold = random.randint(24, 110), random.choice([0, 0, 1, 2])
        paper, ink = (
            ("white", "black") if random.random() < 0.4 else (_colour(random), _colour(random))
        )
        draw.rectangle((0, y, CANVAS, CANVAS), fill=paper)
        for _ in range(random.randint(1, 4)):
            line = "".join(random.choices(LETTERS, k=140))
            draw.text((0, y), line, font=ImageFont.load_default(size), fill=ink, stroke_width=bold)
            y += round(size * 1.2)


def _line_art(draw: ImageDraw.ImageDraw, random: Random) -> None:
    for _ in range(350):
        x, y = (random.randint(-100, CANVAS) for _ in "xy")
        width, height = (random.randint(20, 420) for _ in "xy")
        shape, fill = (
            random.choice([draw.ellipse, draw.rectangle]),
            random.choice([None, _colour(random)]),
        )
        shape(
            (x, y, x + width, y + height),
            fill=fill,
            outline=_colour(random),
            width=random.randint(2, 9),
        )
        draw.line(
            (x, y, x + random.randint(-400, 400), y + height),
            fill=_colour(random),
            width=random.randint(2, 7),
        )


def _facade(draw: ImageDraw.ImageDraw, random: Random) -> None:
    wall = CANVAS // 4
    for left, top in ((wall * i, wall * j) for i in range(4) for j in range(4)):
        draw.rectangle((left, top, left + wall, top + wall), fill=_colour(random))
        across, down = (
            random.choice([random.randint(10, 36), random.randint(20, 90), wall]) for _ in "xy"
        )
        gap, pane = random.randint(2, 7), _colour(random)
        for x in range(left, left + wall, across):
            for y in range(top, top + wall, down):
                shade = random.randint(-12, 12)
                draw.rectangle(
                    (x, y, x + across - gap, y + down - gap), fill=tuple(c + shade for c in pane)
                )
