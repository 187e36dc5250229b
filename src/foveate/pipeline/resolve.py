"""From the options as the user gave them, to options with nothing left to load or to imply."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from foveate.compute.workers import available_cores
from foveate.errors import OptionError
from foveate.image.geometry import Size
from foveate.io.formats import PICTURE_SUFFIXES
from foveate.io.inputs import in_hand
from foveate.models import read_model
from foveate.models.classes import CLASSES, ClassModel, bundled_class
from foveate.options import BACKGROUNDS, CANVAS_MARGIN, TOLERANCES, Options, Shadow, Style
from foveate.options.checks import parse_colour
from foveate.options.effect import Effect
from foveate.upscalers.choice import UpscalerChoice, UpscalerModel, load_upscaler_model, solver_of

if TYPE_CHECKING:
    from foveate.options.sources import PictureSource
    from foveate.segmentation.subject import Subject


@dataclass(frozen=True, eq=False)
class ResolvedOptions(Options):
    """What the pipeline works from. `resolve` makes them."""

    model: UpscalerModel | None = None
    solver: Literal["unrolled", "exact"] = "unrolled"
    subject: "Literal['auto'] | Subject | tuple[ClassModel, ...] | None" = None
    effect: Effect | None = None
    keep: tuple[tuple[int, int], ...] = ()
    remove: tuple[tuple[int, int], ...] = ()
    box: tuple[int, int, int, int] | None = None
    canvas: tuple[int, int] | None = None
    shadow: Shadow = "none"

    @property
    def asks_for_repair(self) -> bool:
        """Whether the solver is wanted even for a result that is smaller than its input."""
        return not {self.sharpness, self.denoise} <= {"auto", 0}

    @property
    def hides_background(self) -> bool:
        return self.background not in ("soft", "faithful") or self.effect is not None

    @property
    def is_opaque(self) -> bool:
        """Whether even a picture with transparency of its own comes out with none."""
        placed = self.effect is not None and self.effect.places_subject
        return placed or isinstance(self.background, tuple)

    @property
    def is_private(self) -> bool:
        """Whether part of the picture is left out, and so must not survive in metadata."""
        return self.hides_background or self.crop is not None

    @property
    def onto(self) -> "PictureSource | None":
        return self.effect.onto if self.effect else None

    @property
    def is_sized_by_source(self) -> bool:
        """Otherwise the subject's box, or the picture that it goes onto, sets the size."""
        return self.crop is None and self.onto is None

    @property
    def files(self) -> dict[str, Any]:
        """The paths of the pictures, other than the source, that the result is made from."""
        named = {"mask": self.mask, "trimap": self.trimap, "onto": self.onto}
        return {name: path for name, path in named.items() if isinstance(path, str | os.PathLike)}

    @property
    def mask_folders(self) -> dict[str, Any]:
        return {
            name: path
            for name, path in self.files.items()
            if name != "onto" and os.path.isdir(path)
        }

    def with_files(self, files: dict[str, Any]) -> Self:
        """With others in place of some of `files`."""
        changes = dict(files)
        if self.effect and "onto" in changes:
            changes["effect"] = replace(self.effect, onto=changes.pop("onto"))
        return replace(self, **changes) if changes else self

    @property
    def separation(self) -> dict[str, str]:
        """Those of `method` and `rule` that are given."""
        return {name: getattr(self, name) for name in ("method", "rule") if getattr(self, name)}

    def upscalers(self, style: Style) -> UpscalerChoice:
        tolerance, estimated = TOLERANCES[self.effort], self.sharpness == "auto"
        return UpscalerChoice(
            self.model, self.solver, style, self.effort, tolerance, self.device, estimated
        )

    @property
    def paints_in_colour(self) -> bool:
        tinted = isinstance(self.background, tuple) and len(set(self.background)) > 1
        return tinted or self.onto is not None

    @property
    def cores(self) -> int:
        return int(self.threads or available_cores())

    @property
    def factor(self) -> float:
        """The scale, when no width or height is given."""
        usual = self.model.scale if self.model else 2
        return float(self.scale or (usual if self.task == "upscale" and not self.effect else 1))

    @property
    def label(self) -> str:
        """What a result's name gains: `x2`, `w1920`, `h1080`, `1920x1080`, `cutout`, `emboss`."""
        if self.effect or self.task != "upscale":
            return self.effect.name if self.effect else self.task
        if self.canvas:
            return str(Size(*self.canvas))
        if self.width and self.height:
            return f"{self.width}x{self.height}"
        if self.width or self.height:
            return f"w{self.width}" if self.width else f"h{self.height}"
        return f"x{self.factor:g}"

    def result_size(self, size: Size) -> Size:
        if self.canvas:
            return Size(*self.canvas)
        bounds = [
            int(bound) / side
            for bound, side in zip((self.width, self.height), size, strict=True)
            if bound
        ]
        return size.scaled(min(bounds, default=self.factor))


