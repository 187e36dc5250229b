"""Sizes past which a job is refused before any work is done."""

from dataclasses import dataclass, fields

from foveate.errors import OptionError, PictureError
from foveate.image.geometry import Size


@dataclass(frozen=True)
class Limits:
    """Pixels are counted over all of a file's frames."""

    input_megapixels: float = 1000
    output_megapixels: float = 4000
    frames: int = 5000

    def __post_init__(self) -> None:
        for limit in fields(self):
            if not getattr(self, limit.name) > 0:
                raise OptionError(f"the limit on {limit.name.replace('_', ' ')} must be above 0")

    def check_frames(self, count: int) -> None:
        if count > self.frames:
            raise PictureError(
                f"has more than the limit of {self.frames:,} frames; raise --max-frames"
            )

    def check_input(self, sizes: list[Size]) -> None:
        self.check_frames(len(sizes))
        _check_pixels("input", sizes, self.input_megapixels)

    def check_output(self, sizes: list[Size]) -> None:
        _check_pixels("output", sizes, self.output_megapixels)

    def check_animation(self, sizes: list[Size]) -> None:
        """An animation's encoder holds every frame, so it gets a tenth of the limit."""
        _check_pixels("output", sizes, self.output_megapixels / 10)


def _check_pixels(side: str, sizes: list[Size], limit: float) -> None:
    if sum(width * height for width, height in sizes) > limit * 1e6:
        frames = f" in {len(sizes)} frames" if len(sizes) > 1 else ""
        raise PictureError(
            f"an {side} of {max(sizes)}{frames} is past the limit of {limit:,g} megapixels; "
            f"raise --max-{side}-megapixels"
        )
