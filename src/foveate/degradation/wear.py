"""What a photo goes through on the web: blur, resizing, noise, sharpening and compression.

As in Real-ESRGAN's training (Wang et al. 2021), much of it may happen twice.
"""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import gaussian_filter

_FILTERS = [Image.Resampling[name] for name in ("BICUBIC", "BILINEAR", "LANCZOS", "BOX", "HAMMING")]
MOST_NOISE = 18  # grey levels


@dataclass(frozen=True)
class Wear:
    """Random wear, from a `severity` of 0, which is nearly clean, to 1, which is ruined."""

    scale: int
    severity: float

    def apply(self, original: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
        """As `Degrader.apply`."""

        def amount(most: float, chance: float = 1) -> float:
            return most * self.severity * random.uniform(0.3, 1) * (random.random() < chance)

        def resized(image: Image.Image, factor: float) -> Image.Image:
            width, height = (
                max(round(side / self.scale * factor), 8) for side in original.shape[1::-1]
            )
            return image.resize((width, height), _FILTERS[random.integers(len(_FILTERS))])

        sigma, skew = amount(1.1 * self.scale, 0.7), random.uniform(0.7, 1.4)
        blurred = gaussian_filter(original.astype(np.float32), (sigma * skew, sigma / skew, 0))
        image, quantiser = _image(blurred), 0.0
        if random.random() < 0.6:  # an earlier copy, at another size
            image = resized(image, 2 ** random.uniform(-self.severity, 1))
            image = _noisy(image, amount(MOST_NOISE, 0.5), random)
            image = _compressed(image, 96 - amount(65), random)[0]
        image = resized(image, 1)
        if random.random() < 0.3:
            radius, percent = random.uniform(0.6, 1.5), int(random.integers(30, 140))
            image = image.filter(ImageFilter.UnsharpMask(radius, percent, 0))
        image = _noisy(image, amount(MOST_NOISE, 0.5), random)
        if random.random() < 0.85:
            image, quantiser = _compressed(image, 96 - amount(75), random)
        return np.asarray(image), quantiser


def _image(values: np.ndarray) -> Image.Image:
    return Image.fromarray(values.round().clip(0, 255).astype(np.uint8))


def _noisy(image: Image.Image, sigma: float, random: np.random.Generator) -> Image.Image:
    """Grey or coloured, fine or clumped, even or growing with the light."""
    values = np.asarray(image, np.float32)
    noise = random.standard_normal((*values.shape[:2], random.choice([1, 3])), np.float32)
    clumping = random.choice([0, 0, 0.5, 0.8])
    noise = gaussian_filter(noise, (clumping, clumping, 0))
    light = np.sqrt(values / 128) if random.random() < 0.4 else 1
    return _image(values + noise * (sigma / noise.std()) * light)


def _compressed(
    image: Image.Image, quality: float, random: np.random.Generator
) -> tuple[Image.Image, float]:
    """And the mean of its luma table, if it is a JPEG."""
    file = BytesIO()
    if random.random() < 0.15:
        image.save(file, "WEBP", quality=int(quality), method=1)
    else:
        image.save(file, "JPEG", quality=int(quality), subsampling=int(random.choice([0, 2, 2])))
    opened = Image.open(file)
    return opened.convert("RGB"), float(np.mean(getattr(opened, "quantization", [0])[0]))
