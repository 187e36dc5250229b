"""The settings that a client may give. Unlike the command's, none of them can name a file."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from foveate.errors import OptionError
from foveate.image.geometry import Rectangle
from foveate.io.limits import Limits
from foveate.models.classes import CLASSES
from foveate.options import Effort, Options, Shadow, Style, taken
from foveate.options.effect import Effect
from foveate.options.output import Output
from foveate.pipeline.resolve import ResolvedOptions, resolve
from foveate.upscalers.choice import load_upscaler_model

EFFECT_SETTINGS = {"part": "emboss", "onto": "compose", "position": "compose", "size": "compose"}
SUBJECTS = ("auto", *CLASSES)

Text = Annotated[str, Field(max_length=40)]

if TYPE_CHECKING:
    SubjectName = str
else:
    SubjectName = Literal[SUBJECTS]


@dataclass(frozen=True, eq=False)
class OwnModel:
    """The one model, besides the bundled ones, that the server was started with."""

    path: Path
    loaded: Any

    @staticmethod
    def of(path: Path) -> "OwnModel":
        return OwnModel(path.absolute(), load_upscaler_model(path))


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Settings(Strict):
    """Each means what the command's option of that name does."""

    scale: float | None = Field(
        default=None, description="Any factor up to 64. The default is 2, or 1 with an effect."
    )
    width: int | None = Field(default=None, description="The result's width, instead of a scale.")
    height: int | None = Field(
        default=None, description="Its height. With both, it fits within them."
    )
    print_size: Text | None = Field(
        default=None, description="Paper such as 20x30cm or 8x10in, instead of a scale."
    )
    dpi: float | None = Field(default=None, description="With a print size, the default is 300.")
    canvas: Text | None = Field(
        default=None, description="Such as 2000x2000, with the subject centred, instead of a scale."
    )
    style: Style = "auto"
    model: bool = Field(default=False, description="Use the model given to `serve --model`.")
    effort: Effort = "balanced"
    sharpness: float | Literal["auto"] = Field(default="auto", description="From -1 to 1.")
    denoise: float | Literal["auto"] = Field(
        default="auto", description="In 8-bit levels, up to 50."
    )
    deblock: Literal["auto", "table", "0"] = "auto"
    subject: SubjectName | None = Field(default=None, description="Only the subject is restored.")
    background: Text = Field(
        default="soft", description="soft, faithful, blur, transparent, or a colour such as white."
    )
    blur: float | None = Field(default=None, description="Of that background, from 0 to 1.")
    shadow: Shadow | None = None
    feather: float = Field(default=0, description="Soften the subject's edge, in pixels.")
    shrink: float = Field(default=0, description="Move its edge inwards, in pixels.")
    effect: Literal["zoom-blur", "pop-up", "emboss", "compose"] | None = Field(
        default=None, description="compose is for stored pictures, not for the one call."
    )
    strength: float = Field(default=Effect.strength, description="Of the effect, from 0 to 1.")
    part: Literal["background", "subject"] = Field(
        default="background", description="What to emboss."
    )
    format: Literal["jpeg", "png", "webp", "tiff", "avif"] | None = None
    quality: int | None = Field(default=None, description="From 1 to 100, for JPEG, WebP and AVIF.")
    strip: bool = Field(default=False, description="Leave out all metadata but colour.")

    @property
    def given(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return self.model_dump(exclude={"name"}, exclude_defaults=True)


class StoredSettings(Settings):
    """With those of compose, which needs a second picture."""

    onto: str | None = Field(default=None, description="The id of the picture to go onto.")
    position: tuple[float, float] | None = Field(
        default=None, description="Of the subject's middle, as shares of the width and height."
    )
    size: float = Field(default=Effect.size, description="The share within which the subject fits.")


@lru_cache(maxsize=64)  # the same objects, by which a preview knows what it has already made
def options_of(
    settings: Settings,
    limits: Limits,
    model: OwnModel | None,
    onto: Path | None = None,
    box: Rectangle | None = None,
) -> tuple[ResolvedOptions, Output]:
    """`onto` is the stored picture whose id the settings give."""
    given = settings.given
    for name, effect in EFFECT_SETTINGS.items():
        if name in given and settings.effect != effect:
            raise OptionError(f"{name} is for the effect {effect}")
    if settings.effect:
        if "background" in given:
            raise OptionError("give an effect or a background, but not both")
        given |= {"name": settings.effect, "onto": onto}
        given["effect"] = taken(Effect, given)
    elif "strength" in given:
        raise OptionError("strength is for an effect")
    if settings.model:
        if model is None:
            raise OptionError("this server has no model of your own; start it with --model FILE")
        given["model"] = model.loaded
    if settings.deblock == "0":
        given["deblock"] = 0
    output = taken(Output, given)
    return resolve(Options(**given, box=box, limits=limits)), output
