from dataclasses import replace

import numpy as np
import pytest
import twin
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import difference, photo, random_model, run, saved

import foveate
from foveate.compute.workers import Workers
from foveate.models import bundled_model
from foveate.training.crops import Crops
from foveate.training.examples import Examples
from foveate.upscaling.damage import Damage
from foveate.upscaling.depth import block_depth

torch = pytest.importorskip("torch", reason="the train extra is not installed")

from foveate.training import descent, foresight, stock  # noqa: E402
from foveate.upscaling.coder import Coder  # noqa: E402
from foveate.upscaling.tape import TapedCoder  # noqa: E402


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
    x, damage = torch.rand(count, 3, 4 * rows, 4 * columns) - 0.5, torch.rand(count, 4)
    depth = torch.randint(-1, deepest + 1, (count, 1, rows, columns))
    slopes = torch.randn(count, 3 * scale**2, 4 * rows, 4 * columns)

    def both(coder):
        detail = coder(x, damage, depth)
        weights = list(coder.parameters())
        return detail.detach(), *torch.autograd.grad(
            detail, weights, slopes, materialize_grads=True
        )

    # A code that rounding moves across zero changes a gradient by a little more than rounding.
    for ours, theirs in zip(both(TapedCoder(model)), both(Coder(model)), strict=True):
        assert (ours - theirs).norm() <= 5e-3 * theirs.norm()


def test_threads_share_a_batch_without_changing_its_gradient():
    model, cpu = random_model(), torch.device("cpu")
    examples = Examples(Crops([photo(200, 200)], 32), 2, 0.5)
    batch = stock.as_batch(next(iter(stock.Deliveries(examples, model, 13, [0]))), cpu)
    slopes = []
    for shares in (1, 3):
        trainer = descent._Trainer(model, cpu, shares)
        trainer.step(batch)
        slopes.append(torch.cat([weight.grad.ravel() for weight in trainer.coder.parameters()]))
    assert (slopes[0] - slopes[1]).norm() < 1e-4 * slopes[0].norm()


def test_the_foresight_is_exported_as_pytorch_computes_it():
    torch.manual_seed(0)
    network, luma, damage = (
        foresight.Network(),
        photo()[..., 1].astype(np.float32),
        torch.rand(1, 4),
    )
    network.response.data.normal_()
    logs = network(torch.tensor(luma)[None, None], damage)[0].detach().permute(1, 2, 0)
    expected = twin.foreseen_logs(luma, network.foresight((0, 3)), damage[0].numpy())
    assert difference(logs.numpy(), expected).max() < 1e-4


def test_a_learnt_foresight_skips_what_is_flat_and_runs_on_edges():
    squares = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    picture = squares.repeat(47, 0).repeat(47, 1)
    examples = Examples(Crops([picture], 48), 2, 0)
    model = foresight.with_foresight(bundled_model(2, "fast"), (-1, 0, 14), examples, 320, 0)
    edge = np.full((48, 96, 3), 60, np.uint8)
    edge[:, 70:] = 220
    depth = block_depth(edge, replace(model, appetite=[0.5]), 2, Damage(), Workers())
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
    assert foveate.load_model(tmp_path / "m").foresight.exits.tolist() == [-1, 0, 2, 3]
