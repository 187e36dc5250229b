from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import skimage.data
from samples import difference, photo, saved

import foveate
from foveate.compute.workers import Workers
from foveate.pipeline.resolve import resolve
from foveate.training.crops import Crops
from foveate.training.restoration.examples import SIDE, SLACK, WornExamples, _with_tones_of
from foveate.training.restoration.learn import learn_from_teacher
from foveate.training.upscaler.config import TrainingConfig

pytest.importorskip("torch")
pytest.importorskip("onnx")

import torch
from networks import write_network

from foveate.training.restoration.loss import _excess_weave, _grid
from foveate.training.upscaler import descent


@pytest.mark.usefixtures("random_imagenet")
def test_a_student_comes_nearer_to_its_teacher_and_gets_early_exits(tmp_path, monkeypatch):
    clock = count()
    monkeypatch.setattr(descent, "monotonic", lambda: next(clock))
    monkeypatch.setattr(descent, "WARM_UP_STEPS", 6)
    names = "astronaut", "chelsea", "coffee"
    paths = [saved(tmp_path / f"{n}.png", getattr(skimage.data, n)()[:200, :200]) for n in names]
    teacher = str(write_network(tmp_path / "t.onnx"))
    config = TrainingConfig(
        minutes=0.2, start="nothing", atoms=16, steps=4, teacher=teacher, rate_scale=3
    )
    learnt = learn_from_teacher(paths, config, tmp_path / "checkpoint", Workers())
    assert learnt.after > learnt.before + 0.3
    assert learnt.model.exit_predictor.exits.tolist() == [1, 2, 4]
    assert not learnt.model.response.any()
    assert "t.onnx" in learnt.model.training
    with pytest.raises(foveate.OptionError, match="teacher's scale is 2"):
        learn_from_teacher(paths, replace(config, scale=3), tmp_path / "other", Workers())


def test_an_examples_input_and_both_targets_line_up():
    (teacher,) = resolve(foveate.Options()).upscalers("pixel").passes(2)
    pool, random = [photo(300, 300)], np.random.default_rng(0)
    examples = WornExamples(Crops(pool, 2 * (SIDE + SLACK)), Crops(pool, SIDE), teacher, 8)
    drawn = [examples.draw(random) for _ in range(20)]
    taught, true = np.split(np.stack([each.original for each in drawn]), 2, 3)
    assert difference(taught[:, ::2, ::2], [255 * each.small for each in drawn]).mean() < 1.5
    shifts = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]
    errors = [
        np.square(difference(taught, np.roll(true, shift, (1, 2)))).mean() for shift in shifts
    ]
    assert np.argmin(errors) == 0
    assert np.unique([each.depth for each in drawn]).tolist() == [2, 4, 8]


def test_a_woven_grid_costs_more_than_grain_of_the_same_strength():
    torch.manual_seed(0)
    grid, grain = torch.randn(1, 3, 4, 4).repeat(1, 1, 48, 48), torch.randn(1, 3, 192, 192)
    assert _grid(grid, 4) > 8 * _grid(grain, 4)
    assert _grid(torch.ones_like(grid), 4) == 0


def test_patches_of_weave_cost_more_than_grain_though_they_cancel_over_the_picture():
    torch.manual_seed(0)
    grain, other = 0.02 * torch.randn(2, 1, 3, 192, 192)
    signs = torch.tensor([[1.0, -1], [-1, 1]]).repeat(3, 3).kron(torch.ones(32, 32))
    weave = 0.02 * torch.randn(1, 3, 4, 4).repeat(1, 1, 48, 48) * signs
    assert _excess_weave(weave, grain, 4) > 8 * _excess_weave(other, grain, 4)


def test_a_teachers_shift_of_tone_is_not_passed_on():
    truth = photo(2 * SIDE, 2 * SIDE) // 2 + 20
    assert np.array_equal(_with_tones_of(truth, truth - np.uint8([4, 3, 0]), 2), truth)
