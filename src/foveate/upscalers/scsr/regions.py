"""Which dictionary restores each part of a picture: Yang, Liu, Yang and Guo (2014)."""

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.colour import luma_of
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import nearest, resize
from foveate.models.dictionaries import Region
from foveate.upscalers.scsr.edges import edge_regions
from foveate.upscalers.scsr.saliency import salient_regions

SALIENCY_SIDE = 256  # saliency is a matter of broad contrast, so a copy of this size serves
EDGE_TILE, EDGE_MARGIN = 1024, 32  # a faint edge is followed this far beyond its tile


def saliency_copy(source: Layer, workers: Workers) -> np.ndarray:
    """The small uint8 RGB picture on which saliency is found."""
    shrink = min(SALIENCY_SIDE / max(source.size), 1)
    size = Size(*(max(round(side * shrink), 1) for side in source.size))
    small = converted(resize(source, size, workers=workers), np.uint8)
    return np.broadcast_to(small, (size.height, size.width, 3))


def region_map(source: Layer, workers: Workers) -> np.ndarray:
    """The Region of each pixel of a grey or RGB layer, as uint8 [height, width]."""
    salient = salient_regions(saliency_copy(source, workers)) * np.uint8(Region.SALIENT)
    regions = nearest(salient, source.size)

    def mark_edges(tile: Rectangle) -> None:
        window = tile.grown(EDGE_MARGIN, source.size)
        edges = edge_regions(luma_of(source.render(window, Workers()))[..., 0])
        regions[tile.slices][edges[tile.relative_to(window).slices]] = Region.EDGE

    workers.each(mark_edges, source.size.rectangle.tiles(EDGE_TILE))
    return regions
