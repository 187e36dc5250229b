from dataclasses import replace

import numpy as np
import pytest
import twin
from samples import difference, photo, random_exit_predictor, random_model

from foveate.training.crops import Crops
from foveate.training.upscaler.examples import Examples
from foveate.training.upscaler.shaping import with_atoms, with_steps


@pytest.fixture
def random():
    return np.random.default_rng(0)


def result(model):
    return twin.upscale(photo(24, 20) / 255, model)


def test_added_atoms_change_nothing_and_are_the_first_to_be_pruned(random):
    model, examples = random_model(), Examples(Crops([photo(90, 90)], 64), 2, 0.5)
    trials = [examples.draw(random) for _ in range(4)]
    wide = with_atoms(model, 32, trials, random)
    assert wide.atoms == 32
    assert difference(result(wide), result(model)).max() < 1e-6

    silent = replace(wide, thresholds=wide.thresholds - 99 * (np.arange(32) >= 16))
    pruned = with_atoms(silent, 16, trials, random)
    assert pruned.atoms == 16
    assert difference(result(pruned), result(model)).max() < 1e-6


@pytest.mark.parametrize(("steps", "kept"), [(2, [0, 2]), (6, [0, 0, 1, 2, 2, 3])])
def test_steps_are_repeated_or_left_out_with_their_thresholds(steps, kept):
    model = random_model(steps=4)
    changed = with_steps(model, steps)
    assert np.array_equal(changed.inhibition, model.inhibition[kept])
    assert np.array_equal(changed.thresholds[0], model.thresholds[0])
    assert np.array_equal(changed.thresholds[1:], model.thresholds[1:][kept])


def test_other_steps_lose_the_exit_predictor_since_its_exits_are_gone():
    model = replace(random_model(steps=4), exit_predictor=random_exit_predictor(0, 4))
    assert with_steps(model, 6).exit_predictor is None


def test_examples_say_what_was_done_to_them(random):
    examples = Examples(Crops([photo(200, 200)], 64), 2, 0.5, tolerance=2)
    drawn = [examples.draw(random) for _ in range(60)]
    errors = [
        difference(255 * each.small, twin.pillow_resize(each.original, (32, 32))).mean()
        for each in drawn
    ]
    told = np.array([each.degradation.vector.any() for each in drawn])
    assert np.max(errors, where=~told, initial=0) < 0.5 < np.median(np.compress(told, errors))
    assert 1.5 < np.median([each.tolerance for each in drawn]) < 2.5


def test_what_a_teacher_makes_stands_for_the_original(random):
    teacher = random_model()
    examples = Examples(Crops([photo(90, 90)], 32), 2, 0.5, teacher=teacher)
    for each in (examples.draw(random) for _ in range(6)):
        expected = 255 * twin.upscale(each.small, teacher, 0, each.degradation.vector)
        assert difference(each.original, expected).max() < 0.6
