"""Draw the README's picture: `uv run python docs/pictures/before_and_after.py GENERAL.onnx`.

The model is Real-ESRGAN's realesr-general-x4v3. Both it and Foveate get the same worn JPEG, and
Foveate has its default settings.
"""

import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFont

import foveate
from foveate.degradation.synthesis import Degrader

SCALE, PANEL, GAP = 4, (400, 280), 6
CORNERS = {"chelsea": (150, 150), "astronaut": (250, 110), "coffee": (420, 330)}  # in the result

sheet = Image.new(
    "RGB", (3 * (PANEL[0] + GAP) - GAP, len(CORNERS) * (PANEL[1] + GAP) - GAP), "white"
)
for row, (name, (left, top)) in enumerate(CORNERS.items()):
    original = getattr(skimage.data, name)()
    small = Degrader(2, blur=0.5, noise=5).apply(
        original[:, : original.shape[1] // 2 * 2], np.random.default_rng(0)
    )[0]
    Image.fromarray(small).save(file := BytesIO(), "JPEG", quality=60)
    worn = Image.open(file)
    results = {
        "Lanczos": worn.resize([SCALE * side for side in worn.size], Image.Resampling.LANCZOS),
        "Real-ESRGAN": foveate.upscale(worn, SCALE, model=sys.argv[1]),
        "Foveate": foveate.upscale(worn, SCALE),
    }
    for column, (label, result) in enumerate(results.items()):
        panel = result.crop((left, top, left + PANEL[0], top + PANEL[1]))
        font = ImageFont.load_default(20)
        ImageDraw.Draw(panel).text((10, 8), label, font=font, stroke_width=2, stroke_fill="black")
        sheet.paste(panel, (column * (PANEL[0] + GAP), row * (PANEL[1] + GAP)))
sheet.save(Path(__file__).with_name("before-and-after.jpg"), quality=93, subsampling=0)
