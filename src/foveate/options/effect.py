"""The description of an effect. `foveate.effects` carries it out."""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

from foveate.errors import OptionError
from foveate.options.checks import check_choice, check_number

if TYPE_CHECKING:
    from foveate.options.sources import PictureSource

EFFECTS = ("zoom-blur", "pop-up", "compose", "emboss")
PARTS = ("background", "subject")


@dataclass(frozen=True, eq=False)
class Effect:
    """Something done to the subject and its background apart.

    Attributes:
        name: `zoom-blur`, `pop-up`, `compose` or `emboss`.
        strength: From 0 to 1. The length of the streaks; how far the subject grows and the
            background recedes; the shadow and the match of light; the depth of the relief.
        part: What `emboss` works on, `background` or `subject`.
        onto: The picture that `compose` puts the subject on. The result has
            its size, times the scale.
        position: Where the subject's middle goes there, as shares of the width and height. By
            default it stands near the bottom, or against any edge that cut it off.
        size: The share of that picture's width and height within which the subject fits.
    """

    name: str
    strength: float = 0.5
    part: str = "background"
    onto: "PictureSource | None" = None
    position: tuple[float, float] | None = None
    size: float = 0.7

    def __post_init__(self) -> None:
        check_choice("effect", self.name, EFFECTS)
        check_choice("part", self.part, PARTS)
        check_number("strength", self.strength, Real, 0, 1)
        check_number("size", self.size, Real, 0.01, 2)
        if (self.name == "compose") != (self.onto is not None):
            raise OptionError("compose, and no other effect, needs a picture to go onto")
        if self.position is not None:
            if not (isinstance(self.position, tuple | list) and len(self.position) == 2):
                raise OptionError(f"position must be two numbers, not {self.position!r}")
            for share in self.position:
                check_number("position", share, Real, 0, 1)

    @staticmethod
    def of(effect: "Effect | str | None") -> "Effect | None":
        return effect if isinstance(effect, Effect | None) else Effect(effect)

    @property
    def places_subject(self) -> bool:
        """Whether the subject is moved, and stood on an opaque background."""
        return self.name in ("pop-up", "compose")

    @property
    def draws_background(self) -> bool:
        return (self.name, self.part) != ("emboss", "subject")
