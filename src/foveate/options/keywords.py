"""The settings as keyword arguments, for type checkers and for `help`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, fields, replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from foveate.errors import OptionError
from foveate.io.limits import Limits
from foveate.options import Effort, Options, Pixels, Shadow, Style
from foveate.options.checks import Colour
from foveate.options.effect import Effect
from foveate.options.output import OutputKeywords

if TYPE_CHECKING:
    from foveate.options.sources import ModelSource, PictureSource, SubjectSource

Function = TypeVar("Function", bound=Callable[..., Any])


class CommonKeywords(TypedDict, total=False):
    width: int | None
    height: int | None
    style: Style
    effort: Effort
    model: "ModelSource | None"
    solver: Literal["unrolled", "exact"] | None
    sharpness: float | Literal["auto"]
    denoise: float | Literal["auto"]
    deblock: Literal["auto", "table", 0]
    method: Literal["voting", "grouped"] | None
    rule: Literal["coefficients", "error"] | None
    crop: float | None
    keep: Sequence[Pixels] | Pixels
    remove: Sequence[Pixels] | Pixels
    box: Pixels | None
    feather: float
    shrink: float
    canvas: Pixels | None
    threads: int | None
    device: str
    limits: Limits


class Keywords(CommonKeywords, total=False):
    subject: "SubjectSource | None"
    mask: "PictureSource | None"
    trimap: "PictureSource | None"
    background: str | Colour
    blur: float | None
    shadow: Shadow | None
    effect: Effect | str | None
    task: Literal["upscale", "cutout", "matte"]


class FileKeywords(Keywords, OutputKeywords):
    pass


def listing(keywords: type, *sources: type) -> Callable[[Function], Function]:
    """Spell out a function's keywords in its signature, with the defaults of these dataclasses."""
    defaults = {
        part.name: part.default_factory() if part.default_factory is not MISSING else part.default
        for source in sources
        for part in fields(source)
    }
    listed = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=defaults[name], annotation=kind
        )
        for name, kind in keywords.__annotations__.items()
    ]

    def decorate(function: Any) -> Any:
        signature = inspect.signature(function)
        own = list(signature.parameters.values())[:-1]
        function.__signature__ = signature.replace(parameters=own + listed)
        return function

    return decorate


def merged(options: Options | None, scale: float | None, keywords: Mapping[str, Any]) -> Options:
    """The options, with each keyword that was given in place of the setting of that name."""
    if unknown := keywords.keys() - {part.name for part in fields(Options)}:
        raise OptionError(f"there is no setting called {min(unknown)!r}")
    if not isinstance(options, Options | None):
        raise OptionError(f"options must be a foveate.Options, not {type(options).__name__}")
    changes: dict[str, Any] = {**keywords} if scale is None else {**keywords, "scale": scale}
    unsized = dict.fromkeys(("scale", "width", "height", "canvas"))
    if any(changes.get(name) is not None for name in unsized):
        changes = unsized | changes
    return replace(options, **changes) if options else Options(**changes)
