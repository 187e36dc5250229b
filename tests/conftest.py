import numpy as np
import pytest
from hypothesis import settings

import foveate
from foveate.pipeline import plan

pytest_plugins = ["backbone", "imagenet"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _compiled():
    """So that no command under test has to say that it is compiling."""
    picture = np.random.default_rng(0).integers(1, 256, (64, 64, 4), np.uint8)
    foveate.upscale(picture, 1.5, sharpness=0.5, mask=picture[..., 0], background="blur")


@pytest.fixture
def thin_strips(monkeypatch):
    monkeypatch.setattr(plan, "STRIP_INPUT_ROWS", 9)
