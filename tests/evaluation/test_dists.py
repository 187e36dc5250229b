import json
from importlib.util import find_spec

import numpy as np
import pytest
from click.testing import CliRunner
from samples import photo, saved

from foveate.cli.evaluate import evaluate

pytest.importorskip("torch")

import torch

from foveate.evaluation import dists
from foveate.evaluation.imagenet import vgg_features

pytestmark = [
    pytest.mark.usefixtures("random_imagenet"),
    pytest.mark.skipif(not find_spec("DISTS_pytorch"), reason="the train extra is not installed"),
]


def test_it_follows_the_papers_formula_with_its_authors_weights():
    a, b = photo(48, 32), photo(50, 32)[:, 2:]
    pair = torch.tensor(np.stack([a, b])).permute(0, 3, 1, 2) / 255
    stages = [pair, *vgg_features(pair, dists._l2_pooled, torch.float32)]
    channels = [
        both for stage in stages for both in stage.flatten(2).transpose(0, 1).double().numpy()
    ]
    texture = [
        (2 * x.mean() * y.mean() + 1e-6) / (x.mean() ** 2 + y.mean() ** 2 + 1e-6)
        for x, y in channels
    ]
    structure = [
        (2 * np.cov(x, y, bias=True)[0, 1] + 1e-6) / (x.var() + y.var() + 1e-6) for x, y in channels
    ]
    (folder,) = find_spec("DISTS_pytorch").submodule_search_locations
    stored = torch.load(f"{folder}/weights.pt", weights_only=True)
    alpha, beta = (stored[name].detach().numpy().ravel() for name in ("alpha", "beta"))
    expected = 1 - (alpha @ texture + beta @ structure) / (alpha.sum() + beta.sum())
    assert expected > 0.01
    assert dists.dists(a, b) == pytest.approx(expected, abs=1e-4)
    assert dists.dists(a, a) == pytest.approx(0, abs=1e-5)


def test_the_command_scores_worn_pictures(tmp_path):
    saved(tmp_path / "a.png", photo(96, 96))

    def mean(*flags):
        done = CliRunner().invoke(
            evaluate, [str(tmp_path), "--json", *flags], catch_exceptions=False
        )
        return json.loads(done.stdout)["mean"]["bicubic"]

    clean, worn = mean("--dists"), mean("--dists", "--wear", "1")
    assert worn["psnr"] < clean["psnr"] - 1
    assert worn["dists"] > clean["dists"]
    assert "dists" not in mean()
    assert "DISTS" in CliRunner().invoke(evaluate, [str(tmp_path), "--dists"]).stdout
