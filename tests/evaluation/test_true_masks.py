"""Mid-grey is unlabelled scenery in a true mask, and half of the subject in any other."""

import numpy as np
import pytest
from samples import photo, saved

import foveate
from foveate.compute.workers import Workers
from foveate.evaluation.subjects import read_truth, score_subject
from foveate.image.geometry import Size
from foveate.io.limits import Limits
from foveate.options import Options
from foveate.pipeline.resolve import resolve
from foveate.training.classes.examples import read_examples
from foveate.training.masked import masked_pictures

PICTURE = photo(96, 64)


def bands(*levels):
    return np.tile(np.repeat(np.uint8(levels), 96 // len(levels)), (64, 1))


@pytest.mark.parametrize(
    ("painted", "true", "taught"),
    [
        ((0, 128, 255), (0, 0, 255), (0, 0, 1)),
        ((128, 255), (0, 255), (0, 1)),
        ((0, 127, 255), (0, 0, 255), (0, 0, 1)),
        ((0, 64, 128, 255), (0, 64, 128, 255), (0, 0, 0, 1)),
        ((0, 128, 200, 255), (0, 128, 200, 255), (0, 0, 1, 1)),
    ],
)
def test_scoring_and_learning_read_a_true_mask_alike(tmp_path, painted, true, taught):
    source, mask = saved(tmp_path / "a.png", PICTURE), saved(tmp_path / "m/a.png", bands(*painted))
    assert np.allclose(read_truth(mask, Size(96, 64), Limits()) * 255, bands(*true))
    (pair,) = masked_pictures([source], mask.parent)
    assert np.array_equal(pair[..., 3], bands(*true))
    (example,) = read_examples([source], mask.parent, Workers())
    assert np.array_equal(example.mask, bands(*taught))


def test_a_given_mask_is_scored_as_it_cuts_out(tmp_path):
    source, mask = saved(tmp_path / "a.png", PICTURE), saved(tmp_path / "m.png", bands(0, 128, 255))
    assert np.array_equal(foveate.cutout(PICTURE, mask=mask)[..., 3], bands(0, 128, 255))
    score, _ = score_subject(source, mask, resolve(Options(mask=mask)))
    assert score.mae == pytest.approx(128 / 255 / 3)
