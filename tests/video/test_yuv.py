import numpy as np
import pytest

from foveate.io.video.reading import VideoColour
from foveate.io.video.yuv import YuvConverter


def samples(plane, dtype):
    return np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]


@pytest.mark.parametrize(
    ("pixel_format", "dtype"), [("yuv420p", np.uint8), ("yuv420p10le", np.uint16)]
)
def test_converting_the_changed_rows_equals_converting_the_whole_frame(pixel_format, dtype):
    random, top = np.random.default_rng(0), np.iinfo(dtype).max
    colour = VideoColour(1, 1, 1, 1, deep=dtype == np.uint16)
    converter, pixels = (
        YuvConverter(colour, pixel_format),
        random.integers(0, top, (202, 70, 3), dtype),
    )
    for row in [0, 0, 201, None, 15, 16, *random.integers(0, 202, 12)]:
        pixels = pixels.copy()
        if row is not None:
            pixels[row : row + 3, 10:30] = random.integers(0, top, 3)
        whole = YuvConverter(colour, pixel_format).convert(pixels)
        for ours, theirs in zip(converter.convert(pixels).planes, whole.planes, strict=True):
            assert np.array_equal(samples(ours, dtype), samples(theirs, dtype))
