import re

import numpy as np
import pytest
from click.testing import CliRunner
from samples import photo, saved

from foveate.cli.learn import learn
from foveate.compute.workers import Workers
from foveate.degradation.synthesis import Degrader
from foveate.errors import FoveateError, ModelError
from foveate.evaluation.protocol import Pair
from foveate.models.dictionaries import DictionaryModel, Patching, bundled_dictionaries
from foveate.models.file import model_digest, read_model, write_arrays, write_model
from foveate.training.dictionaries.patches import sampled


@pytest.fixture
def teach(tmp_path):
    for turn in range(3):
        saved(tmp_path / "sharp" / f"{turn}.png", np.rot90(photo(90, 72), turn))

    def run(name, *flags):
        arguments = ["upscaler", tmp_path / "sharp", "-o", tmp_path / name, *flags]
        return CliRunner().invoke(learn, list(map(str, arguments)), catch_exceptions=False)

    return run


SMALL = ("--solver", "exact", "--atoms", 32, "--patches", 1500)


def test_the_command_learns_a_model_that_beats_bicubic_and_is_repeatable(teach, tmp_path):
    said = teach("a", *SMALL, "-s", 3, "--threads", 1).stderr
    teach("b", *SMALL, "-s", 3, "--threads", 2)
    teach("c", *SMALL, "-s", 3, "--seed", 1)
    a, b, c = (read_model(tmp_path / name, DictionaryModel) for name in "abc")
    scores = {name: float(score) for score, name in re.findall(r"([\d.]+) dB (\w+)", said)}
    assert scores["learnt"] > scores["bicubic"] + 0.5
    assert "bundled" in scores
    assert model_digest(a) == model_digest(b) != model_digest(c)
    assert (a.low.shape, a.high.shape) == ((3, 32, 144), (3, 32, 81))


def test_the_papers_patches_and_the_general_dictionary_alone(teach, tmp_path):
    teach("a", *SMALL, "--patch", 7, "--overlap", 6, "--no-regions")
    model = read_model(tmp_path / "a", DictionaryModel)
    assert (model.patching, model.low.shape) == (Patching(2, 7, 6), (1, 32, 196))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--patch", 7), "--patch does not go with --solver unrolled"),
        (("--atoms", 1024), "at most 512"),
        ((*SMALL, "--minutes", 1), "--minutes does not go with --solver exact"),
        ((*SMALL, "--patch", 5, "-s", 3), "must be even"),
        ((*SMALL, "--overlap", 5), "not 0 to 4"),
        ((*SMALL, "--patch", 0), "not 2 to 16"),
        ((*SMALL, "--patches", 10**9), "--patches must be"),
        ((*SMALL, "-s", 8), "at least two pictures"),
        (("--solver", "exact", "-s", 3, "--atoms", 4096), "too few for 4096 atoms"),
    ],
)
def test_what_cannot_be_learnt_is_refused(teach, tmp_path, flags, words):
    with pytest.raises(FoveateError, match=words):
        teach("a", *flags)
    assert not (tmp_path / "a").exists()


def test_patches_come_from_their_own_places_and_are_not_flat():
    picture = np.zeros((40, 120, 3), np.uint8)
    picture[:, :40], picture[:, 80:] = (
        (np.arange(40) * 5)[:, None],
        (np.arange(40) * 5)[:, None, None],
    )
    columns = np.tile(np.arange(60), (20, 1))
    masks = [columns < 17, abs(columns - 30) < 6, columns > 43]
    pairs, random = [Pair.of(picture, Degrader(2))] * 2, np.random.default_rng(0)
    across, flat, down = sampled(pairs, lambda _: masks, Patching.usual(2), 101, random, Workers())
    assert [len(low) for low, _ in (across, flat, down)] == [101, 0, 101]
    assert abs(across[0].reshape(-1, 4)[:, 1]).max() < 1e-4 < across[0].reshape(-1, 4)[:, 0].mean()
    assert np.ptp(down[1].reshape(-1, 5, 5), axis=2).max() == 0
    assert abs(down[1].mean(1)).max() < 1e-4


def test_a_model_is_the_same_once_it_is_saved(tmp_path):
    normal = np.random.default_rng(0).normal
    model = DictionaryModel(Patching(2, 2, 0), normal(size=(1, 3, 16)), normal(size=(1, 3, 4)))
    write_model(model, tmp_path / "m")
    again = read_model(tmp_path / "m", DictionaryModel)
    assert np.array_equal(again.low, model.low)
    assert again.settings() == model.settings()


@pytest.mark.parametrize(
    ("arrays", "settings"),
    [
        ({"high": np.zeros((3, 1024, 24))}, {}),
        ({"low": np.zeros((2, 1024, 100))}, {}),
        ({"low": np.full((3, 1024, 100), np.nan)}, {}),
        ({}, {"patch": 5.0}),
        ({}, {"overlap": 5}),
        ({}, {"penalty": 0}),
        ({}, {"contrast": None}),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, arrays, settings):
    model, path = bundled_dictionaries(2), tmp_path / "m"
    parts = model.arrays() | arrays, model.settings() | settings
    write_arrays(path, model.KIND, *parts, "", overwrite=False)
    with pytest.raises(ModelError, match="model"):
        read_model(path, DictionaryModel)
