"""How far a stroke reaches."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from foveate.subject.pieces import Pieces


def region_like(
    pieces: Pieces, cover: np.ndarray, against: np.ndarray, agreement: np.ndarray
) -> np.ndarray:
    """The pieces that a stroke claims. Each argument is a mean over each piece."""
    meanings, under = pieces.meanings[-1], cover * pieces.areas
    wanted = under @ meanings
    like = (meanings @ wanted > 0.5 * np.linalg.norm(wanted)) & (against == 0) | (cover > 0.5)
    _, parts = connected_components(pieces.graph(like[pieces.pairs].all(0)) > 0, directed=False)
    return like & np.isin(parts, parts[like & (cover > 0)])
