"""Draw the README's gallery: `uv run python docs/pictures/gallery.py PHOTO BACKDROP`.

The one in the docs is from CID22's 162520 and 2866385, under CC BY-SA 4.0.
"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

import foveate

PANEL, GAP, COLUMNS = (384, 384), 6, 4

photo, backdrop = (ImageOps.fit(Image.open(path), (512, 512)) for path in sys.argv[1:])
subject = foveate.analyse(photo, task="cutout").subject
settings = {
    "listing": {
        "canvas": photo.size,
        "background": "white",
        "shadow": "contact",
    },
    "--shadow drop": {"background": "#9fc5d8", "shadow": "drop"},
    "--background blur": {"background": "blur"},
    "zoom-blur": {"effect": "zoom-blur"},
    "pop-up": {"effect": "pop-up"},
    "compose": {"effect": foveate.Effect("compose", onto=backdrop)},
    "emboss": {"effect": "emboss"},
}
results = {"photo": photo} | {
    name: foveate.upscale(photo, subject=subject, **chosen) for name, chosen in settings.items()
}
sheet = Image.new("RGB", (COLUMNS * (PANEL[0] + GAP) - GAP, 2 * PANEL[1] + GAP), "gray")
for index, (label, result) in enumerate(results.items()):
    panel, (row, column) = result.resize(PANEL, Image.LANCZOS), divmod(index, COLUMNS)
    font = ImageFont.load_default(20)
    ImageDraw.Draw(panel).text((10, 8), label, font=font, stroke_width=2, stroke_fill="black")
    sheet.paste(panel, (column * (PANEL[0] + GAP), row * (PANEL[1] + GAP)))
sheet.save(Path(__file__).with_name("gallery.jpg"), quality=88)
