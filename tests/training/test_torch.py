from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import pytest
import skimage.data
from samples import (
    difference,
    disc,
    files_in,
    photo,
    random_exit_predictor,
    random_model,
    run,
    saved,
)

import foveate
from foveate.compute.workers import Workers
from foveate.degradation import estimation, sampling
from foveate.image.layers import Layer
from foveate.models.estimator import EstimatorModel
from foveate.training.upscaler.config import TrainingConfig
from foveate.training.upscaler.learn import learn_upscaler

pytest.importorskip("torch", reason="the train extra is not installed")

import torch

from foveate.training.estimator import learn
from foveate.training.upscaler import descent, replay
from foveate.upscalers.lista import module

SMALL = TrainingConfig(minutes=10, start="nothing", atoms=16, steps=2)


@pytest.mark.parametrize("channels", [[1], [0, 1, 2]])
@pytest.mark.parametrize(
    "settings",
    [
        {"scale": 2},
        {"scale": 3, "effort": "fast", "denoise": 5},
        {"scale": 4, "sharpness": -0.4},
        {"mask": disc(101, 30, 12)},
        {"model": random_model(5, 32, 1)},
        {"model": replace(random_model(), exit_predictor=random_exit_predictor(-1, 0, 1, 3))},
    ],
)
def test_the_torch_definition_agrees_with_the_kernel(monkeypatch, settings, channels):
    picture = photo(101, 30)[..., channels] / np.float32(255)
    expected = foveate.upscale(picture, **settings)
    monkeypatch.setattr(
        "foveate.upscalers.lista.upscaler.solver_on",
        lambda _: partial(module.restore, device=torch.device("cpu")),
    )
    monkeypatch.setattr(module, "PANEL", 17)
    assert 0 < difference(foveate.upscale(picture, **settings), expected).max() < 0.05 / 255


def test_a_gpu_that_is_not_there_is_refused():
    with pytest.raises(foveate.OptionError, match="no device cuda:99"):
        foveate.upscale(photo(), device="cuda:99")


@pytest.fixture
def paths(tmp_path):
    return [
        saved(tmp_path / "in" / f"{name}.png", getattr(skimage.data, name)()[:256, :256])
        for name in ("astronaut", "chelsea", "coffee")
    ]


@pytest.fixture
def _two_seconds_a_step(monkeypatch):
    clock = count(step=2)
    monkeypatch.setattr(descent, "monotonic", lambda: next(clock))


@pytest.mark.usefixtures("_two_seconds_a_step")
def test_training_from_nothing_beats_bicubic_and_resumes_where_it_stopped(tmp_path, paths):
    def stop(share):
        if share > 0.55:
            raise KeyboardInterrupt

    checkpoint, shares = tmp_path / "checkpoint", []
    with pytest.raises(KeyboardInterrupt):
        learn_upscaler(paths, SMALL, checkpoint, Workers(1, stop))
    with pytest.raises(foveate.ModelError, match="other pictures or settings"):
        learn_upscaler(paths, replace(SMALL, seed=1), checkpoint, Workers())
    learnt = learn_upscaler(paths, SMALL, checkpoint, Workers(1, shares.append))
    assert 0.45 < shares[0] < 0.56
    assert (learnt.model.atoms, learnt.model.steps) == (16, 2)
    assert learnt.after > learnt.before + 0.5


def test_the_command_trains_for_another_scale_and_leaves_only_the_model(tmp_path):
    for index in range(4):
        saved(tmp_path / "in" / f"{index}.png", np.roll(photo(300, 300), 40 * index, 1))
    foveate.save_model(random_model(), tmp_path / "start")
    done = run(
        "learn",
        "upscaler",
        "in",
        "-o",
        "m",
        "-s",
        3,
        "--start",
        "start",
        "--atoms",
        32,
        "--general",
        "--minutes",
        0.02,
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert foveate.load_model(tmp_path / "m").settings() == {"scale": 3, "atoms": 32, "steps": 3}
    assert [name for name in files_in(tmp_path) if "/" not in name] == ["m", "start"]


def test_the_replay_buffer_keeps_the_latest_examples_and_turns_their_parts_alike():
    def chunk(mark):
        small = torch.zeros(2, 8, 8, 3)
        original, depth = torch.zeros(2, 16, 16, 3, dtype=torch.uint8), torch.zeros(2, 2, 2)
        small[:, 1, 5], original[:, 2:4, 10:12], depth[:, 0, 1] = 0.2, 255, 1
        return [small, original, depth, torch.full((2, 3), mark)]

    torch.manual_seed(0)
    held = replay.ReplayBuffer(chunk(1), 2, torch.device("cpu"))
    assert held.draw(20).degradation.unique().tolist() == [1]
    for mark in (2, 3):
        held.add(chunk(mark))
    batch = held.draw(60)
    assert batch.degradation.unique().tolist() == [2, 3]
    x, missing, depth = (
        np.array(divmod(part[:, 0].flatten(1).argmax(1).numpy(), part.shape[3]))
        for part in batch[:3]
    )
    assert len(set(zip(*x, strict=True))) == 8
    assert np.array_equal(missing // 2, x)
    assert np.array_equal(depth, x // 4)


def test_the_estimator_computes_what_its_torch_definition_does():
    torch.manual_seed(0)
    network, three = (
        learn.EstimatorNetwork(),
        sampling.colours(sampling.candidates(Layer.of(photo(96, 64)))),
    )
    planes = torch.from_numpy(sampling.planes(three))[None]
    network(torch.cat([planes, 2 * planes]))  # moves the normalisation off its starting values
    unused = dict.fromkeys(("head", "head_bias", "softening", "softening_bias"))
    hidden = estimation.hidden_layer(
        estimation.activations(
            three, 2, model := EstimatorModel.from_arrays(network.eval().arrays() | unused)
        ),
        model,
    )
    assert hidden.max() > 0.1
    assert difference(hidden, network(planes)[0].detach()).max() < 1e-4
