"""A graph of superpixels, each with one colour and one embedding, on one side of a mask."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from foveate.image.geometry import Size
from foveate.image.resampling import blurred, resize
from foveate.image.segments import segment_means, segments
from foveate.segmentation.dinov2.descriptors import Descriptors

SIDE = 400  # of the copy that is cut up
WALK_STEPS, COLOUR_STEP, EMBEDDING_STEP = 20, 0.08, 0.06
EDGE_STEPS, EDGE_STEP = 8, 0.05


@dataclass(frozen=True, eq=False)
class Superpixels:
    labels: np.ndarray  # [h, w] of the small copy, from 0 to n - 1
    areas: np.ndarray  # [n], as shares of the picture
    centres: np.ndarray  # [n, 2]: down and across, as shares of the longer side
    colours: np.ndarray  # [n, 3] in 0..1
    embeddings: np.ndarray  # [n, 384]: unit vectors, from the picture's mean descriptor
    pairs: np.ndarray  # [2, m]: the superpixels that touch

    @staticmethod
    def of(picture: np.ndarray, descriptors: Descriptors, probability: np.ndarray) -> "Superpixels":
        """Segments, cut again along the descriptors' cells and the mask's outline."""
        size = Size(picture.shape[1], picture.shape[0]).within(SIDE)
        small, mask = (resize(array, size) for array in (picture, probability[..., None]))
        cells = np.array(descriptors.grid.shape[:2])
        places = np.indices(small.shape[:2]) + 0.5
        row, column = (places * (cells / small.shape[:2])[:, None, None]).astype(np.int64)
        keys = (
            segments(small, coarseness=50, sigma=0) * cells.prod() + row * cells[1] + column
        ) * 2
        labels = np.unique(keys + (mask[..., 0] > 0.5), return_inverse=True)[1]
        centres = np.stack([segment_means(labels, place) for place in places], 1)
        return Superpixels(
            labels,
            np.bincount(labels.ravel()) / labels.size,
            centres / max(size),
            np.stack([segment_means(labels, small[..., c]) for c in range(3)], 1) / 255,
            _embeddings(descriptors.grid, centres * cells / small.shape[:2] - 0.5),
            _touching(labels),
        )

    def means(self, values: np.ndarray) -> np.ndarray:
        """Of a float32 [h, w] map at any size, over each superpixel."""
        small = resize(values, Size.of(self.labels))
        return segment_means(self.labels, small)

    def painted(self, values: np.ndarray, height: int, width: int) -> np.ndarray:
        """A value in 0..1 for each superpixel, as a float32 map."""
        small = values.astype(np.float32)[self.labels]
        return resize(small, Size(width, height))

    def nearby(self, chosen: np.ndarray, sigma: float) -> np.ndarray:
        """The chosen ones' share of what is around each. `sigma` is a share of the longer side."""
        around = blurred(chosen[self.labels], sigma * max(self.labels.shape))
        return segment_means(self.labels, around)

    def likeness(self, weights: np.ndarray) -> np.ndarray:
        """The cosine between each superpixel's embedding and a weighted mean of all."""
        mean = (weights * self.areas).astype(np.float32) @ self.embeddings
        return self.embeddings @ mean / (np.linalg.norm(mean) + 1e-9)

    def smoothed(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Weighted means of [n, k] values over each superpixel's like neighbours, and theirs."""
        return self._walked(self._walk, WALK_STEPS, values, weights)

    def by_colour(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Means over near neighbours of one colour. Descriptors are too coarse to find an edge."""
        walk = self._steps(np.exp(-self._contrasts / EDGE_STEP), stay=1)
        return self._walked(walk, EDGE_STEPS, values, weights)[:, 0]

    def _walked(
        self, walk: csr_array, steps: int, values: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        masses = np.column_stack([values, np.ones(len(values))]) * (weights * self.areas)[:, None]
        for _ in range(steps):
            masses = (masses + walk @ masses) / 2
        return masses[:, :-1] / (masses[:, -1:] + 1e-12)

    @cached_property
    def _walk(self) -> csr_array:
        """A random step to a neighbour, which seldom crosses a change of colour or embedding."""
        cosine = np.einsum("md,md->m", *self.embeddings[self.pairs])
        return self._steps(np.exp(-self._contrasts / COLOUR_STEP - (1 - cosine) / EMBEDDING_STEP))

    @cached_property
    def _contrasts(self) -> np.ndarray:
        return np.linalg.norm(np.subtract(*self.colours[self.pairs]), axis=1)

    def _steps(self, ease: np.ndarray, stay: float = 1e-30) -> csr_array:
        """The chance of each step, from the ease of crossing each pair and of staying put."""
        own = np.arange(len(self.areas))
        here, there = np.hstack([self.pairs, self.pairs[::-1], [own, own]])
        ease = np.concatenate([ease, ease, np.full(len(own), stay)])
        shares = ease / np.bincount(here, ease)[here]
        return csr_array((shares, (there, here)), shape=(len(own),) * 2)

    def costs_from(self, starts: np.ndarray, tolls: np.ndarray) -> np.ndarray:
        """Of the cheapest path to each superpixel. A step costs its length times both tolls."""
        lengths = np.linalg.norm(np.subtract(*self.centres[self.pairs]), axis=1)
        costs = lengths * tolls[self.pairs].sum(0) + 1e-6  # SciPy may take a zero for no link
        graph = csr_array((costs, tuple(self.pairs)), shape=(len(tolls),) * 2)
        return dijkstra(graph, directed=False, indices=starts, min_only=True)

    def joined(self, chosen: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """The superpixels that a path through chosen ones links to a seed."""
        parts = self.components(chosen | seeds)
        return np.isin(parts, parts[seeds])

    def components(self, chosen: np.ndarray) -> np.ndarray:
        """A label for each connected set of chosen superpixels, and for each other superpixel."""
        links = self.pairs[:, chosen[self.pairs].all(0)]
        graph = csr_array((np.ones(links.shape[1]), tuple(links)), shape=(len(chosen),) * 2)
        return connected_components(graph, directed=False)[1]


def _embeddings(grid: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Interpolated at [n, 2] places, which are counted in cells."""
    rows, columns, depth = grid.shape
    corners = np.floor(places).astype(np.intp)[:, None] + list(np.ndindex(2, 2))
    weights = (1 - abs(corners - places[:, None])).prod(2).astype(np.float32)
    cells = np.ravel_multi_index(tuple(corners.reshape(-1, 2).T), (rows, columns), "clip")
    sampling = csr_array(
        (weights.ravel(), cells, np.arange(0, cells.size + 1, 4)), (len(places), rows * columns)
    )
    vectors = sampling @ (grid - grid.mean((0, 1))).reshape(-1, depth)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)


def _touching(labels: np.ndarray) -> np.ndarray:
    count = labels.max() + 1
    keys = [
        (np.minimum(a, b) * count + np.maximum(a, b))[a != b]
        for a, b in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1]))
    ]
    return np.stack(np.divmod(np.unique(np.concatenate(keys)), count))
