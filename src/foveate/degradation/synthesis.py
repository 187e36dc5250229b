"""Making a small picture from an original, the ways that cameras and programs do."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from foveate.io.encoders.recompressing import recompressed


@dataclass(frozen=True)
class Degrader:
    """The steps in their order. Distances are in pixels of the small picture."""

    scale: int
    blur: float = 0  # the sigma of a soft lens
    reduction: str = "bicubic"  # one of Pillow's filters
    noise: float = 0  # in grey levels
    coloured_noise: bool = True
    unsharp: tuple[float, int] = (0, 0)  # radius and percent
    codec: str | None = None  # "JPEG" or "WebP"
    quality: int = 75
    subsampled: bool = True

    def apply(self, original: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
        """8-bit RGB whose sides are multiples of the scale, reduced; and its JPEG table's mean."""
        image = Image.fromarray(original)
        size = (image.width // self.scale, image.height // self.scale)
        if self.blur:
            image = image.filter(ImageFilter.GaussianBlur(self.blur * self.scale))
        image = image.resize(size, Image.Resampling[self.reduction.upper()])
        if self.noise:
            grain = random.standard_normal(
                (*size[::-1], 3 if self.coloured_noise else 1), np.float32
            )
            image = Image.fromarray(
                (np.asarray(image) + self.noise * grain + 0.5).clip(0, 255).astype(np.uint8)
            )
        if self.unsharp[1]:
            image = image.filter(ImageFilter.UnsharpMask(*self.unsharp, threshold=0))
        return (
            recompressed(image, self.codec, self.quality, self.subsampled)
            if self.codec
            else (np.asarray(image), 0)
        )


def named_degrader(name: str, scale: int, jpeg: int | None = None) -> Degrader:
    """One of Pillow's filters, or `sharpened`: Lanczos and then an unsharp mask."""
    reduction, unsharp = ("lanczos", (0.8, 60)) if name == "sharpened" else (name, (0.0, 0))
    return Degrader(
        scale,
        reduction=reduction,
        unsharp=unsharp,
        codec="JPEG" if jpeg else None,
        quality=jpeg or 0,
    )
