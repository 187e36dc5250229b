from dataclasses import replace

import pytest
from samples import run, saved

from foveate import OptionError, Options, Output
from foveate.batch.record import settings_digest
from foveate.models import UnrolledModel
from foveate.models.file import BUNDLED, read_model
from foveate.pipeline.resolve import resolve

MODELS = {
    "unrolled": BUNDLED / "x2.safetensors",
    "exact": BUNDLED / "dictionaries-x2.safetensors",
}


@pytest.mark.parametrize(("own", "other"), [("unrolled", "exact"), ("exact", "unrolled")])
def test_a_model_brings_its_solver_and_refuses_the_other(own, other):
    assert resolve(Options(model=MODELS[own])).solver == own
    assert resolve(replace(Options(), model=MODELS[own])).solver == own
    with pytest.raises(OptionError, match=f"for the {own} solver, not the {other} one"):
        resolve(Options(model=MODELS[own], solver=other))


def test_the_command_tells_a_stated_solver_from_the_default(tmp_path):
    words = "upscale", saved(tmp_path / "a.png"), "--model", MODELS["exact"]
    refused = run(*words, "--solver", "unrolled")
    assert refused.returncode == 2
    assert "is for the exact solver" in refused.stderr
    assert run(*words).returncode == 0


def digest(**settings):
    return settings_digest(resolve(Options(**settings)), Output())


def test_stating_a_default_leaves_a_finished_batch_up_to_date():
    assert digest() == digest(solver="unrolled", scale=2.0, threads=1)


def test_a_new_bundled_model_makes_a_finished_batch_out_of_date(monkeypatch):
    before, other = digest(), read_model(BUNDLED / "x2-fast.safetensors", UnrolledModel)
    monkeypatch.setattr("foveate.upscalers.choice.bundled_model", lambda *_: other)
    assert digest() != before
