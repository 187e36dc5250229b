import os
import shutil
import subprocess
import sys

import pytest
from samples import ROOT, run, saved

from foveate.compute.lanes import WIDTH


@pytest.mark.parametrize(
    "paths",
    [
        ["tests/upscaling", "--ignore=tests/upscaling/test_exact.py"],
        pytest.param(["tests/sparse", "tests/subject"], marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("width", [width for width in (4, 8, 16) if width != WIDTH])
def test_the_kernels_match_their_twins_at_the_other_vector_widths(width, paths):
    # The narrowest is compiled for the plainest processor: on x86, without fused multiply-add.
    setting = (
        {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
        if width == 4
        else {"FOVEATE_LANES": str(width)}
    )
    script = (
        "import sys, pytest; from foveate.compute.lanes import WIDTH; "
        f"assert WIDTH == {width}; sys.exit(pytest.main(['-q', '-x', '-n0', *{paths}]))"
    )
    tests = subprocess.run(
        [sys.executable, "-c", script],
        cwd=ROOT,
        env=os.environ | setting,
        capture_output=True,
        text=True,
    )
    assert tests.returncode == 0, tests.stdout + tests.stderr


def test_only_the_first_run_compiles_even_if_the_install_folder_cannot_be_written(tmp_path):
    package = tmp_path / "site" / "foveate"
    shutil.copytree(ROOT / "src" / "foveate", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "upscaling" / "__pycache__").touch()  # unlike permissions, this stops root too
    home = str(tmp_path / "home")
    env = os.environ | {"PYTHONPATH": str(package.parent), "HOME": home, "XDG_CACHE_HOME": home}
    env.pop("NUMBA_CACHE_DIR", None)
    first, second = (run("upscale", saved(tmp_path / f"{name}.png"), env=env) for name in "ab")
    assert (first.returncode, first.stderr.count("Compiling")) == (0, 1)
    assert (second.returncode, second.stderr) == (0, "")
