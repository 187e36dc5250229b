"""GeoTIFF's tags, which tie pixels to places on a map."""

import re
from typing import Any

import numpy as np

from foveate.io.metadata.placement import Placement

_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS = 33550, 33922, 34264, 34735
GDAL_METADATA, GDAL_NO_DATA = 42112, 42113
# With their types, as `struct` writes them.
GEO_TAGS = {_SCALE: "d", _TIE_POINTS: "d", _TRANSFORMATION: "d", _KEYS: "H", 34736: "d"}
GEO_TAGS |= dict.fromkeys((34737, GDAL_METADATA, GDAL_NO_DATA), "s")
_PIXEL_IS_POINT = (1025, 0, 1, 2)


def updated_georeference(tags: dict[int, Any], placement: Placement) -> dict[int, Any]:
    """The same ground, under the result's pixels. Raises ValueError if a tag is malformed."""
    tags, to_result = dict(tags), placement.matrix
    if _PIXEL_IS_POINT in map(tuple, np.reshape(tags.get(_KEYS, ()), (-1, 4))[1:].tolist()):
        # Positions then count from the first pixel's centre, and not from its corner.
        to_result[:2, 2] += to_result[:2, :2].sum(1) / 2 - 0.5
    ties = np.array(tags.get(_TIE_POINTS, ()), float).reshape(-1, 6)
    if _SCALE in tags and len(ties):
        across, down, up = np.ravel(tags.pop(_SCALE))
        to_map = np.diag([across, -down, up, 1.0])
        to_map[:3, 3] = ties[0, 3:] - to_map[:3, :3] @ ties[0, :3]
        del tags[_TIE_POINTS]
        tags.pop(_TRANSFORMATION, None)
    elif _TRANSFORMATION in tags:
        to_map = np.array(tags.pop(_TRANSFORMATION), float).reshape(4, 4)
    else:
        to_map = None
    if _TIE_POINTS in tags:  # control points
        ties[:, :2] = ties[:, :2] @ to_result[:2, :2].T + to_result[:2, 2]
        tags[_TIE_POINTS] = ties.ravel().tolist()
    if _SCALE in tags:
        across, down, up = np.ravel(tags[_SCALE])
        tags[_SCALE] = [*np.divide(placement.swapped(across, down), placement.scale), up]
    if to_map is not None:
        to_map[:, [0, 1, 3]] = to_map[:, [0, 1, 3]] @ np.linalg.inv(to_result)
        tags |= _tags_for(to_map)
    if GDAL_METADATA in tags:  # GDAL works the statistics out again
        tags[GDAL_METADATA] = re.sub(r'<Item name="STATISTICS_.*?</Item>', "", tags[GDAL_METADATA])
    return tags


def _tags_for(to_map: np.ndarray) -> dict[int, list[float]]:
    """A scale and a tie point if north is up, since more programs read those."""
    scale = np.diag(to_map)[:3] * (1, -1, 1)
    if np.array_equal(np.diag(np.diag(to_map)[:3]), to_map[:3, :3]) and min(scale[:2]) > 0:
        return {_SCALE: scale.tolist(), _TIE_POINTS: [0, 0, 0, *to_map[:3, 3].tolist()]}
    return {_TRANSFORMATION: to_map.ravel().tolist()}
