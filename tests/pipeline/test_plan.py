from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import disc, photo

import foveate
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.pipeline.stages import make_plan

MASK = disc(190, 170, 60)
CASES = {
    "plain": {"scale": 2, "effort": "best"},
    "reduced": {"scale": 2.3, "effort": "fast"},
    "smaller": {"scale": 0.3},
    "repeated": {"scale": 5, "effort": "fast", "denoise": 2},
    "soft": {"scale": 3, "mask": MASK},
    "blur": {"scale": 1.5, "mask": MASK[::2, ::2], "background": "blur"},
    "transparent": {"scale": 2, "mask": MASK, "background": "transparent"},
}


def planned(case, alpha, threads):
    """In float32, where a difference in the last bit would show."""
    picture = np.dstack([photo(190, 170) / 255] + [disc(190, 170, 80, 9)] * alpha).astype(
        np.float32
    )
    return foveate.analyse(picture, **CASES[case], threads=threads)


@cache
def whole(case, alpha):
    return planned(case, alpha, 1).render()


@given(st.sampled_from(list(CASES)), st.booleans(), st.integers(1, 3), st.data())
def test_any_rectangle_has_the_very_pixels_of_the_whole(case, alpha, threads, data):
    plan = planned(case, alpha, threads)
    left, top = (data.draw(st.integers(0, side - 1)) for side in plan.size)
    right, bottom = (
        data.draw(st.integers(start + 1, side))
        for start, side in zip((left, top), plan.size, strict=True)
    )
    assert np.array_equal(
        plan.render((left, top, right, bottom)), whole(case, alpha)[top:bottom, left:right]
    )


@pytest.mark.parametrize("case", CASES)
def test_strips_and_threads_change_no_bit(case, monkeypatch):
    expected = whole(case, True)
    monkeypatch.setattr("foveate.pipeline.plan.STRIP_INPUT_ROWS", 61)
    strips = list(planned(case, True, 3).strips())
    assert len(strips) > 2
    assert np.array_equal(np.concatenate(strips), expected)


def test_one_plan_renders_from_many_threads_at_once():
    plan = planned("plain", False, 2)
    with ThreadPoolExecutor(4) as pool:
        columns = pool.map(plan.render, [(x, 0, x + 95, 340) for x in range(0, 380, 95)])
    assert np.array_equal(np.hstack(list(columns)), whole("plain", False))


def test_a_tall_picture_is_only_ever_read_a_strip_at_a_time():
    heights = []

    def render(area, workers):
        heights.append(area.size.height)
        return np.zeros((area.size.height, area.size.width, 1), np.uint8)

    source = Layer(Size(8, 50_000), 1, np.dtype(np.uint8), render)
    assert sum(map(len, make_plan(source, foveate.Options()).strips())) == 100_000
    assert max(heights) < 1200


@pytest.mark.usefixtures("thin_strips")
def test_progress_rises_to_one():
    shares = []
    foveate.upscale(photo(), progress=shares.append)
    assert len(shares) > 5
    assert np.diff(shares).min() > -1e-9
    assert shares[-1] == 1


def test_progress_can_cancel():
    def cancel(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        foveate.upscale(photo(200, 200), progress=cancel, threads=3)


@pytest.mark.parametrize("area", [(0, 0, 97, 80), (-1, 0, 5, 5), (5, 5, 5, 9), (9, 9, 3, 3)])
def test_a_rectangle_outside_the_result_is_refused(area):
    with pytest.raises(foveate.OptionError, match="96x80"):
        foveate.analyse(photo()).render(area)
