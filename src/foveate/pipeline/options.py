"""The one description of the settings, checked here so that inner code can trust them."""

import os
import re
from dataclasses import dataclass, field, fields, replace
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from foveate.compute.workers import available_cores
from foveate.errors import OptionError
from foveate.geometry import Size
from foveate.pictures.limits import Limits
from foveate.pipeline.checks import Colour, check_choice, check_number, parse_colour
from foveate.pipeline.effect import Effect

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Effort = Literal["fast", "balanced", "best"]
Settings = TypeVar("Settings", bound="DataclassInstance")

TOLERANCES = {"fast": 2.0, "balanced": 0.5, "best": 0.0}  # grey levels of detail for each step
SOLVERS = ("unrolled", "exact")
TASKS = ("upscale", "cutout", "matte")
METHODS, RULES = ("voting", "grouped"), ("coefficients", "error")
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
        solver: `unrolled`, or `exact` for the papers' method, which estimates no damage. The
            default is that of `model`, or else `unrolled`.
        model: A model or its file, instead of the bundled ones.
        sharpness: From -1 (softer) to 1 (sharper); 0 is no correction, and `auto` estimates one.
        denoise: The standard deviation of noise to remove, in 8-bit levels up to 50, or `auto`.
        deblock: `auto` cleans a JPEG by its own quantisation table, and other pictures by an
            estimate. `table` never estimates, and 0 cleans nothing.
        subject: `auto`, a class (cow, horse, sheep, cat, dog), a class model or its file, or a
            list of classes. Only the subject is restored.
        method, rule: How a class of the exact solver is told from its background: by `voting` or
            the `grouped` lasso, and by the sum of `coefficients` or the reconstruction `error`.
        mask: Instead, a file, array or Pillow image that is white (or opaque) on the subject. For
            files, it may be a folder of masks with the pictures' names.
        trimap: Instead, the like with grey where the edge is to be matted.
        background: What happens off the subject: `soft` (plain enlargement), `blur`,
            `transparent`, or an sRGB colour such as "white", "#336699" or (51, 102, 153).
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
    model: Any = None
    sharpness: float | Literal["auto"] = "auto"
    denoise: float | Literal["auto"] = "auto"
    deblock: Literal["auto", "table", 0] = "auto"
    mask: Any = None
    background: str | Colour = "soft"
    threads: int | None = None
    device: str = "cpu"
    limits: Limits = field(default_factory=Limits)
    solver: Literal["unrolled", "exact"] | None = None
    subject: Any = None
    trimap: Any = None
    effect: Any = None
    crop: float | None = None
    task: Literal["upscale", "cutout", "matte"] = "upscale"
    method: Literal["voting", "grouped"] | None = None
    rule: Literal["coefficients", "error"] | None = None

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
        check_choice("effort", self.effort, tuple(TOLERANCES))
        check_choice("deblock", self.deblock, ("auto", "table", 0))
        check_choice("task", self.task, TASKS)
        check_number("crop", self.crop, Real, 0, 2, instead=None)
        self._settle_scene()
        self._settle_solver()

    def _settle_scene(self) -> None:
        settle = partial(object.__setattr__, self)
        if not (isinstance(self.background, str) and self.background in BACKGROUNDS):
            complaint = "background must be soft, blur, transparent or a colour"
            settle("background", parse_colour(self.background, complaint))
        if not isinstance(self.effect, Effect | None):
            settle("effect", Effect(self.effect))
        if self.effect and self.task != "upscale":
            raise OptionError(f"a {self.task} takes no effect")
        if self.effect and self.effect.draws_background and self.background != "soft":
            raise OptionError(f"{self.effect.name} draws its own background; leave that at soft")
        if self.effect and self.effect.onto is not None and self.crop is not None:
            raise OptionError("compose takes no crop")
        if self.task != "upscale" and self.background == "soft":
            settle("background", "transparent")
        if self.task == "matte" and self.background != "transparent":
            raise OptionError("a matte has no background")
        given = [name for name in ("subject", "mask", "trimap") if getattr(self, name) is not None]
        if len(given) > 1:
            raise OptionError(f"give a {given[0]} or a {given[1]}, but not both")
        if self.subject is not None:
            from foveate.pipeline.choices import chosen_subject

            settle("subject", chosen_subject(self.subject))
        elif not given and (self.effect or self.task != "upscale"):
            settle("subject", "auto")
        elif not given and self.is_private:
            raise OptionError(
                f"a {'background' if self.crop is None else 'crop'} needs a mask, "
                "or a subject such as auto, that says where the subject is"
            )
        if self.separation and not (isinstance(self.subject, tuple) and self.subject[0].restorer):
            raise OptionError("method and rule are for a class learnt with --solver exact")

    def _settle_solver(self) -> None:
        settle = partial(object.__setattr__, self)
        own = "unrolled"
        if self.model is not None:
            from foveate.pipeline.choices import chosen_model

            settle("model", chosen_model(self.model))
            own = "exact" if self.model.KIND == "dictionaries" else own
        settle("solver", own if self.solver is None else self.solver)
        check_choice("solver", self.solver, SOLVERS)
        if self.model is not None and self.solver != own:
            raise OptionError(f"that model is for the {own} solver, not the {self.solver} one")
        if self.solver == "exact" and (self.denoise not in ("auto", 0) or self.device != "cpu"):
            raise OptionError("the exact solver removes no noise, and runs on the CPU alone")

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
        return self.background != "soft" or self.effect is not None

    @property
    def is_opaque(self) -> bool:
        """Whether even a picture with transparency of its own comes out with none."""
        placed = self.effect is not None and self.effect.name in ("pop-up", "compose")
        return placed or isinstance(self.background, tuple)

    @property
    def is_private(self) -> bool:
        """Whether part of the picture is left out, and so must not survive in metadata."""
        return self.hides_background or self.crop is not None

    @property
    def is_sized_by_source(self) -> bool:
        """Otherwise the subject's box, or the picture that it goes onto, sets the size."""
        return self.crop is None and not (self.effect and self.effect.onto is not None)

    @property
    def files(self) -> dict[str, Any]:
        """The paths of the pictures, other than the source, that the result is made from."""
        named = {"mask": self.mask, "trimap": self.trimap, "onto": self.effect and self.effect.onto}
        return {name: path for name, path in named.items() if isinstance(path, str | os.PathLike)}

    @property
    def mask_folders(self) -> dict[str, Any]:
        return {
            name: path
            for name, path in self.files.items()
            if name != "onto" and os.path.isdir(path)
        }

    def with_files(self, files: dict[str, Any]) -> "Options":
        """With others in place of some of `files`."""
        changes = dict(files)
        if "onto" in changes:
            changes["effect"] = replace(self.effect, onto=changes.pop("onto"))
        return replace(self, **changes) if changes else self

    @property
    def separation(self) -> dict[str, str]:
        """Those of `method` and `rule` that are given."""
        return {name: getattr(self, name) for name in ("method", "rule") if getattr(self, name)}

    @property
    def upscaler(self) -> Any:
        """The model of every pass, if it is not a bundled one: `model`, or the subject's own."""
        if self.model is None and self.solver == "exact" and isinstance(self.subject, tuple):
            return self.subject[0].restorer if len(self.subject) == 1 else None
        return self.model

    @property
    def paints_in_colour(self) -> bool:
        tinted = isinstance(self.background, tuple) and len(set(self.background)) > 1
        return tinted or (self.effect is not None and self.effect.onto is not None)

    @property
    def cores(self) -> int:
        return int(self.threads or available_cores())

    @property
    def factor(self) -> float:
        """The scale, when no width or height is given."""
        usual = self.upscaler.scale if self.upscaler else 2
        return float(self.scale or (usual if self.task == "upscale" and not self.effect else 1))

    @property
    def label(self) -> str:
        """What a result's name gains: `x2`, `w1920`, `h1080`, `1920x1080`, `cutout`, `emboss`."""
        if self.effect or self.task != "upscale":
            return self.effect.name if self.effect else self.task
        if self.width and self.height:
            return f"{self.width}x{self.height}"
        if self.width or self.height:
            return f"w{self.width}" if self.width else f"h{self.height}"
        return f"x{self.factor:g}"

    def result_size(self, size: Size) -> Size:
        bounds = [
            int(bound) / side
            for bound, side in zip((self.width, self.height), size, strict=True)
            if bound
        ]
        return size.scaled(min(bounds, default=self.factor))


def taken(kind: type[Settings], settings: dict[str, Any]) -> Settings:
    """Move the keywords that belong to `kind` out of `settings`, and into one of it."""
    return kind(
        **{part.name: settings.pop(part.name) for part in fields(kind) if part.name in settings}
    )
