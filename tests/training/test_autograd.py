from dataclasses import replace

import numpy as np
import pytest
import twin
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import difference, photo, random_model, run, saved

import foveate
from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.models import bundled_model
from foveate.training.crops import Crops
from foveate.training.upscaler.examples import Examples
from foveate.upscalers.lista.depth import block_depth

pytest.importorskip("torch", reason="the train extra is not installed")

import torch

from foveate.training.upscaler import descent, exits, replay
from foveate.training.upscaler.autograd.function import WinogradListaModule
from foveate.upscalers.lista.module import ListaModule


@settings(max_examples=12)
@given(
    scale=st.integers(2, 5),
    atoms=st.sampled_from([16, 48, 64]),
    steps=st.integers(1, 4),
    grid=st.tuples(st.integers(1, 3), st.integers(1, 6), st.integers(1, 6)),
    deepest=st.integers(0, 5),
)
def test_the_result_and_every_gradient_match_pytorch(scale, atoms, steps, grid, deepest):
    torch.manual_seed(0)
    intake, feedback = np.random.default_rng(0).normal(0.2, 0.2, (2, steps, atoms))
    model = replace(random_model(scale, atoms, steps), intake=intake, feedback=feedback)
    count, rows, columns = grid
    x, degradation = torch.rand(count, 3, 4 * rows, 4 * columns) - 0.5, torch.rand(count, 3)
    depth = torch.randint(-1, deepest + 1, (count, 1, rows, columns))
    gradients = torch.randn(count, 3 * scale**2, 4 * rows, 4 * columns)

    def both(lista):
        detail = lista(x, degradation, depth)
        weights = list(lista.parameters())
        return detail.detach(), *torch.autograd.grad(
            detail, weights, gradients, materialize_grads=True
        )

    # A code that rounding moves across zero changes a gradient by a little more than rounding.
    for ours, theirs in zip(
        both(WinogradListaModule(model)), both(ListaModule(model)), strict=True
    ):
        assert (ours - theirs).norm() <= 5e-3 * theirs.norm()


def test_threads_share_a_batch_without_changing_its_gradient():
    model, cpu = random_model(), torch.device("cpu")
    examples = Examples(Crops([photo(200, 200)], 32), 2, 0.5)
    batch = replay.as_batch(next(iter(replay.ExampleDataset(examples, model, 13, [0]))), cpu)
    gradients = []
    for shares in (1, 3):
        trainer = descent._Trainer(model, cpu, shares)
        trainer.step(batch)
        gradients.append(torch.cat([weight.grad.ravel() for weight in trainer.lista.parameters()]))
    assert (gradients[0] - gradients[1]).norm() < 1e-4 * gradients[0].norm()


def test_the_exit_predictor_is_exported_as_pytorch_computes_it():
    torch.manual_seed(0)
    network, luma, degradation = (
        exits.ExitNetwork(),
        photo()[..., 1].astype(np.float32),
        torch.rand(1, 3),
    )
    network.response.data.normal_()
    logs = network(torch.tensor(luma)[None, None], degradation)[0].detach().permute(1, 2, 0)
    expected = twin.predicted_logs(luma, network.exit_predictor((0, 3)), degradation[0].numpy())
    assert difference(logs.numpy(), expected).max() < 1e-4


def test_a_learnt_exit_predictor_skips_what_is_flat_and_runs_on_edges():
    squares = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    picture = squares.repeat(47, 0).repeat(47, 1)
    examples = Examples(Crops([picture], 48), 2, 0)
    model = exits.with_exit_predictor(bundled_model(2, "fast"), (-1, 0, 14), examples, 320, 0)
    edge = np.full((48, 96, 3), 60, np.uint8)
    edge[:, 70:] = 220
    depth = block_depth(edge, replace(model, compute_budget=[0.5]), 2, Degradation(), Workers())
    assert (depth[3:-3, 17] == 14).all()
    assert (depth[3:-3, 3:12] == -1).all()


def test_the_command_learns_the_exits_that_it_is_given_and_refuses_others(tmp_path):
    for index in range(2):
        saved(tmp_path / "in" / f"{index}.png", np.roll(photo(200, 200), 40 * index, 1))
    foveate.save_model(random_model(), tmp_path / "start")
    command = ("learn", "upscaler", "in", "-o", "m", "--start", "start", "--minutes", 0.02)
    refused = run(*command, "--exit", 3, cwd=tmp_path)
    assert (refused.returncode, "from 0 to 2" in refused.stderr) == (2, True)
    done = run(*command, "--exit", 2, "--exit", 0, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert foveate.load_model(tmp_path / "m").exit_predictor.exits.tolist() == [-1, 0, 2, 3]
