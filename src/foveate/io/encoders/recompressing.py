"""Damaging a picture on purpose, for scoring and training."""

from io import BytesIO

import numpy as np
from PIL import Image

from foveate.io.decoders.jpeg import luma_quantiser


def recompressed(
    image: Image.Image, codec: str, quality: int, subsampled: bool
) -> tuple[np.ndarray, float]:
    """The picture after saving and opening it, and the mean of its luma table if it is a JPEG."""
    image.save(file := BytesIO(), codec, quality=quality, subsampling=2 * subsampled, method=2)
    return np.asarray(Image.open(file)), luma_quantiser(file.getvalue()) if codec == "JPEG" else 0
