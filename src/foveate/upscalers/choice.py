"""Which upscaler serves each scale. No other module asks what kind a model is."""

import os
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, count
from math import ceil, prod
from pathlib import Path

from foveate.errors import ModelError, OptionError
from foveate.models import BUNDLED_SCALES, BUNDLED_STYLES, UnrolledModel, bundled_model, read_model
from foveate.models.dictionaries import DictionaryModel, bundled_dictionaries
from foveate.upscalers.onnx.model import OnnxModel, load_onnx
from foveate.upscalers.pixel import PixelUpscaler
from foveate.upscalers.protocol import Upscaler

UpscalerModel = UnrolledModel | DictionaryModel | OnnxModel
_PICKLES = (".pth", ".pt", ".ckpt", ".pkl")
_ADVICE = "export it to ONNX, as chaiNNer can, and give the .onnx file"


def load_upscaler_model(model: object) -> UpscalerModel:
    """From a model or its file."""
    if isinstance(model, str | os.PathLike):
        suffix = Path(model).suffix.lower()
        if suffix in (*_PICKLES, ".param", ".bin"):
            kind = (
                "a PyTorch file, which can run code when opened" if suffix in _PICKLES else "ncnn's"
            )
            raise ModelError(f"{model}: is {kind}; {_ADVICE}")
        is_onnx = suffix == ".onnx"
        model = load_onnx(model) if is_onnx else read_model(model, UnrolledModel, DictionaryModel)
    if not isinstance(model, UpscalerModel):
        raise OptionError(f"model must be an upscaler or its file, not {type(model).__name__}")
    return model


def solver_of(model: UpscalerModel) -> str:
    """The solver that goes with it. Ours enlarges what an ONNX model does not, such as alpha."""
    return "exact" if isinstance(model, DictionaryModel) else "unrolled"


def scales_for(factor: float, scales: tuple[int, ...]) -> list[int]:
    """The fewest that together reach `factor`, with as little as possible left to reduce."""
    for length in count(1):
        chains = [c for c in combinations_with_replacement(scales, length) if prod(c) >= factor]
        if chains:
            break
    return sorted(min(chains, key=prod), reverse=True)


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
    def is_blind(self) -> bool:
        """Whether it judges a picture's degradation for itself, and cannot be told of it."""
        unresponsive = isinstance(self.model, UnrolledModel) and not self.model.response.any()
        return self.style != "faithful" or self._is_foreign or unresponsive

    @property
    def _is_foreign(self) -> bool:
        return isinstance(self.model, OnnxModel)

    @property
    def faithful(self) -> "UpscalerChoice":
        """For what has nothing to restore, and must gain nothing: alpha, and later passes."""
        if self.style == "pixel":
            return self
        return replace(self, style="faithful", model=None if self._is_foreign else self.model)

    @property
    def digest(self) -> str:
        """Of every model that may be run."""
        styles = [self.style] if self.model or self.solver == "exact" else BUNDLED_STYLES
        choices = [*(replace(self, style=style) for style in styles), self.faithful]
        return "".join(each._at(scale).digest for each in choices for scale in each._scales)

    def passes(self, factor: float) -> list[Upscaler]:
        """That together reach the factor. A model that only cleans is followed by bundled ones."""
        if self.style == "pixel":
            return [PixelUpscaler(ceil(factor - 1e-9) or 1)]
        if self._scales == (1,):
            return [self._at(1), *(self.faithful.passes(factor) if factor > 1 else [])]
        first, *rest = scales_for(factor, self._scales)
        return [self._at(first), *map((self if self.model else self.faithful)._at, rest)]

    @property
    def _scales(self) -> tuple[int, ...]:
        return (self.model.scale,) if self.model else BUNDLED_SCALES

    def _at(self, scale: int) -> Upscaler:
        """Each kind is imported when it is first wanted, since that is slow."""
        model = self.model or (
            bundled_dictionaries(scale)
            if self.solver == "exact"
            else bundled_model(scale, self.effort, self.style)
        )
        if isinstance(model, UnrolledModel):
            from foveate.upscalers.lista.upscaler import ListaUpscaler

            restores = not self.model and self.style != "faithful"
            return ListaUpscaler(
                model, self.tolerance, self.device, self.discounts_sharpening, restores
            )
        if isinstance(model, DictionaryModel):
            from foveate.upscalers.scsr.upscaler import ScsrUpscaler

            return ScsrUpscaler(model)
        from foveate.upscalers.onnx.upscaler import OnnxUpscaler

        return OnnxUpscaler(model)
