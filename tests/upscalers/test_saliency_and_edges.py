import numpy as np
import pytest
from samples import disc, photo
from skimage.color import rgb2lab

from foveate.upscalers.scsr.edges import edge_regions
from foveate.upscalers.scsr.saliency import (
    colour_segments,
    hill_climbing_seeds,
    saliency,
    salient_regions,
)


def test_saliency_is_the_contrast_with_three_neighbourhoods():
    picture = photo(40, 32)
    lab, plain = rgb2lab(picture), np.zeros((32, 40))
    for side in 5, 9, 17:
        wide = np.pad(lab, [(side // 2,) * 2] * 2 + [(0, 0)], "symmetric")
        for y, x in np.ndindex(32, 40):
            plain[y, x] += np.linalg.norm(lab[y, x] - wide[y : y + side, x : x + side].mean((0, 1)))
    assert saliency(picture) == pytest.approx(plain / plain.max(), abs=1e-4)


def test_hill_climbing_finds_one_seed_for_each_heap_of_colours():
    heaps = np.array([[10, -40, 0], [50, 40, 60], [90, 0, -60]])
    colours = np.random.default_rng(0).normal(heaps, 3, (500, 3, 3)).reshape(-1, 3)
    assert hill_climbing_seeds(colours) == pytest.approx(heaps, abs=12)


def test_a_coloured_disc_on_grain_is_one_segment_and_is_salient():
    inside = disc(80, 64, 9) > 0.5
    grain = np.random.default_rng(0).integers(6, size=(64, 80, 3))
    picture = (np.where(inside[..., None], (200, 40, 40), (60, 110, 60)) + grain).astype(np.uint8)
    assert np.array_equal(colour_segments(picture), inside)
    assert np.array_equal(salient_regions(picture), inside)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (20, 30)])
def test_a_flat_picture_has_no_regions(shape):
    assert not salient_regions(np.full((*shape, 3), 200, np.uint8)).any()
    assert not edge_regions(np.full(shape, 0.8)).any()


@pytest.mark.parametrize("width", [1, 3, 7])
def test_an_edge_region_has_the_width_asked_for(width):
    step = np.tile(np.clip(np.arange(30) - 14, 0, 2) / 2, (20, 1))
    assert np.flatnonzero(edge_regions(step, width)[10]).tolist() == [
        15 + i - width // 2 for i in range(width)
    ]
