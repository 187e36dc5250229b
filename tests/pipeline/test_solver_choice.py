import pytest
from samples import run, saved

from foveate import OptionError, Options, Output
from foveate.batch.record import settings_digest
from foveate.models.file import BUNDLED

MODELS = {
    "unrolled": BUNDLED / "x2.safetensors",
    "exact": BUNDLED / "dictionaries-x2.safetensors",
}


@pytest.mark.parametrize(("own", "other"), [("unrolled", "exact"), ("exact", "unrolled")])
def test_a_model_brings_its_solver_and_refuses_the_other(own, other):
    assert Options(model=MODELS[own]).solver == own
    assert Options(model=MODELS[own], solver=own).solver == own
    with pytest.raises(OptionError, match=f"for the {own} solver, not the {other} one"):
        Options(model=MODELS[own], solver=other)


def test_the_command_tells_a_stated_solver_from_the_default(tmp_path):
    words = "upscale", saved(tmp_path / "a.png"), "--model", MODELS["exact"]
    refused = run(*words, "--solver", "unrolled")
    assert refused.returncode == 2
    assert "is for the exact solver" in refused.stderr
    assert run(*words).returncode == 0


@pytest.mark.parametrize("solver", [None, "unrolled"])
def test_the_usual_solver_leaves_a_finished_batch_up_to_date(solver):
    assert settings_digest(Options(solver=solver), Output()) == "96295e5d21b1f456"
