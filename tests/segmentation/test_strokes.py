import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import disc
from scipy.spatial.distance import cdist

from foveate import OptionError
from foveate.evaluation.masks import iou
from foveate.segmentation.dinov2.descriptors import Descriptors
from foveate.segmentation.scribbles import Corrector, Stroke

WIDTH, HEIGHT = 128, 64
LEFT, MIDDLE, RIGHT = (np.roll(disc(WIDTH, HEIGHT, 16) > 0.5, x, 1) for x in (-42, 0, 42))
ON_LEFT, ON_MIDDLE = ([(x - 0.05, 0.5), (x + 0.05, 0.5)] for x in (0.17, 0.5))


def scene(found):
    """Three discs on grey, of which the outer two are alike. Descriptors tell the kinds apart."""
    kinds, random = LEFT + 2 * MIDDLE + RIGHT, np.random.default_rng(0)
    picture = np.array([[120] * 3, [200, 40, 40], [40, 40, 200]], np.uint8)[kinds]
    shares = np.eye(3)[kinds].reshape(16, 4, 32, 4, 3).mean((1, 3))
    grid = shares @ random.normal(size=(3, 384)) + random.normal(0, 0.2, (16, 32, 384))
    return picture, Descriptors(grid[None].astype("f4")), np.float32(0.001 + 0.998 * found)


shares = st.floats(0, 1)
strokes = st.builds(
    Stroke,
    st.booleans(),
    st.lists(st.tuples(shares, shares), min_size=1, max_size=3),
    st.floats(1e-5, 0.1),
)


@pytest.mark.parametrize(
    ("found", "stroke", "wanted"),
    [
        (MIDDLE, Stroke(True, ON_LEFT, 0.01), MIDDLE | LEFT),
        (MIDDLE & LEFT, Stroke(True, ON_MIDDLE, 0.01), MIDDLE),
        (MIDDLE | LEFT, Stroke(False, ON_MIDDLE, 0.01), LEFT),
        (MIDDLE | LEFT | RIGHT, Stroke(False, ON_LEFT[:1], 0.01), MIDDLE | RIGHT),
        (MIDDLE, Stroke(True, ON_MIDDLE, 0.01), MIDDLE),
    ],
)
def test_a_short_stroke_changes_the_whole_thing_under_it_and_no_other(found, stroke, wanted):
    assert iou(Corrector(*scene(found)).corrected([stroke]), wanted) > 0.95


@given(st.lists(strokes, min_size=1, max_size=3))
def test_pixels_obey_the_last_stroke_over_them(drawn):
    result, later = Corrector(*scene(MIDDLE)).corrected(drawn), np.zeros((HEIGHT, WIDTH), bool)
    assert result.dtype == np.float32
    assert 0 <= result.min() <= result.max() <= 1
    for stroke in reversed(drawn):
        coverage = stroke.coverage(HEIGHT, WIDTH)
        assert coverage.any()
        assert (result[coverage & ~later] == stroke.keep).all()
        later |= coverage


def test_undoing_and_redrawing_give_what_a_fresh_start_does():
    parts = scene(MIDDLE)
    a, b, c = (
        Stroke(True, ON_LEFT, 0.01),
        Stroke(False, ON_MIDDLE, 0.02),
        Stroke(False, ON_LEFT, 0.02),
    )
    corrector = Corrector(*parts)
    for drawn in ([a, b], [a], [a, c], [b, c], [b, c, a], []):
        assert np.array_equal(corrector.corrected(drawn), Corrector(*parts).corrected(drawn))
    assert np.array_equal(corrector.corrected([]), scene(MIDDLE)[2])


def test_a_stroke_covers_what_is_within_its_radius_of_its_line():
    ends = np.array([(0.1, 0.9), (0.6, 0.2), (1, 0.5)])
    line = np.vstack([np.linspace(ends[i], ends[i + 1], 300) for i in (0, 1)]) * (40, 30)
    distance = cdist(np.indices((40, 30)).T.reshape(-1, 2) + 0.5, line).min(1).reshape(30, 40)
    clear = abs(distance - 4) > 0.01
    assert np.array_equal(Stroke(True, ends, 0.1).coverage(30, 40)[clear], distance[clear] < 4)


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (1024, 1)])
def test_pictures_of_any_shape_can_be_brushed(size):
    flat = np.zeros((*size, 3), np.uint8), Descriptors(np.ones((1, 8, 8, 384), "f4"))
    result = Corrector(*flat, np.zeros(size, "f4")).corrected([Stroke(True, [(1, 1)], 1e-5)])
    assert np.isfinite(result).all()
    assert result[-1, -1] == 1


@pytest.mark.parametrize(
    ("points", "radius"),
    [([], 0.1), ([(0, 2)], 0.1), ([(0, np.nan)], 0.1), ([(0, 0)], 0), ([1], 0.1), ([(0, 0)], None)],
)
def test_a_stroke_that_makes_no_sense_is_refused(points, radius):
    with pytest.raises(OptionError, match="stroke"):
        Stroke(True, points, radius)


def test_a_stroke_that_grazes_the_rim_of_a_thing_does_not_remove_it_all():
    picture, descriptors, probability = scene(MIDDLE)
    along_the_top = Stroke(False, [(0.46, 0.28), (0.54, 0.28)], 0.01)
    assert (
        iou(Corrector(picture, descriptors, probability).corrected([along_the_top]), MIDDLE) > 0.7
    )
