import logging
import time
from contextlib import ExitStack
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
from web.serving import serving

from foveate.pipeline.files import Conversion
from foveate.segmentation import salient
from foveate.web.stores.previews import Preview


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("site")) as running:
        yield running


@pytest.fixture
def site_with(tmp_path_factory):
    """A server of the test's own, with other bounds or a token."""
    with ExitStack() as stack:
        yield lambda **bounds: stack.enter_context(
            serving(tmp_path_factory.mktemp("site"), **bounds)
        )


@pytest.fixture(autouse=True)
def _no_tracebacks(caplog):
    yield
    assert not [r for r in caplog.get_records("call") if r.levelno >= logging.ERROR]


@pytest.fixture
def half_blind(random_backbone, monkeypatch):
    """A finder that sees what is red, but only in the left half of a picture."""

    def probability(picture, descriptors, workers):
        found = (picture[..., 0] > 150) & (picture[..., 1] < 100)
        found[:, picture.shape[1] // 2 :] = False
        return salient.Saliency(np.where(found, np.float32(0.98), np.float32(0.02)))

    monkeypatch.setattr(salient, "find_salient", probability)


@pytest.fixture
def held(monkeypatch):
    """Saves and views of results stay half done, reporting so, until `go` is set."""
    work = SimpleNamespace(go=Event(), started=0, stopped=0)

    def holding(function):
        def held_up(*arguments):
            if getattr(arguments[-2], "shown", "result") == "result":
                work.started += 1
                try:
                    while not work.go.is_set():
                        arguments[-1](0.5)
                        time.sleep(0.005)
                finally:
                    work.stopped += 1
            return function(*arguments)

        return held_up

    monkeypatch.setattr(Conversion, "run", holding(Conversion.run))
    monkeypatch.setattr(Preview, "render", holding(Preview.render))
    yield work
    work.go.set()