def resolve(options: Options) -> ResolvedOptions:
    """Load the models that the options name, and fill in what they imply."""
    if isinstance(options, ResolvedOptions):
        return options
    if options.canvas and (options.scale or options.width or options.height):
        raise OptionError("give a canvas, or a scale, width or height, but not both")
    drawn = options.mask is not None or options.trimap is not None
    if drawn and (options.keep or options.remove or options.box):
        raise OptionError("keep, remove and box do not change a mask or a trimap; paint on it")
    settings: dict[str, Any] = vars(options) | _scene(options) | {"style": _style(options)}
    resolved = ResolvedOptions(**settings | _solver(options, settings["subject"]))
    if resolved.separation and not _own_dictionaries(resolved.subject):
        raise OptionError("method and rule are for a class learnt with --solver exact")
    return resolved


def _scene(options: Options) -> dict[str, Any]:
    background, effect, subject = options.background, Effect.of(options.effect), options.subject
    listed = options.canvas or options.shadow not in (None, "none")
    if background == "faithful" and (effect or listed or options.task != "upscale"):
        raise OptionError(
            "a faithful background is for plain upscaling, without a canvas or effect"
        )
    if not (isinstance(background, str) and background in BACKGROUNDS):
        background = parse_colour(background)
    elif options.blur is not None:
        background = "blur"
    elif background == "soft" and (options.task != "upscale" or (listed and not effect)):
        background = "transparent"
    if subject is not None:
        subject = _loaded_subject(subject)
    elif options.mask is None and options.trimap is None:
        steered = options.keep or options.remove or options.box or options.feather or options.shrink
        needed = effect or background != "soft" or options.crop is not None or steered
        subject = "auto" if needed else None
    return {
        "background": background,
        "crop": CANVAS_MARGIN if options.canvas and options.crop is None else options.crop,
        "shadow": options.shadow or ("contact" if effect and effect.places_subject else "none"),
        "subject": subject,
        "effect": effect and replace(effect, onto=in_hand(effect.onto)),
        "mask": in_hand(options.mask),
        "trimap": in_hand(options.trimap),
    }


def _solver(options: Options, subject: object) -> dict[str, Any]:
    model = None if options.model is None else load_upscaler_model(options.model)
    solver = solver_of(model) if model else options.solver or "unrolled"
    if options.solver not in (None, solver):
        raise OptionError(f"that model is for the {solver} solver, not the {options.solver} one")
    if solver != "exact":
        return {"model": model, "solver": solver}
    if options.denoise not in ("auto", 0) or options.device != "cpu":
        raise OptionError("the exact solver removes no noise, and runs on the CPU alone")
    if model is None and len(own := _own_dictionaries(subject)) == 1:
        model = own[0]
    sharpness = 0 if options.sharpness == "auto" else options.sharpness  # the papers estimate none
    return {"model": model, "solver": solver, "sharpness": sharpness, "denoise": 0, "deblock": 0}


def _style(options: Options) -> Style:
    """`auto` stays only if nothing that the user has said rules out the other styles."""
    own_upscaler = options.model is not None or options.solver == "exact"
    if own_upscaler and options.style not in ("auto", "faithful"):
        raise OptionError(
            f"the style {options.style} has its own model; leave out model and solver"
        )
    if options.style == "pixel" and not {options.denoise, options.sharpness} <= {"auto", 0}:
        raise OptionError("the style pixel changes no colour; leave out denoise and sharpness")
    # The restoring styles judge noise and compression for themselves.
    stated = options.denoise != "auto" or options.deblock != "auto"
    return "faithful" if options.style == "auto" and (own_upscaler or stated) else options.style


def _own_dictionaries(subject: object) -> list[UpscalerModel]:
    """Classes that were learnt with the exact solver each have one."""
    classes = subject if isinstance(subject, tuple) else ()
    return [model.restorer for model in classes if model.restorer]


def _loaded_subject(subject: Any) -> Any:
    """`auto`, a subject that is already found, or a tuple of class models."""
    from foveate.segmentation.subject import Subject  # slow, and not wanted without a subject

    several = tuple(subject) if isinstance(subject, tuple | list) else (subject,)
    first = several[0] if len(several) == 1 else None
    if isinstance(first, Subject) or (isinstance(first, str) and first == "auto"):
        return first
    classes = tuple(map(_loaded_class, several))
    if len({model.solver for model in classes}) != 1:
        raise OptionError("give one or more classes that were all learnt with the same --solver")
    return classes


def _loaded_class(name: Any) -> ClassModel:
    if isinstance(name, ClassModel):
        return name
    if isinstance(name, str) and name.lower() in CLASSES:
        return bundled_class(name.lower())
    if isinstance(name, str | os.PathLike) and os.path.exists(name):
        if os.path.splitext(name)[1].lower() in PICTURE_SUFFIXES:
            raise OptionError(f"{name} is a picture, not a class; give it as the mask instead")
        return read_model(name, ClassModel)
    shown = repr(os.fspath(name)) if isinstance(name, str | os.PathLike) else type(name).__name__
    raise OptionError(
        f"subject must be auto by itself, {', '.join(CLASSES)}, "
        f"or a file from `foveate learn subject`, not {shown}"
    )
