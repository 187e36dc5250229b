import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from samples import photo, random_model

import foveate
from foveate.degradation.parameters import Degradation
from foveate.models import bundled_model
from foveate.models.file import model_digest


def test_a_saved_model_comes_back_whole(tmp_path):
    model = replace(random_model(3, 32, 2), training="Meine Fotos, größtenteils")
    foveate.save_model(model, tmp_path / "m")
    loaded = foveate.load_model(tmp_path / "m")
    assert (model_digest(loaded), loaded.training) == (model_digest(model), model.training)
    assert np.array_equal(
        foveate.upscale(photo(), model=tmp_path / "m"), foveate.upscale(photo(), 3, model=model)
    )


def test_a_file_of_format_version_1_still_opens():
    model = foveate.load_model(Path(__file__).parent / "version_1.safetensors")
    assert (model.scale, model.atoms, model.steps, model.training) == (2, 16, 1, "random numbers")
    assert hashlib.sha256(model.decoder.tobytes()).hexdigest().startswith("8d7d055e7ded7a5b")


def test_a_response_of_three_columns_means_what_it_did(tmp_path):
    path = Path(__file__).parent / "version_1.safetensors"
    stored, degradation = load_file(path)["response"], Degradation(30, 7, (0.2, 0.1))
    foveate.save_model(foveate.load_model(path), tmp_path / "again")
    for model in foveate.load_model(path), foveate.load_model(tmp_path / "again"):
        expected = stored @ np.array([degradation.jpeg, 0, 0.7])
        assert np.allclose(model.response @ degradation.vector, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["1_dictionaries", "1_exact_class", "1_class", "2"])
def test_the_other_released_kinds_and_versions_open_whole(name):
    path = Path(__file__).parent / f"version_{name}.safetensors"
    model, stored = foveate.load_model(path), load_file(path)
    assert json.loads(safe_open(path, "numpy").metadata()["settings"]) == model.settings()
    assert model.training == "random numbers"
    for key in stored.keys() & {"response", "foresight.response"}:
        stored[key][..., 1] = 0  # no release has ever given that input any value but 0
    for key, array in stored.items():  # a response of three columns gains a fourth
        assert np.array_equal(array, model.arrays()[key][..., : array.shape[-1]])


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_bundled_models_say_what_they_were_trained_on(scale):
    assert bundled_model(scale).scale == scale
    assert "CID22" in bundled_model(scale).training


@pytest.mark.parametrize(
    ("metadata", "arrays", "complaint"),
    [
        ({"format_version": "3"}, {}, "upgrade Foveate"),
        ({"format": "pt"}, {}, "not a Foveate model"),
        ({"kind": "subject"}, {}, "of kind 'subject'"),
        ({}, {"encoder": np.zeros((20, 3, 3, 3))}, "multiple of 16"),
        ({}, {"thresholds": np.zeros((2, 16))}, "thresholds has shape"),
        ({}, {"decoder": np.full((12, 16, 3, 3), np.nan)}, "not finite"),
    ],
)
def test_an_unusable_model_is_refused_with_its_cause(tmp_path, metadata, arrays, complaint):
    foveate.save_model(random_model(), tmp_path / "good")
    stored = safe_open(tmp_path / "good", "numpy").metadata()
    save_file(load_file(tmp_path / "good") | arrays, tmp_path / "bad", stored | metadata)
    with pytest.raises(foveate.ModelError, match=complaint):
        foveate.load_model(tmp_path / "bad")


def test_a_model_that_was_cut_short_is_refused(tmp_path):
    foveate.save_model(random_model(), tmp_path / "m")
    (tmp_path / "m").write_bytes((tmp_path / "m").read_bytes()[:-9])
    with pytest.raises(foveate.ModelError, match="not a readable"):
        foveate.load_model(tmp_path / "m")


def test_saving_replaces_a_file_only_when_told_to(tmp_path):
    foveate.save_model(random_model(2), tmp_path / "m")
    with pytest.raises(foveate.OutputError, match="already exists"):
        foveate.save_model(random_model(3), tmp_path / "m")
    foveate.save_model(random_model(4), tmp_path / "m", overwrite=True)
    assert foveate.load_model(tmp_path / "m").scale == 4
