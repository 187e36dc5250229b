"""Which dictionary restores each part of a picture: Yang, Liu, Yang and Guo (2014)."""

import numpy as np

from foveate.compute.workers import Workers
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.models.dictionaries import Region
from foveate.regions.edges import edge_regions
from foveate.regions.saliency import salient_regions
from foveate.upscaling.patches import luma_of
from foveate.upscaling.resampling import BILINEAR
from foveate.upscaling.resizing import reduced

SALIENCY_SIDE = 256  # saliency is a matter of broad contrast, so a copy of this size serves
EDGE_TILE, EDGE_MARGIN = 1024, 32  # a faint edge is followed this far beyond its tile


def saliency_copy(source: Layer, workers: Workers) -> np.ndarray:
    """The small uint8 RGB picture on which saliency is found."""
    shrink = min(SALIENCY_SIDE / max(source.size), 1)
    size = Size(*(max(round(side * shrink), 1) for side in source.size))
    small = converted(reduced(source, size, BILINEAR, workers).clip(0), np.uint8)
    return np.broadcast_to(small, (size.height, size.width, 3))


def region_map(source: Layer, workers: Workers) -> np.ndarray:
    """The Region of each pixel of a grey or RGB layer, as uint8 [height, width]."""
    salient = salient_regions(saliency_copy(source, workers)) * np.uint8(Region.SALIENT)
    regions = stretched(salient, source.size, source.size.rectangle)

    def mark_edges(tile: Rectangle) -> None:
        window = tile.grown(EDGE_MARGIN, source.size)
        edges = edge_regions(luma_of(source.render(window, Workers()))[..., 0])
        regions[tile.slices][edges[tile.relative_to(window).slices]] = Region.EDGE

    workers.each(mark_edges, tiles(source.size.rectangle, EDGE_TILE))
    return regions


def stretched(plane: np.ndarray, size: Size, area: Rectangle) -> np.ndarray:
    """An area of the plane as if it had another size, by the nearest pixel."""
    rows = (2 * np.arange(area.top, area.bottom) + 1) * plane.shape[0] // (2 * size.height)
    columns = (2 * np.arange(area.left, area.right) + 1) * plane.shape[1] // (2 * size.width)
    return plane[np.ix_(rows, columns)]


def tiles(area: Rectangle, side: int) -> list[Rectangle]:
    """Pieces of nearly equal size, none larger than `side` either way."""
    columns = Rectangle(0, area.left, 1, area.right).strips(side)
    return [row._replace(left=c.top, right=c.bottom) for row in area.strips(side) for c in columns]
