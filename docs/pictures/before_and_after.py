"""Draw the README's picture: `uv run python docs/pictures/before_and_after.py`."""

from pathlib import Path

import skimage.data
from PIL import Image, ImageDraw, ImageFont

import foveate

SCALE, PANEL, GAP = 4, (420, 320), 8
CORNERS = {"chelsea": (122, 78), "astronaut": (122, 340)}

sheet = Image.new("RGB", (2 * PANEL[0] + GAP, len(CORNERS) * (PANEL[1] + GAP) - GAP), "white")
for row, (name, corner) in enumerate(CORNERS.items()):
    photo = Image.fromarray(getattr(skimage.data, name)())
    left, top = (SCALE * edge for edge in corner)
    results = {
        "Bicubic": photo.resize([SCALE * side for side in photo.size], Image.Resampling.BICUBIC),
        "Foveate": foveate.upscale(photo, SCALE),
    }
    for column, (label, result) in enumerate(results.items()):
        panel = result.crop((left, top, left + PANEL[0], top + PANEL[1]))
        font = ImageFont.load_default(20)
        ImageDraw.Draw(panel).text(
            (10, 8), f"{label} x{SCALE}", font=font, stroke_width=2, stroke_fill="black"
        )
        sheet.paste(panel, (column * (PANEL[0] + GAP), row * (PANEL[1] + GAP)))
sheet.save(Path(__file__).with_name("before-and-after.jpg"), quality=93, subsampling=0)
