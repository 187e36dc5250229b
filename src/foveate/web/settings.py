"""The settings that a client may give. Unlike the command's, none of them can name a file."""

import shlex
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from foveate.errors import OptionError
from foveate.pictures.limits import Limits
from foveate.pipeline.effect import Effect
from foveate.pipeline.options import Effort, Options, Output, taken

CLASSES = ()
SUBJECTS = ("auto", *CLASSES)

if TYPE_CHECKING:
    SubjectName = str
else:
    SubjectName = Literal[SUBJECTS]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Settings(Strict):
    """Each means what the command's option of that name does."""

    scale: float | None = Field(default=None, description="Any factor up to 64. The default is 2.")
    width: int | None = Field(default=None, description="The result's width, instead of a scale.")
    height: int | None = Field(
        default=None, description="Its height. With both, it fits within them."
    )
    effort: Effort = "balanced"
    sharpness: float | Literal["auto"] = Field(default="auto", description="From -1 to 1.")
    denoise: float | Literal["auto"] = Field(
        default="auto", description="In 8-bit levels, up to 50."
    )
    deblock: Literal["auto", "table", "0"] = "auto"
    subject: SubjectName | None = Field(default=None, description="Only the subject is restored.")
    background: Annotated[str, Field(max_length=40)] = Field(
        default="soft", description="soft, blur, transparent, or a colour such as white or #336699."
    )
    effect: Literal["zoom-blur", "pop-up", "emboss"] | None = None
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
        return self.model_dump(include=set(Settings.model_fields), exclude_defaults=True)


@lru_cache(maxsize=64)  # the same objects, by which a preview knows what it has already made
def checked(settings: Settings, limits: Limits) -> tuple[Options, Output]:
    given = settings.given
    if ("strength" in given and not settings.effect) or (
        "part" in given and settings.effect != "emboss"
    ):
        raise OptionError("strength is for an effect, and part for emboss")
    if settings.effect and "background" in given:
        raise OptionError("give an effect or a background, but not both")
    if settings.effect:
        given["name"] = settings.effect
        given["effect"] = taken(Effect, given)
    if settings.deblock == "0":
        given["deblock"] = 0
    output = taken(Output, given)
    return Options(**given, limits=limits), output


def command_line(name: str, settings: Settings, mask: str | None) -> str:
    """For a POSIX shell in the picture's folder. A saved `mask` stands in for strokes."""
    given = settings.given
    words = ["foveate", *(["effect", given.pop("effect")] if settings.effect else ["upscale"])]
    words.append(_as_path(name))
    if not given.keys() & {"scale", "width", "height"}:
        given = {"scale": Options().factor, **given}  # an effect's own default is 1
    if mask:
        given.pop("subject", None)
        given["mask"] = _as_path(mask)
    for flag, value in given.items():
        words.append(f"--{flag}")
        if value is not True:
            words.append(str(value).removesuffix(".0") if isinstance(value, float) else str(value))
    return shlex.join(words)


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name
