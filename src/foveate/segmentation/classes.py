"""A named class: the grouped lasso over segments, on DINOv2 descriptors."""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array

from foveate.compute.workers import Workers
from foveate.image.geometry import Size
from foveate.image.planes import distance_to
from foveate.image.resampling import resize
from foveate.image.segments import segments
from foveate.models.classes import ClassModel, DescriptorDictionaries
from foveate.segmentation.dinov2.descriptors import Descriptors
from foveate.sparse.grouped import grouped_lasso
from foveate.sparse.learning import unit_rows

SIDE, LEAST_SEGMENT = 400, 40  # of the copy that is cut into segments, in pixels
PENALTY, GAP = 0.2, 1e-2
THRESHOLD, STEEPNESS = 0.53, 3.0  # from the object's share of the codes to a probability
DEPTH = 0.75  # in cells: this far inside a figure, there is no doubt
LEAST_CELLS = 2  # of a figure
STRANGER_SCORE, STRANGER_CELLS = 0.7, 15


def class_probability(
    picture: np.ndarray, descriptors: Descriptors, model: ClassModel, workers: Workers
) -> np.ndarray:
    """Float32 [h, w] for an 8-bit RGB picture. It is zero throughout if the class is not there.

    Segments follow the picture's edges, and cells are right where a segment spills over one, so
    each has half the say.
    """
    parts, grid = model.dictionaries, descriptors.grid
    assert isinstance(parts, DescriptorDictionaries)
    cells = unit_rows(grid.reshape(-1, grid.shape[2]))
    by_cell = cell_shares(cells, parts)
    workers.report(0.4)
    labels = class_segments(picture, workers)
    cover = _cover(labels, grid.shape[:2])
    weights = np.sqrt(cover.data)[:, None]
    by_segment = _shares(_projected(cells, parts)[cover.col] * weights, parts, cover.row)
    shares = (by_segment[labels] + resize(by_cell.reshape(grid.shape[:2]), Size.of(labels))) / 2
    probability = (0.5 + STEEPNESS * (shares - THRESHOLD)).clip(0, 1)
    figure = probability > 0.5
    # Matting would make a doubtful face or flank half transparent.
    probability[distance_to(~figure) > DEPTH * (figure.size / len(cells)) ** 0.5] = 1
    kept = _recognised(figure, cells, grid.shape[:2], parts)
    return resize(probability * kept, Size.of(picture))


def class_segments(picture: np.ndarray, workers: Workers) -> np.ndarray:
    """Of a copy that is at most SIDE pixels a side."""
    return segments(resize(picture, SIDE, workers=workers.silent), least=LEAST_SEGMENT)


def cell_shares(cells: np.ndarray, parts: DescriptorDictionaries) -> np.ndarray:
    """The object's share of each descriptor's code, when each is a segment by itself."""
    return _shares(_projected(cells, parts), parts, np.arange(len(cells)))


def likeness(means: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """What a signature scores: how mean descriptors [n, 384] depart from things in general."""
    return unit_rows(means - centre)


def _projected(cells: np.ndarray, parts: DescriptorDictionaries) -> np.ndarray:
    return unit_rows(cells @ parts.basis)


def _shares(signals: np.ndarray, parts: DescriptorDictionaries, labels: np.ndarray) -> np.ndarray:
    norms = grouped_lasso(signals, list(parts.atoms), PENALTY, labels, tolerance=GAP).norms
    return (norms[:, 0] / (norms.sum(1) + 1e-9)).astype(np.float32)


def _cover(labels: np.ndarray, shape: tuple[int, ...]) -> coo_array:
    """[labels, cells]: the share of each label's pixels that lies in each cell of a grid."""
    rows, columns = (
        (2 * np.arange(pixels) + 1) * cells // (2 * pixels)
        for pixels, cells in zip(labels.shape, shape, strict=True)
    )
    flat, cells = labels.ravel(), (rows[:, None] * shape[1] + columns).ravel()
    sizes = np.bincount(flat)
    return coo_array((1 / sizes[flat], (flat, cells)), (len(sizes), np.prod(shape))).tocsr().tocoo()


def _recognised(
    figure: np.ndarray, cells: np.ndarray, shape: tuple[int, ...], parts: DescriptorDictionaries
) -> np.ndarray:
    """The pixels on and around each connected figure that, taken whole, looks like the class.

    A patch of fur may belong to any animal, but the mean over a body says which. Two animals that
    touch are one figure, so its large parts that look like something else are dropped first.
    """

    def scores(means: np.ndarray) -> np.ndarray:
        return likeness(means, parts.centre) @ parts.signature

    def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Labels, and for each its score and its size in cells. What is left over has no size."""
        labels, _ = ndimage.label(mask)
        sizes = np.bincount(labels.ravel(), mask.ravel()) * len(cells) / mask.size
        return labels, scores(_cover(labels, shape) @ cells), sizes

    inside = resize(figure.astype(np.float32), Size(*shape[::-1]))[..., None] + 1e-3
    sums, weights = (
        ndimage.gaussian_filter(values, (1, 1, 0))
        for values in (cells.reshape(*shape, -1) * inside, inside)
    )
    nearby = scores(np.concatenate(sums / weights)).reshape(shape)
    labels, score, sizes = components(
        figure & (resize(nearby.astype(np.float32), Size.of(figure)) < 1)
    )
    stranger = ((score < STRANGER_SCORE) & (sizes >= STRANGER_CELLS))[labels]
    labels, score, sizes = components(figure & ~stranger)
    passed = score >= 1
    kept = (passed & (sizes > 0))[labels]
    if not (passed & (sizes >= LEAST_CELLS)).any():
        return np.zeros_like(figure)
    return kept | ~figure & (distance_to(kept) <= (figure.size / len(cells)) ** 0.5)
