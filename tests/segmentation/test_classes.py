import numpy as np
import pytest
from backbone import needs_backbone
from samples import DATA, ROOT, disc, needs_data, pixels

import foveate
from foveate.compute.workers import Workers
from foveate.errors import ModelError, PictureError
from foveate.evaluation.masks import iou
from foveate.models.classes import ANIMALS, ClassModel, bundled_class, bundled_things
from foveate.models.file import model_digest, read_model, write_arrays, write_model
from foveate.segmentation.classes import class_probability
from foveate.segmentation.dinov2.descriptors import Descriptors
from foveate.training.classes.learn import learn_class

CELL = 6
LEFT, RIGHT = (np.roll(disc(24, 16, 5.5), shift, 1) > 0.5 for shift in (-5, 5))
FUR, DOG, CAT, GRASS = np.random.default_rng(0).normal(size=(4, 384)) / 384**0.5
KINDS = {
    "dog": ((0.8 * FUR + 0.6 * DOG), (200, 120, 40)),
    "cat": ((0.8 * FUR + 0.6 * CAT), (60, 60, 60)),
    "thing": (bundled_things()[3], (40, 40, 220)),
}


def scene(seed=0, **places):
    """A picture of flat colours on grass, and made-up descriptors of it."""
    grid, picture = np.tile(GRASS, (16, 24, 1)), np.full((16, 24, 3), (40, 160, 40), np.uint8)
    for kind, place in places.items():
        grid[place], picture[place] = KINDS[kind]
    grid += np.random.default_rng(seed).normal(0, 0.02, grid.shape)
    return picture.repeat(CELL, 0).repeat(CELL, 1), grid.astype(np.float32)


def learnt(**settings):
    examples = [(scene(seed, dog=LEFT)[1], LEFT.astype(np.float32)) for seed in (1, 2)]
    return learn_class(examples, "dog", **settings)


def found(model, **places):
    picture, grid = scene(**places)
    probability = class_probability(picture, Descriptors(grid[None]), model, Workers())
    assert (probability.dtype, probability.shape) == (np.float32, picture.shape[:2])
    return probability[CELL // 2 :: CELL, CELL // 2 :: CELL]


@pytest.fixture(scope="module")
def dog():
    return learnt()


def test_a_class_is_told_from_things_that_its_examples_never_showed(dog):
    assert iou(found(dog, dog=RIGHT, thing=LEFT & ~RIGHT), RIGHT) > 0.95


@pytest.mark.parametrize("places", [{}, {"thing": LEFT}])
def test_without_the_class_the_probability_is_zero(dog, places):
    assert not found(dog, **places).any()


def test_pictures_without_the_class_teach_it_to_refuse_a_lookalike(dog):
    wary = learnt(without=[scene(3, cat=RIGHT)[1], scene(4)[1]])
    assert iou(found(dog, cat=LEFT), LEFT) > 0.9
    assert not found(wary, cat=LEFT).any()
    assert iou(found(wary, cat=LEFT, dog=RIGHT), RIGHT) > 0.85  # though they touch


def test_learning_is_seeded(dog):
    assert model_digest(learnt()) == model_digest(dog) != model_digest(learnt(seed=1))


@pytest.mark.parametrize(("level", "message"), [(0, "no subject"), (1, "no background")])
def test_masks_of_one_colour_are_refused(level, message):
    with pytest.raises(PictureError, match=message):
        learn_class([(scene()[1], np.full((16, 24), level, np.float32))], "dog")


def test_a_saved_class_does_the_same(dog, tmp_path):
    write_model(dog, tmp_path / "dog")
    again = read_model(tmp_path / "dog", ClassModel)
    assert (again.name, again.solver, again.restorer) == ("dog", "unrolled", None)
    assert np.array_equal(found(again, dog=RIGHT), found(dog, dog=RIGHT))


@pytest.mark.parametrize(
    ("arrays", "settings", "message"),
    [
        ({"basis": np.ones((384, 3))}, {}, "basis has shape"),
        ({"atoms": np.ones((1, 4, 20))}, {}, "atoms cannot"),
        ({"centre": np.full(384, np.nan)}, {}, "not finite"),
        ({}, {"name": "\x1b[2J"}, "printable"),
        ({}, {"name": 7}, "printable"),
        ({}, {"solver": "exact"}, "has no figure_low"),
        ({}, {"solver": "other"}, "upgrade"),
    ],
)
def test_a_damaged_class_is_refused(dog, tmp_path, arrays, settings, message):
    parts = dog.arrays() | arrays, dog.settings() | settings
    write_arrays(tmp_path / "bad", "class", *parts, "", overwrite=False)
    with pytest.raises(ModelError, match=message):
        read_model(tmp_path / "bad", ClassModel)


@pytest.mark.parametrize("name", ANIMALS)
def test_bundled_classes_carry_their_names_and_terms(name):
    assert bundled_class(name).name == name
    assert "non-commercial" in bundled_class(name).training


@needs_backbone
def test_the_cat_is_a_cat_and_nothing_else():
    picture = pixels(ROOT / "examples" / "cat.jpg")
    assert foveate.find_subject(picture, "cat").mean() > 0.5
    with pytest.raises(foveate.NoSubjectError, match="no dog or cow"):
        foveate.cutout(picture, subject=["dog", "cow"])


@needs_backbone
@needs_data
def test_a_dog_is_found_without_the_people_beside_it():
    folder = DATA / "classes" / "dog"
    alpha = foveate.find_subject(pixels(folder / "images" / "16_22_s.jpg"), "dog")
    assert iou(alpha, pixels(folder / "masks" / "16_22_s.png") == 255) > 0.6


@pytest.mark.slow
@needs_backbone
@needs_data
def test_five_examples_reach_the_target(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from reproduction import classes

    means = []
    for name in ANIMALS:
        training, tests = classes.split(DATA, name)
        model = classes.learnt(name, training[:5], [])
        means.append(np.mean([classes.matted_iou(path, model) for path in tests]))
    assert np.mean(means) >= 0.85
