"""A picture as a graph of small pieces, each of one colour, one meaning and one side of a mask."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from foveate.compute.workers import Workers
from foveate.geometry import Size
from foveate.regions.segments import segment_means, segments
from foveate.subject.descriptors import Descriptors, stretched
from foveate.upscaling.resampling import BILINEAR

SIDE = 400  # of the copy that is cut up


@dataclass(frozen=True, eq=False)
class Pieces:
    labels: np.ndarray  # [h, w] of the small copy, from 0 to n - 1
    areas: np.ndarray  # [n], as shares of the picture
    centres: np.ndarray  # [n, 2]: down and across, as shares of the longer side
    colours: np.ndarray  # [n, 3] in 0..1
    meanings: np.ndarray  # [stage, n, 384]: unit vectors, from the picture's mean descriptor
    pairs: np.ndarray  # [2, m]: the pieces that touch

    @staticmethod
    def of(picture: np.ndarray, descriptors: Descriptors, probability: np.ndarray) -> "Pieces":
        """Segments, cut again along the descriptors' cells and the mask's outline."""
        size = Size(picture.shape[1], picture.shape[0]).within(SIDE)
        small, mask = (
            stretched(array, size.height, size.width, BILINEAR, Workers())
            for array in (picture, probability[..., None])
        )
        cells = np.array(descriptors.grid.shape[:2])
        places = np.indices(small.shape[:2]) + 0.5
        row, column = (places * (cells / small.shape[:2])[:, None, None]).astype(np.int64)
        keys = (segments(small, coarseness=50) * cells.prod() + row * cells[1] + column) * 2
        labels = np.unique(keys + (mask[..., 0] > 0.5), return_inverse=True)[1]
        centres = np.stack([segment_means(labels, place) for place in places], 1)
        return Pieces(
            labels,
            np.bincount(labels.ravel()) / labels.size,
            centres / max(size),
            np.stack([segment_means(labels, small[..., c]) for c in range(3)], 1) / 255,
            _meanings(descriptors.stages, centres * cells / small.shape[:2] - 0.5),
            _touching(labels),
        )

    def means(self, values: np.ndarray) -> np.ndarray:
        """Of a float32 [h, w] map at any size, over each piece."""
        small = stretched(values[..., None], *self.labels.shape, BILINEAR, Workers())
        return segment_means(self.labels, small)

    def graph(self, weights: np.ndarray) -> csr_array:
        """With a weight for each of `pairs`, in one direction."""
        return csr_array((weights, tuple(self.pairs)), shape=(len(self.areas),) * 2)


def _meanings(stages: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Interpolated at [n, 2] places, which are counted in cells."""
    _, rows, columns, depth = stages.shape
    corners = np.floor(places).astype(np.intp)[:, None] + list(np.ndindex(2, 2))
    weights = (1 - abs(corners - places[:, None])).prod(2).astype(np.float32)
    cells = np.ravel_multi_index(tuple(corners.reshape(-1, 2).T), (rows, columns), "clip")
    sampling = csr_array(
        (weights.ravel(), cells, np.arange(0, cells.size + 1, 4)), (len(places), rows * columns)
    )
    flat = stages.reshape(len(stages), -1, depth)
    vectors = np.stack([sampling @ (stage - stage.mean(0)) for stage in flat])
    return vectors / np.sqrt(np.einsum("snd,snd->sn", vectors, vectors) + 1e-12)[..., None]


def _touching(labels: np.ndarray) -> np.ndarray:
    count = labels.max() + 1
    keys = [
        (np.minimum(a, b) * count + np.maximum(a, b))[a != b]
        for a, b in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1]))
    ]
    return np.stack(np.divmod(np.unique(np.concatenate(keys)), count))
