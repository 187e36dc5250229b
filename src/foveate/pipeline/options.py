"""The one description of the settings, checked here so that inner code can trust them."""

import math
import os
import re
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, TypeVar

from foveate.errors import OptionError
from foveate.geometry import Size
from foveate.pictures.formats import format_named
from foveate.pictures.limits import Limits

Effort = Literal["fast", "balanced", "best"]
Colour = tuple[int, int, int]
Settings = TypeVar("Settings", "Output", Limits)

TOLERANCES = {"fast": 2.0, "balanced": 0.5, "best": 0.0}  # grey levels of detail for each step
BACKGROUNDS = ("soft", "blur", "transparent")
MAX_SCALE = 64
MAX_SIDE = 10_000_000
MAX_NOISE = 50


@dataclass(frozen=True, eq=False)
class Options:
    """How a picture is enlarged.

    Attributes:
        scale: Any factor up to 64. The default is 2, or the scale of `model`.
        width, height: The size of the result, instead of `scale`. With both, it fits within them.
        effort: `fast` stops early wherever there is little detail, `best` nowhere.
        model: A model or its file, instead of the bundled ones.
        sharpness: From -1 (softer) to 1 (sharper); 0 is no correction, and `auto` estimates one.
        denoise: The standard deviation of noise to remove, in 8-bit levels up to 50, or `auto`.
        deblock: `auto` cleans a JPEG by its own quantisation table, and other pictures by an
            estimate. `table` never estimates, and 0 cleans nothing.
        mask: A file, array or Pillow image that is white (or opaque) on the subject.
        background: What happens off the subject: `soft` (plain enlargement), `blur`,
            `transparent`, or an sRGB colour such as "white", "#336699" or (51, 102, 153).
        threads: The default is every core. The result does not depend on it.
        device: `cpu`, or with PyTorch installed, `cuda` or `cuda:N`.
        limits: The largest input and output that are accepted.
    """

    scale: float | None = None
    width: int | None = None
    height: int | None = None
    effort: Effort = "balanced"
    model: Any = None
    sharpness: float | Literal["auto"] = "auto"
    denoise: float | Literal["auto"] = "auto"
    deblock: Literal["auto", "table", 0] = "auto"
    mask: Any = None
    background: str | Colour = "soft"
    threads: int | None = None
    device: str = "cpu"
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        _check_number("scale", self.scale, Real, 1 / MAX_SCALE, MAX_SCALE)
        _check_number("width", self.width, Integral, 1, MAX_SIDE)
        _check_number("height", self.height, Integral, 1, MAX_SIDE)
        _check_number("sharpness", self.sharpness, Real, -1, 1, instead="auto")
        _check_number("denoise", self.denoise, Real, 0, MAX_NOISE, instead="auto")
        _check_number("threads", self.threads, Integral, 1, 1024)
        if self.scale is not None and (self.width or self.height):
            raise OptionError("give a scale, or a width and height, but not both")
        if not re.fullmatch(r"cpu|cuda(:\d+)?", str(self.device)):
            raise OptionError(f"device must be cpu, cuda or cuda:N, not {self.device!r}")
        if self.effort not in TOLERANCES:
            raise OptionError(f"effort must be fast, balanced or best, not {self.effort!r}")
        if self.deblock not in ("auto", "table", 0):
            raise OptionError(f"deblock must be auto, table or 0, not {self.deblock!r}")
        if not (isinstance(self.background, str) and self.background in BACKGROUNDS):
            colour = parse_colour(
                self.background, "background must be soft, blur, transparent or a colour"
            )
            object.__setattr__(self, "background", colour)
        if self.hides_background and self.mask is None:
            raise OptionError("a background needs a mask that says where the subject is")
        if isinstance(self.model, str | os.PathLike):
            from foveate.models import load_model

            object.__setattr__(self, "model", load_model(self.model))
        elif self.model is not None:
            from foveate.models import UnrolledModel

            if not isinstance(self.model, UnrolledModel):
                raise OptionError(
                    f"model must be a model or its file, not {type(self.model).__name__}"
                )

    @staticmethod
    def of(scale: float | None, settings: dict[str, Any]) -> "Options":
        if unknown := settings.keys() - {part.name for part in fields(Options)}:
            raise OptionError(f"there is no setting called {min(unknown)!r}")
        return Options(scale, **settings)

    @property
    def asks_for_repair(self) -> bool:
        """Whether the solver is wanted even for a result that is smaller than its input."""
        return not {self.sharpness, self.denoise} <= {"auto", 0}

    @property
    def hides_background(self) -> bool:
        return self.background != "soft"

    @property
    def paints_in_colour(self) -> bool:
        return isinstance(self.background, tuple) and len(set(self.background)) > 1

    @property
    def factor(self) -> float:
        """The scale, when no width or height is given."""
        return float(self.scale or (self.model.scale if self.model else 2))

    @property
    def label(self) -> str:
        """What a result's name gains: `x2`, `w1920`, `h1080` or `1920x1080`."""
        if self.width and self.height:
            return f"{self.width}x{self.height}"
        return (
            f"w{self.width}"
            if self.width
            else f"h{self.height}"
            if self.height
            else f"x{self.factor:g}"
        )

    def result_size(self, size: Size) -> Size:
        bounds = [
            int(bound) / side
            for bound, side in zip((self.width, self.height), size, strict=True)
            if bound
        ]
        factor = min(bounds, default=self.factor)
        return Size(*(max(math.floor(side * factor + 0.5), 1) for side in size))


@dataclass(frozen=True)
class Output:
    """How a result is saved.

    Attributes:
        format: `jpeg`, `png`, `webp`, `tiff` or `avif`. The default follows the target's suffix.
        quality: 1 to 100, for JPEG, WebP and AVIF.
        strip: Leave out all metadata but colour.
        flatten: The colour behind transparency in a JPEG.
        overwrite: Replace a file that is in the way, unless it is an input.
    """

    format: str | None = None
    quality: int | None = None
    strip: bool = False
    flatten: str | Colour = "white"
    overwrite: bool = False

    def __post_init__(self) -> None:
        _check_number("quality", self.quality, Integral, 1, 100)
        if self.format is not None:
            object.__setattr__(self, "format", format_named(self.format).name.lower())
        if self.flatten != Output.flatten:
            parse_colour(self.flatten, "flatten must be a colour")


def taken(kind: type[Settings], settings: dict[str, Any]) -> Settings:
    """Move the keywords that belong to `kind` out of `settings`, and into one of it."""
    return kind(
        **{part.name: settings.pop(part.name) for part in fields(kind) if part.name in settings}
    )


def parse_colour(colour: Any, complaint: str = "") -> Colour:
    from PIL.ImageColor import getrgb

    try:
        parts: Any = getrgb(colour) if isinstance(colour, str) else colour
        red, green, blue = parts
        if all(isinstance(part, Integral) and 0 <= int(part) <= 255 for part in (red, green, blue)):
            return int(red), int(green), int(blue)
    except (ValueError, TypeError):
        pass
    raise OptionError(f"{complaint} (such as white or #336699), not {colour!r}")


def _check_number(
    name: str, value: Any, kind: Any, low: float, high: float, instead: str | None = None
) -> None:
    if value != instead and not (isinstance(value, kind) and low <= value <= high):
        number = f"{instead} or " * bool(instead) + (
            "a whole number" if kind is Integral else "a number"
        )
        raise OptionError(
            f"{name} must be {number} from {round(low, 3):,} to {high:,}, not {value!r}"
        )
