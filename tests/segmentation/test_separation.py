import numpy as np
import pytest
from samples import DATA, ROOT, disc, needs_data, psnr
from sklearn.linear_model import Lasso

from foveate.compute.workers import Workers
from foveate.errors import OptionError, PictureError
from foveate.evaluation.masks import iou
from foveate.image.layers import Layer
from foveate.models.classes import ANIMALS, ClassModel, bundled_class
from foveate.models.file import model_digest, read_model, write_model
from foveate.segmentation import exact
from foveate.segmentation.atoms import atom_histogram
from foveate.sparse import projected_gradient
from foveate.training.classes.exact import learn_exact_class, reduced_example
from foveate.training.classes.examples import MaskedExample
from foveate.upscalers.scsr.solver import restored


def striped(shift=0, slope=(1, 0), seed=0):
    """A red disc with stripes one way, on green with level stripes."""
    mask = np.roll(disc(144, 120, 42), shift, 1).astype(np.float32)
    y, x = np.mgrid[:120, :144]
    figure, ground = (
        np.array(colour) + 12 * np.sin(wave / 2.2)[..., None]
        for colour, wave in (((190, 90, 90), slope[0] * x + slope[1] * y), ((60, 150, 60), y))
    )
    noise = np.random.default_rng(seed).normal(0, 2, figure.shape)
    return MaskedExample(
        (np.where(mask[..., None] > 0.5, figure, ground) + noise).astype(np.uint8), mask
    )


def learnt(slope=(1, 0), **settings):
    examples = [striped(shift, slope) for shift in (-9, 14)]
    return learn_exact_class(examples, "disc", atoms=24, workers=Workers(), **settings)


@pytest.fixture(scope="module")
def model():
    return learnt()


@pytest.mark.parametrize(("method", "rule"), exact.TUNINGS)
def test_every_method_and_rule_finds_a_texture(model, method, rule):
    pair, truth = reduced_example(striped(22, seed=1))
    found = exact.separate(pair.reduced, [model], method=method, rule=rule, workers=Workers())
    assert iou(found.figure, truth) > 0.7
    assert iou(found.probability, truth) > 0.9
    assert all(len(set(found.figure[found.segments == n])) == 1 for n in np.unique(found.segments))


def test_several_classes_find_any_of_their_objects(model):
    slanted = learnt(slope=(0.7, 0.7))
    for slope in (1, 0), (0.7, 0.7):
        pair, truth = reduced_example(striped(22, slope, seed=1))
        found = exact.separate(pair.reduced, [model, slanted], workers=Workers())
        assert iou(found.probability, truth) > 0.9


@pytest.mark.parametrize("rule", ["coefficients", "error"])
def test_shares_are_the_papers_rules_on_the_codes_of_plain_solvers(rule):
    normal = np.random.default_rng(0).normal
    features, *sides = (normal(size=(n, 8)).astype(np.float32) / 3 for n in (30, 12, 12))
    labels = np.arange(30) // 10

    def evidence(rows, codes):
        if rule == "coefficients":
            return [abs(part).sum(1) for part in codes]
        return [((rows - codes[side] @ sides[side]) ** 2).sum(1) for side in (1, 0)]

    lasso = Lasso(0.1 / 8, fit_intercept=False, tol=1e-7, max_iter=100_000)
    codes = lasso.fit(np.vstack(sides).T.astype(float), features.T).coef_
    figure, ground = evidence(features, np.hsplit(codes, 2))
    voted = exact.voted_shares(features, labels, sides, 0.1, rule, Workers())
    assert voted == pytest.approx((figure > ground).reshape(3, 10).mean(1))

    radius = exact.grouped_codes(features, labels, sides, 0.1).norms[0].sum()
    codes = projected_gradient(features[:10], sides, radius, steps=2000)
    figure, ground = np.sum(evidence(features[:10], codes), 1)
    grouped = exact.grouped_shares(features, labels, sides, 0.1, rule, Workers())
    assert grouped[0] == pytest.approx(figure / (figure + ground), abs=0.02)


@pytest.mark.parametrize("method", ["voting", "grouped"])
@pytest.mark.parametrize("size", [(1, 1), (2, 300), (900, 1200)])
def test_a_flat_picture_of_any_size_has_no_figure(model, method, size):
    flat = np.full((*size, 3), 128, np.uint8)
    found = exact.separate(flat, [model], method=method, workers=Workers())
    assert found.probability.shape == size
    assert not found.probability.any()
    assert max(found.segments.shape) <= exact.SIDE


def test_the_object_is_restored_best_by_its_own_dictionary(model):
    example = striped(22, seed=1)
    pair, inside = reduced_example(example)[0], np.roll(disc(144, 120, 30), 22, 1) > 0.5
    own, other = (
        psnr(restored(Layer.of(pair.reduced), part).whole()[inside], pair.original[inside])
        for part in (model.restorer, model.dictionaries.ground)
    )
    assert own > other + 0.1


def test_a_class_is_seeded_and_survives_saving(model, tmp_path):
    write_model(model, tmp_path / "disc")
    again = read_model(tmp_path / "disc", ClassModel)
    assert (again.solver, again.restorer.scale) == ("exact", 3)
    assert model_digest(again) == model_digest(learnt()) != model_digest(learnt(seed=1))


def test_the_histogram_counts_each_atom_and_parts_unlike_dictionaries(model):
    counts = atom_histogram(model)
    assert counts.shape == (2, 20)
    assert counts.sum(1).tolist() == [24, 24]
    assert counts.min(0).sum() < 12


def test_what_cannot_work_is_refused(model):
    picture = striped().picture
    with pytest.raises(OptionError, match="voting or grouped"):
        exact.separate(picture, [model], method="guess", workers=Workers())
    with pytest.raises(OptionError, match="--solver exact"):
        exact.separate(picture, [bundled_class("cow")], workers=Workers())
    with pytest.raises(PictureError, match="too little texture"):
        learn_exact_class([MaskedExample(picture * 0, striped().mask)], "disc", workers=Workers())


@pytest.mark.slow
@needs_data
def test_the_default_method_reaches_the_target(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from reproduction.classes import example, split

    means = []
    for name in ANIMALS:
        training, tests = split(DATA, name)
        model = learn_exact_class(map(example, training), name, workers=Workers(2))
        scores = [
            iou(exact.separate(pair.reduced, [model], workers=Workers(2)).probability, truth)
            for pair, truth in map(reduced_example, map(example, tests))
        ]
        means.append(np.mean(scores))
    assert np.mean(means) >= 0.6
