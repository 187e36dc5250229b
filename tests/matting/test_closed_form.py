import numpy as np
import pytest
from PIL import Image
from samples import DATA, difference, disc, needs_data, photo

from foveate.compute.workers import Workers
from foveate.matting.closed_form import Fit, closed_form, solved


def laplacian(picture, epsilon):
    """Equation 12 of Levin et al., as a dense matrix."""
    height, width = picture.shape[:2]
    index = np.arange(height * width).reshape(height, width)
    matrix = np.zeros((index.size, index.size))
    for y, x in np.ndindex(height - 2, width - 2):
        window = index[y : y + 3, x : x + 3].ravel()
        centred = picture.reshape(-1, 3)[window] - picture.reshape(-1, 3)[window].mean(0)
        spread = centred.T @ centred + epsilon * np.eye(3)
        affinity = 1 / 9 + centred @ np.linalg.solve(spread, centred.T)
        matrix[np.ix_(window, window)] += np.eye(9) - affinity
    return matrix


def trimap_of(alpha):
    return np.select([alpha == 0, alpha == 1], [0, 255], 128).astype(np.uint8)


def composite(width=96, height=80):
    """A soft disc of one photograph, tinted, over another; and its alpha."""
    alpha, texture = disc(width, height, height / 3, softness=6), photo(width, height) / 4
    front, back = texture + np.array([180, 90, 40]), texture[::-1, ::-1] + np.array([20, 80, 170])
    return np.rint(back + alpha[..., None] * (front - back)).astype(np.uint8), alpha


@pytest.mark.parametrize("seed", range(6))
def test_the_solver_matches_a_dense_solution(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(3, 14), random.integers(3, 40)
    picture = photo(width, height) / 255
    guess, pull = random.random((height, width)), random.uniform(0.001, 0.1, (height, width))
    unknown, epsilon = random.random((height, width)) < 0.8, 10.0 ** -random.integers(3, 8)
    matrix, free, expected = laplacian(picture, epsilon), unknown.ravel(), guess.flatten()
    system = (matrix + np.diag(pull.ravel()))[np.ix_(free, free)]
    expected[free] -= np.linalg.solve(system, (matrix @ expected)[free])
    alpha = solved(picture, guess, unknown, pull, Fit(epsilon, 1e-6, 500), Workers())
    assert difference(alpha.ravel(), expected.clip(0, 1)).max() < 2e-3


def test_a_band_recovers_the_alpha_of_a_composite():
    picture, truth = composite()
    trimap = trimap_of(disc(96, 80, 80 / 3, softness=16))
    alpha = closed_form(picture, trimap, Workers())
    assert alpha.dtype == np.float32
    assert difference(alpha, truth)[trimap == 128].mean() < 0.02
    assert np.array_equal(alpha[trimap != 128], truth[trimap != 128])


def test_two_thin_scribbles_are_enough():
    picture, truth = composite()
    trimap = np.full(truth.shape, 7, np.uint8)
    trimap[41, 30:66], trimap[3, 5:90] = 255, 0
    assert difference(closed_form(picture, trimap, Workers()), truth).mean() < 0.03


@pytest.mark.parametrize(
    "recast",
    [lambda grey: grey, lambda grey: grey * np.uint16(257), lambda grey: grey / np.float32(255)],
)
def test_grey_of_any_depth_is_matted_as_its_colour_copy_is(recast):
    picture, truth = composite()
    grey, trimap = picture[..., :1], trimap_of(truth)
    expected = closed_form(grey.repeat(3, 2), trimap, Workers())
    assert difference(closed_form(recast(grey), trimap, Workers()), expected).max() < 0.01


@pytest.mark.parametrize(("known", "expected"), [(0, 0), (255, 1), (128, 0)])
def test_one_kind_of_known_pixel_fills_the_picture(known, expected):
    trimap = np.full((40, 48), 128, np.uint8)
    trimap[:5] = known
    assert (closed_form(photo(), trimap, Workers()) == expected).all()


@pytest.mark.parametrize("shape", [(1, 3), (2, 3000), (3000, 1), (3, 3), (70, 70)])
def test_flat_and_thin_pictures_give_an_alpha_in_range(shape):
    trimap = np.full(shape, 128, np.uint8)
    trimap[0, 0], trimap[-1, -1] = 0, 255
    alpha = closed_form(np.full((*shape, 3), 90, np.uint8), trimap, Workers())
    assert (alpha.min(), alpha.max(), alpha[0, 0], alpha[-1, -1]) == (0, 1, 0, 1)


def test_a_report_cancels_the_solver():
    def cancel(share):
        raise KeyboardInterrupt

    picture, truth = composite()
    with pytest.raises(KeyboardInterrupt):
        closed_form(picture, trimap_of(truth), Workers(1, cancel))


@pytest.mark.slow
@needs_data
def test_the_error_is_within_two_percent_of_pymattings():
    from pymatting import estimate_alpha_cf

    ours = theirs = 0
    for path in (DATA / "matting" / "images").iterdir():
        picture = np.array(Image.open(path).convert("RGB"))
        trimap, truth = (
            np.array(Image.open(DATA / "matting" / folder / path.name).convert("L"))
            for folder in ("trimaps", "alpha")
        )
        ours += difference(closed_form(picture, trimap, Workers()), truth / 255).sum()
        theirs += difference(estimate_alpha_cf(picture / 255, trimap / 255), truth / 255).sum()
    assert 0 < ours <= 1.02 * theirs
