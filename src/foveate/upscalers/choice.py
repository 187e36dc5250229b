"""Which upscaler serves each scale. No other module asks what kind a model is."""

import os
from dataclasses import dataclass, replace

from foveate.errors import OptionError
from foveate.models import BUNDLED_SCALES, BUNDLED_STYLES, UnrolledModel, bundled_model, read_model
from foveate.models.dictionaries import DictionaryModel, bundled_dictionaries
from foveate.upscalers.pixel import PixelUpscaler
from foveate.upscalers.protocol import Upscaler

UpscalerModel = UnrolledModel | DictionaryModel
MOST_REPEATS = 64


def load_upscaler_model(model: object) -> UpscalerModel:
    """From a model or its file."""
    if isinstance(model, str | os.PathLike):
        model = read_model(model, UnrolledModel, DictionaryModel)
    if not isinstance(model, UpscalerModel):
        raise OptionError(f"model must be an upscaler or its file, not {type(model).__name__}")
    return model


def solver_of(model: UpscalerModel) -> str:
    return "exact" if isinstance(model, DictionaryModel) else "unrolled"


@dataclass(frozen=True)
class UpscalerChoice:
    """The user's own model, or else the bundled ones of a solver; and how they are run."""

    model: UpscalerModel | None
    solver: str
    style: str  # any but auto
    effort: str
    tolerance: float
    device: str
    discounts_sharpening: bool

    @property
    def for_clean_input(self) -> "UpscalerChoice":
        """For alpha, and for the passes after the first, which have nothing to restore."""
        return self if self.style == "pixel" else replace(self, style="faithful")

    @property
    def digest(self) -> str:
        """Of every model that may be run."""
        styles = [self.style] if self.model or self.solver == "exact" else BUNDLED_STYLES
        choices = [replace(self, style=style) for style in styles]
        return "".join(each.at(scale).digest for each in choices for scale in each.scales)

    @property
    def scales(self) -> tuple[int, ...]:
        if self.style == "pixel":
            return tuple(range(1, MOST_REPEATS + 1))
        return (self.model.scale,) if self.model else BUNDLED_SCALES

    def at(self, scale: int) -> Upscaler:
        """Each solver is imported when it is first wanted, since that is slow."""
        if self.style == "pixel":
            return PixelUpscaler(scale)
        model = self.model or (
            bundled_dictionaries(scale)
            if self.solver == "exact"
            else bundled_model(scale, self.effort, self.style)
        )
        if isinstance(model, DictionaryModel):
            from foveate.upscalers.scsr.upscaler import ScsrUpscaler

            return ScsrUpscaler(model)
        from foveate.upscalers.lista.upscaler import ListaUpscaler

        return ListaUpscaler(model, self.tolerance, self.device, self.discounts_sharpening)
