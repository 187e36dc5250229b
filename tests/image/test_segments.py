import numpy as np
import pytest
from samples import photo

from foveate.image.segments import segment_means, segments


def test_flat_areas_are_one_segment_each():
    picture = np.zeros((20, 30, 3), np.uint8)
    picture[:, 12:] = (200, 40, 40)
    labels = segments(picture, sigma=0)
    assert np.array_equal(labels != labels[0, 0], picture[..., 0] > 0)
    assert sorted(segment_means(labels, picture[..., 0])) == [0, 200]


@pytest.mark.parametrize("size", [(1, 1), (2, 50), (48, 40)])
def test_segments_are_numbered_without_gaps_and_none_is_tiny(size):
    labels = segments(photo(*size), least=20)
    assert labels.dtype == np.int32
    assert np.bincount(labels.ravel()).min() >= min(20, labels.size)
