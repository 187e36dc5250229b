"""Which upscaler serves each scale. No other module asks what kind a model is."""

import os
from dataclasses import dataclass

from foveate.errors import OptionError
from foveate.models import BUNDLED_SCALES, UnrolledModel, bundled_model, read_model
from foveate.models.dictionaries import DictionaryModel, bundled_dictionaries
from foveate.upscalers.protocol import Upscaler

UpscalerModel = UnrolledModel | DictionaryModel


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
    effort: str
    tolerance: float
    device: str
    discounts_sharpening: bool

    @property
    def scales(self) -> tuple[int, ...]:
        return (self.model.scale,) if self.model else BUNDLED_SCALES

    def at(self, scale: int) -> Upscaler:
        """Each solver is imported when it is first wanted, since that is slow."""
        model = self.model or (
            bundled_dictionaries(scale)
            if self.solver == "exact"
            else bundled_model(scale, self.effort)
        )
        if isinstance(model, DictionaryModel):
            from foveate.upscalers.scsr.upscaler import ScsrUpscaler

            return ScsrUpscaler(model)
        from foveate.upscalers.lista.upscaler import ListaUpscaler

        return ListaUpscaler(model, self.tolerance, self.device, self.discounts_sharpening)
