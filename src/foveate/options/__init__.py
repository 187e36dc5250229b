"""The settings, as plain data. They are checked here, and load nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

from foveate.errors import OptionError
from foveate.io.limits import Limits
from foveate.options.checks import (
    Colour,
    check_choice,
    check_number,
    parse_colour,
    parse_numbers,
    parse_points,
)
from foveate.options.effect import Effect

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from foveate.options.sources import ModelSource, PictureSource, SubjectSource

Effort = Literal["fast", "balanced", "best"]
Style = Literal["auto", "faithful", "crisp", "drawing", "pixel"]
Shadow = Literal["none", "contact", "drop"]
Pixels = Sequence[int] | str  # numbers, or text as the command takes it
Settings = TypeVar("Settings", bound="DataclassInstance")

TOLERANCES = {"fast": 2.0, "balanced": 0.5, "best": 0.0}  # grey levels of detail for each step
STYLES = get_args(Style)
SHADOWS = get_args(Shadow)
SOLVERS = ("unrolled", "exact")
TASKS = ("upscale", "cutout", "matte")
METHODS, RULES = ("voting", "grouped"), ("coefficients", "error")
BACKGROUNDS = ("soft", "faithful", "blur", "transparent")
MAX_SCALE = 64
MAX_SIDE = 10_000_000
MAX_NOISE = 50
MAX_EDGE = 100  # pixels of feathering or shrinking
BLUR = 0.5
CANVAS_MARGIN = 0.08


@dataclass(frozen=True, eq=False)
class Options:
    """How a picture is enlarged.

    Attributes:
        scale: Any factor up to 64. The default is 2, or the scale of `model`.
        width, height: The size of the result, instead of `scale`. With both, it fits within them.
        style: `faithful` has the least error. `crisp` restores worn photos, `drawing` does so for
            cartoons and line art, and `pixel` repeats pixels. `auto` picks one for each picture.
        effort: `fast` stops early wherever there is little detail, `best` nowhere.
        solver: `unrolled`, or `exact` for the papers' method, which estimates no degradation. The
            default is that of `model`, or else `unrolled`.
        model: A model or its file, instead of the bundled ones.
        sharpness: From -1 (softer) to 1 (sharper); 0 is no correction, and `auto` estimates one.
        denoise: The standard deviation of noise to remove, in 8-bit levels up to 50, or `auto`.
        deblock: `auto` cleans a JPEG by its own quantisation table, and other pictures by an
            estimate. `table` never estimates, and 0 cleans nothing.
        subject: `auto`, a class (person, cow, horse, sheep, cat, dog), a class model or its file,
            or a list of classes. Only the subject is restored. Any setting that needs a subject,
            such as a background or a crop, implies `auto`.
        keep, remove: Points (x, y) in the upright picture's pixels. The region around each is
            added to the subject, or taken out of it.
        box: (left, top, right, bottom) in those pixels. The subject is looked for there alone.
        feather, shrink: Soften the subject's edge, or move it inwards, by up to 100 such pixels.
        method, rule: How a class of the exact solver is told from its background: by `voting` or
            the `grouped` lasso, and by the sum of `coefficients` or the reconstruction `error`.
        mask: Instead, a picture that is white (or opaque) on the subject. For
            files, it may be a folder of masks with the pictures' names.
        trimap: Instead, the like with grey where the edge is to be matted.
        background: What happens off the subject: `soft` (plain enlargement), `faithful` (the
            bundled model, which is quick beside most others), `blur`,
            `transparent`, or an sRGB colour such as "white", "#336699" or (51, 102, 153).
        blur: How much `blur` blurs, from 0 to 1. The default is 0.5.
        canvas: (width, height) of the result, instead of a scale, with the subject centred on it.
            Its margin is `crop`, by default 0.08. The default background becomes `transparent`.
        shadow: `none`, `contact` (on the ground) or `drop` (behind the subject). The default is
            `contact` for `pop-up` and `compose`, and otherwise `none`.
        effect: A `foveate.Effect` or its name. The defaults become a scale of 1 and `auto`.
        crop: Keep only the subject's box and this margin, as a share of the box's longer side.
        task: `cutout` makes the defaults a scale of 1, `auto` and `transparent`. `matte` is the
            same, but the result is the alpha alone, as a grey picture.
        threads: The default is every core. The result does not depend on it.
        device: `cpu`, or with PyTorch installed, `cuda` or `cuda:N`.
        limits: The largest input and output that are accepted.
    """

    scale: float | None = None
    width: int | None = None
    height: int | None = None
    effort: Effort = "balanced"
    model: "ModelSource | None" = None
    sharpness: float | Literal["auto"] = "auto"
    denoise: float | Literal["auto"] = "auto"
    deblock: Literal["auto", "table", 0] = "auto"
    mask: "PictureSource | None" = None
    background: str | Colour = "soft"
    threads: int | None = None
    device: str = "cpu"
    limits: Limits = field(default_factory=Limits)
    solver: Literal["unrolled", "exact"] | None = None
    subject: "SubjectSource | None" = None
    trimap: "PictureSource | None" = None
    effect: Effect | str | None = None
    crop: float | None = None
    task: Literal["upscale", "cutout", "matte"] = "upscale"
    method: Literal["voting", "grouped"] | None = None
    rule: Literal["coefficients", "error"] | None = None
    style: Style = "auto"
    keep: Sequence[Pixels] | Pixels = ()
    remove: Sequence[Pixels] | Pixels = ()
    box: Pixels | None = None
    canvas: Pixels | None = None
    shadow: Shadow | None = None
    feather: float = 0
    shrink: float = 0
    blur: float | None = None

    def __post_init__(self) -> None:
        check_number("scale", self.scale, Real, 1 / MAX_SCALE, MAX_SCALE, instead=None)
        check_number("width", self.width, Integral, 1, MAX_SIDE, instead=None)
        check_number("height", self.height, Integral, 1, MAX_SIDE, instead=None)
        check_number("sharpness", self.sharpness, Real, -1, 1, instead="auto")
        check_number("denoise", self.denoise, Real, 0, MAX_NOISE, instead="auto")
        check_number("threads", self.threads, Integral, 1, 1024, instead=None)
        if self.scale is not None and (self.width or self.height):
            raise OptionError("give a scale, or a width and height, but not both")
        if not re.fullmatch(r"cpu|cuda(:\d+)?", str(self.device)):
            raise OptionError(f"device must be cpu, cuda or cuda:N, not {self.device!r}")
        check_choice("style", self.style, STYLES)
        check_choice("effort", self.effort, tuple(TOLERANCES))
        check_choice("deblock", self.deblock, ("auto", "table", 0))
        check_choice("task", self.task, TASKS)
        check_number("crop", self.crop, Real, 0, 2, instead=None)
        check_choice("solver", self.solver or SOLVERS[0], SOLVERS)
        if not (isinstance(self.background, str) and self.background in BACKGROUNDS):
            parse_colour(
                self.background, "background must be soft, faithful, blur, transparent or a colour"
            )
        check_choice("shadow", self.shadow or SHADOWS[0], SHADOWS)
        check_number("feather", self.feather, Real, 0, MAX_EDGE)
        check_number("shrink", self.shrink, Real, 0, MAX_EDGE)
        check_number("blur", self.blur, Real, 0, 1, instead=None)
        self._parse_pixels()
        self._check_combination()

    def _parse_pixels(self) -> None:
        """Leave them as tuples of whole numbers, however they were given."""
        for name in "keep", "remove":
            object.__setattr__(self, name, parse_points(name, getattr(self, name)))
        if self.box is not None:
            left, top, right, bottom = box = parse_numbers("box", self.box, "L,T,R,B")
            if left >= right or top >= bottom:
                raise OptionError("a box's right and bottom must be beyond its left and top")
            object.__setattr__(self, "box", box)
        if self.canvas is not None:
            object.__setattr__(self, "canvas", parse_numbers("canvas", self.canvas, "WxH"))
            for side in self.canvas:
                check_number("a side of the canvas", side, Integral, 1, MAX_SIDE)

    def _check_combination(self) -> None:
        effect = Effect.of(self.effect)
        if effect and self.task != "upscale":
            raise OptionError(f"a {self.task} takes no effect")
        if effect and effect.draws_background and self.background != "soft":
            raise OptionError(f"{effect.name} draws its own background; leave that at soft")
        if effect and effect.onto is not None and self.crop is not None:
            raise OptionError("compose takes no crop")
        if self.task == "matte" and self.background not in ("soft", "transparent"):
            raise OptionError("a matte has no background")
        given = [name for name in ("subject", "mask", "trimap") if getattr(self, name) is not None]
        if len(given) > 1:
            raise OptionError(f"give a {given[0]} or a {given[1]}, but not both")
        self._check_listing(effect)

    def _check_listing(self, effect: Effect | None) -> None:
        if self.blur is not None and (effect or self.background not in ("soft", "blur")):
            raise OptionError("blur is the amount for the background blur, and for no other")
        stays_in_picture = self.background == "blur" or self.blur is not None
        if self.canvas and (effect or stays_in_picture):
            raise OptionError("a canvas is transparent or of one colour, and takes no effect")
        if self.task == "matte" and (self.blur is not None or self.shadow not in (None, "none")):
            raise OptionError("a matte has no background")
        placed = effect and effect.places_subject
        if self.shadow not in (None, "none") and (stays_in_picture or effect) and not placed:
            raise OptionError("a shadow falls on transparency or a colour, or in pop-up or compose")


def taken(kind: type[Settings], settings: dict[str, Any]) -> Settings:
    """Move the keywords that belong to `kind` out of `settings`, and into one of it."""
    return kind(
        **{part.name: settings.pop(part.name) for part in fields(kind) if part.name in settings}
    )
