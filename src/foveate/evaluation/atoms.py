"""What a model has learnt, as pictures."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from foveate.evaluation.panels import Bars, ImagePanel, Panel
from foveate.models import UnrolledModel
from foveate.models.dictionaries import DictionaryModel, Region
from foveate.segmentation.atoms import atom_histogram

MOST_SHOWN = 256


def model_panels(model: Any) -> Iterator[Panel]:
    if isinstance(model, UnrolledModel):
        scale = model.scale
        luma = model.decoder[: scale**2].reshape(scale, scale, model.atoms, 3, 3)
        # A code at one pixel reaches the result through the filter turned half way round.
        high = luma[..., ::-1, ::-1].transpose(2, 3, 0, 4, 1).reshape(model.atoms, -1)
        yield _sheet("Low-resolution atoms", model.encoder[:, 0].reshape(model.atoms, -1))
        yield _sheet("High-resolution atoms", high)
    elif isinstance(model, DictionaryModel):
        for region, high in zip(Region, model.high, strict=False):
            yield _sheet(f"{region.name.capitalize()} atoms", high)
    else:
        if model.restorer:
            yield _sheet("Object atoms", model.dictionaries.figure.high[0])
            yield _sheet("Background atoms", model.dictionaries.ground.high[0])
        else:
            for title, atoms in zip(("Object", "Background"), model.sides, strict=True):
                yield ImagePanel(
                    f"{title} atoms, as columns", 0.5 + atoms.T / 2, colours="coolwarm"
                )
        counts = dict(zip(("object", "background"), atom_histogram(model), strict=True))
        yield Bars("Atoms in 20 clusters", counts)


def _sheet(title: str, atoms: np.ndarray) -> ImagePanel:
    """Square atoms in a grid, each at its own contrast about mid-grey."""
    shown, side = atoms[:MOST_SHOWN], math.isqrt(atoms.shape[1])
    columns = math.isqrt(len(shown) - 1) + 1
    shades = 0.5 + shown / (2 * abs(shown).max(1, keepdims=True) + 1e-12)
    spare = (0, -len(shown) % columns), (0, 1), (0, 1)
    cells = np.pad(shades.reshape(-1, side, side), spare, constant_values=1)
    sheet = cells.reshape(-1, columns, side + 1, side + 1).swapaxes(1, 2)
    return ImagePanel(
        f"{title}: {len(shown)} of {len(atoms):,}", sheet.reshape(-1, columns * (side + 1))
    )
